/** What each player of a revision takes into the next season. It goes by player number, since banned players have no rank. */

import type { PacedLedger } from "../../engine/index.ts";
import { adjustmentsOfPlayers, type Engine, type Hold } from "../../engine/index.ts";
import { standingBans } from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import { everyPartition, keptAt, partitionTask } from "../holders/tasks.ts";
import { holdRevision, snapshotOf } from "../standings/past-versions.ts";

export interface Carried {
  readonly playerId: string;
  readonly score: Score;
  readonly reachedAt: number;
  readonly segments: readonly (readonly [name: string, value: string])[];
  readonly metadata: string | null;
  readonly banned: boolean;
}

/** One revision, read a run of player numbers at a time. */
export interface CarriedRevision {
  /** More than the highest number that a player can have. */
  readonly slots: number;
  read(from: number, count: number): Promise<(Carried | undefined)[]>;
  release(): void;
}

type Run = readonly [from: number, end: number];

const readOnHolder = partitionTask("carried standings", async (holder, input: { version: number; run: Run }) =>
  carriedStandings(holder.engine.context.ledger, await keptAt(holder, input.version), holder.partition, input.run),
);

export async function openRevision(engine: Engine, season: LiveSeason, revision: number): Promise<CarriedRevision> {
  const { version } = snapshotOf(season, revision);
  const isGathered = season instanceof GatheredSeason;
  const hold = isGathered ? undefined : await holdRevision(engine, season, revision);
  const counts = (isGathered ? season.partitions : season.partitions.map(({ index }) => index)).map(
    ({ playerCount }) => playerCount,
  );
  const { length } = counts;
  const read = async (from: number, count: number): Promise<(Carried | undefined)[]> => {
    const standings = Array<Carried | undefined>(count).fill(undefined);
    await everyPartition(season.entry, async (partition) => {
      const run: Run = [
        Math.max(0, Math.ceil((from - partition) / length)),
        Math.ceil((from + count - partition) / length),
      ];
      const found = await (isGathered
        ? readOnHolder(season, partition, { version, run })
        : carriedStandings(engine.context.ledger, hold as Hold, partition, run));
      for (const [player, carried] of found) standings[player * length + partition - from] = carried;
    });
    return standings;
  };
  return { slots: Math.max(...counts) * length, read, release: () => hold?.release() };
}

/**
 * What a run of one partition's players take along, by their numbers. A ban of scope `season` forfeits the score. A wider
 * one goes on hiding the player in the next season, so their total is kept for the day that it is lifted.
 */
async function carriedStandings(
  ledger: PacedLedger,
  hold: Hold,
  partition: number,
  [from, end]: Run,
): Promise<[player: number, Carried][]> {
  const { season } = hold;
  const [view, index] = [hold.part(partition), season.indexOf(partition)];
  const { layout } = index.shape;
  const standings = new Map<number, Carried>();
  const banned: number[] = [];
  for (let player = from; player < end; player++) {
    const handle = view.handleOf(player);
    if (handle === 0 || layout.isErased(handle)) continue;
    const standing = index.standingOf(layout.cellAt(handle, view.records));
    const { score, reachedAt, metadata = null, memberships } = standing;
    if (!score) continue;
    if (standing.banned) banned.push(player);
    const segments = memberships.flatMap((held, at) =>
      held ? [[season.rules.segments[at], held.value] as const] : [],
    );
    standings.set(player, {
      playerId: layout.id(handle),
      score,
      reachedAt,
      segments,
      metadata,
      banned: standing.banned,
    });
  }
  const { stream } = season.partitions[partition];
  for (const [player, stored] of banned.length > 0
    ? await adjustmentsOfPlayers(ledger, stream, banned, view.records)
    : [])
    if (standingBans(stored.map(({ record }) => record)).some(({ scope }) => scope === "season"))
      standings.delete(player);
  return [...standings];
}
