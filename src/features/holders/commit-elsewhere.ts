/** Appends records to partitions that this node does not hold. An append needs only their heads, which the holders give. */
import {
  appendToPartitions,
  awaitPause,
  type Board,
  type Content,
  type Engine,
  type Head,
  include,
  recover,
} from "../../engine/index.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { GatheredSeason } from "./gathered-season.ts";
import { everyPartition, partitionTask } from "./tasks.ts";

/** Waits out a pause, and puts in a version whatever a dead writer has left in the partition. */
const settle = partitionTask("settle a partition", async ({ engine: { context }, season, partition }, _: null) => {
  await awaitPause(context, season);
  await recover(context, season, season.partitions[partition]);
  return null;
});

const publish = partitionTask("name heads", async ({ engine, season }, heads: readonly [number, Head][]) => {
  await include(engine.context, season, new Map(heads));
  return null;
});

/** The season with all its commits, also those that no version had. */
export async function gatherWithTails(board: Board, entry: SeasonEntry): Promise<GatheredSeason> {
  await everyPartition(entry, (partition) => settle({ board, entry }, partition, null));
  return GatheredSeason.of(board, entry);
}

/**
 * Commits what `decide` gives for these partitions, in one transaction, while their writers stand still. It is asked
 * again if another writer or a fence comes first. The partitions must be in order, so that two callers cannot wait for each other.
 */
export async function commitElsewhere(
  { context, writer }: Engine,
  board: Board,
  entry: SeasonEntry,
  partitions: readonly number[],
  decide: (season: GatheredSeason) => Promise<ReadonlyMap<number, Content> | undefined>,
): Promise<void> {
  const attempt = async (): Promise<boolean> => {
    const season = await GatheredSeason.of(board, entry);
    // A head that is past the gathered version may be a fence, whose pause that version does not show.
    if (season.milestones.paused || partitions.some((number) => isAhead(season, number))) return false;
    const contents = await decide(season);
    if (!contents) return true;
    const heads = await appendToPartitions(context, season, contents);
    if (heads && entry.rules.partitions > 1) await publish(season, partitions[0], [...heads]);
    await context.catalog.refresh();
    return heads !== undefined;
  };
  const holdFrom = async (place: number): Promise<boolean> => {
    if (place === partitions.length) return attempt();
    const next = (): Promise<boolean> => holdFrom(place + 1);
    if (context.spread.holders?.writesHere(board.id, partitions[place]))
      return writer.exclusively(board, entry, partitions[place], next, "part");
    const giveBack = await writer.borrow?.(board, entry, partitions[place]);
    return next().finally(giveBack);
  };
  while (!(await holdFrom(0))) await Promise.all(partitions.map((number) => settle({ board, entry }, number, null)));
}

function isAhead({ partitions }: GatheredSeason, number: number): boolean {
  return partitions[number].head.records !== partitions[number].records;
}
