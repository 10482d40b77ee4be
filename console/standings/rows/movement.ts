import type { Entry } from "../../../src/client/index.ts";

/** How long a move stays marked. */
export const MOVE_SHOWN_MS = 6000;

export interface RankMove {
  /** Places gained, or lost if negative. Infinite for a player who came from somewhere below the list. */
  readonly places: number;
  readonly atMs: number;
}

export type RankMoves = ReadonlyMap<string | null, RankMove>;

/**
 * The recent rank changes of the players on screen. Moves in one direction add up, and a reversal starts the count
 * again. There is none for a hidden player, who cannot be told from another, nor for a newcomer to a lower page.
 */
export function movesAfter(
  before: readonly Entry[],
  after: readonly Entry[],
  recent: RankMoves,
  nowMs: number,
): RankMoves {
  const oldRanks = new Map(before.map(({ player_id, rank }) => [player_id, rank]));
  const moves = new Map<string, RankMove>();
  for (const { player_id, rank } of after) {
    if (player_id === null) continue;
    const places = (oldRanks.get(player_id) ?? (before[0]?.rank === 1 ? Infinity : rank)) - rank;
    const last = recent.get(player_id);
    const current = last && nowMs - last.atMs < MOVE_SHOWN_MS ? last : undefined;
    const carried = current && current.places * places > 0 ? current.places : 0;
    const move = places === 0 ? current : { places: places + carried, atMs: nowMs };
    if (move) moves.set(player_id, move);
  }
  return moves;
}
