/** Finds whose ids lie beside those of the players who are being erased, by a pass over each partition's players. */
import type { Context, Hold } from "../../../engine/index.ts";
import { byBytes } from "../../../index/groups/group-views.ts";
import type { Handle } from "../../../index/players/player-layout.ts";
import { withProbes } from "../../../index/query/part-answers.ts";
import { stemOf } from "../../../rules/scores/stand-in.ts";
import { GatheredSeason } from "../../holders/gathered-season.ts";
import type { LiveSeason } from "../../holders/live-season.ts";
import { everyPartition, partitionTask } from "../../holders/tasks.ts";
import type { Numbered } from "../lookup/members.ts";

const PLAYERS_PER_STEP = 16_384;

export interface Neighbour extends Numbered {
  /** The stand-in, if they are erased. */
  readonly id: string;
  readonly erased: boolean;
}

export interface Neighbours {
  /** Whose id or stand-in comes last before the player's. */
  readonly before?: Neighbour;
  /** The erased players whose stand-ins are made from the player's id, in order. */
  readonly leaning: readonly Neighbour[];
}

const askHolder = partitionTask("id neighbours", ({ engine, season, partition }, ids: readonly string[]) => {
  const hold = season.hold();
  return neighboursIn(engine.context, hold, partition, ids).finally(hold.release);
});

/** The ids are in byte order. Everyone with a record counts, since any of them may be tied with a player in some revision. */
export async function findNeighbours(
  context: Context,
  season: LiveSeason,
  ids: readonly string[],
): Promise<Neighbours[]> {
  const shares: Neighbours[][] = [];
  if (season instanceof GatheredSeason)
    shares.push(...(await everyPartition(season.entry, (partition) => askHolder(season, partition, ids))));
  else {
    const hold = season.hold();
    try {
      for (const { number } of season.partitions) shares.push(await neighboursIn(context, hold, number, ids));
    } finally {
      hold.release();
    }
  }
  const inOrder = (found: Neighbour[]): Neighbour[] => found.sort((a, b) => byBytes(a.id, b.id));
  return ids.map((_, i) => ({
    before: inOrder(shares.flatMap((share) => share[i].before ?? [])).at(-1),
    leaning: inOrder(shares.flatMap((share) => share[i].leaning)),
  }));
}

/** A player counts as `before` only for the first of the ids that comes after their own. */
async function neighboursIn(
  context: Context,
  hold: Hold,
  partition: number,
  ids: readonly string[],
): Promise<Neighbours[]> {
  const index = hold.season.indexOf(partition);
  const { layout } = index.shape;
  const stems = ids.map(stemOf);
  const keys = ids.map((id) => [[], 0, id, 0] as const);
  const before = ids.map((): Handle => 0);
  const leaning = ids.map((): Handle[] => []);
  const visit = (handle: Handle, probes: readonly { handle: Handle }[]): void => {
    let next = 0;
    for (let high = probes.length; next < high; ) {
      const middle = (next + high) >> 1;
      if (layout.compareIds(probes[middle].handle, handle) <= 0) next = middle + 1;
      else high = middle;
    }
    if (next > 0 && layout.isErased(handle) && layout.id(handle).startsWith(stems[next - 1]))
      leaning[next - 1].push(handle);
    if (next < ids.length && (before[next] === 0 || layout.compareIds(handle, before[next]) > 0)) before[next] = handle;
  };
  const pause = hold.season.pacer.start();
  for (let from = 0; from < index.playerCount; from += PLAYERS_PER_STEP) {
    await pause();
    hold.part(partition);
    withProbes(context.home.pool, index.shape, keys, (probes) => {
      for (let player = from; player < Math.min(from + PLAYERS_PER_STEP, index.playerCount); player++)
        visit(index.handleOf(player), probes);
    });
  }
  const copied = (handle: Handle): Neighbour => ({
    partition,
    player: layout.number(handle),
    id: layout.id(handle),
    erased: layout.isErased(handle),
  });
  return before.map((handle, i) => ({
    before: handle === 0 ? undefined : copied(handle),
    leaning: leaning[i].map(copied),
  }));
}
