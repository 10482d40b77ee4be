/** What each player of a revision takes into the next season. It goes by player number, since banned players have no rank. */
import type { PacedLedger } from "../../engine/index.ts";
import { adjustmentsOfPlayers, type Hold } from "../../engine/index.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import { standingBans } from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import { locate } from "../standings/player-numbers.ts";

export interface Carried {
  readonly playerId: string;
  readonly score: Score;
  readonly reachedAt: number;
  readonly segments: readonly (readonly [name: string, value: string])[];
  readonly metadata: string | undefined;
  readonly banned: boolean;
}

/** One more than the highest number that a player can have. */
export function playerSlots({ season }: Hold): number {
  return Math.max(...season.partitions.map(({ index }) => index.playerCount)) * season.partitions.length;
}

/**
 * For each of `count` numbers, what that player takes along. A ban of scope `season` forfeits the score. A wider one
 * goes on hiding the player in the next season, so their total is kept for the day that it is lifted.
 */
export async function carriedStandings(
  ledger: PacedLedger,
  hold: Hold,
  from: number,
  count: number,
): Promise<(Carried | undefined)[]> {
  const { season, version } = hold;
  // Throws if the held version could not be kept.
  hold.view();
  const views = season.partitions.map(({ index, number }) => new SeasonView(index.shape, version.addresses[number]));
  const ends = views.map((view) => view.records);
  const banned = season.partitions.map(() => new Map<number, number>());
  const standings = Array.from({ length: count }, (_, i): Carried | undefined => {
    const [{ index, number: partition }, player] = locate(season, from + i);
    const { layout } = index.shape;
    const handle = views[partition].handleOf(player);
    if (handle === 0 || layout.isErased(handle)) return undefined;
    const standing = index.standingOf(layout.cellAt(handle, ends[partition]));
    const { score, reachedAt, metadata, memberships } = standing;
    if (!score) return undefined;
    if (standing.banned) banned[partition].set(player, i);
    const segments = memberships.flatMap((held, at) =>
      held ? [[season.rules.segments[at], held.value] as const] : [],
    );
    return { playerId: layout.id(handle), score, reachedAt, segments, metadata, banned: standing.banned };
  });
  for (const { number, stream } of season.partitions.filter(({ number }) => banned[number].size > 0)) {
    for (const [player, stored] of await adjustmentsOfPlayers(
      ledger,
      stream,
      [...banned[number].keys()],
      ends[number],
    )) {
      const forfeits = standingBans(stored.map(({ record }) => record)).some(({ scope }) => scope === "season");
      if (forfeits) standings[banned[number].get(player) as number] = undefined;
    }
  }
  return standings;
}
