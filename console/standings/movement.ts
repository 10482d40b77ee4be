import type { Entry } from "../../src/client/index.ts";

/** How long a move stays marked. */
export const MOVE_SHOWN_MS = 6000;

export interface Move {
  /** Places gained, or lost if negative. Infinite for a player who came from somewhere below the list. */
  readonly places: number;
  readonly atMs: number;
}

export type Moves = ReadonlyMap<string | null, Move>;

/**
 * The recent moves of the players on screen. Moves one way add up, and a turn starts the count again. Nothing is said
 * of a hidden player, who cannot be told from another, nor of a newcomer to a lower page, who may have come from above.
 */
export function movesAfter(before: readonly Entry[], after: readonly Entry[], recent: Moves, nowMs: number): Moves {
  const oldRanks = new Map(before.map(({ player_id, rank }) => [player_id, rank]));
  const moves = new Map<string, Move>();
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
