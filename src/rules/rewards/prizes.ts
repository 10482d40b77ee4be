/**
 * Prizes go by place, and tied players share the places that they cover. What does not divide goes, a unit each, to
 * those listed first, so the shares add up to exactly what those places offer:
 *
 *     prizes   1000  500  251  100
 *     scores      9    7    7    4
 *     amounts  1000  376  375  100
 */

/** The positions of tied players, counted from 0: from `from` up to, but not including, `to`. */
export interface Tie {
  readonly from: number;
  readonly to: number;
}

export interface Split {
  readonly each: number;
  /** Those listed before this position get one unit more. */
  readonly extraBefore: number;
}

/** A pool can pass 2^53, though no prize does, and so no share. */
export function splitPrizes(prizes: readonly number[], { from, to }: Tie): Split {
  const pool = prizes.slice(from, to).reduce((total, prize) => total + BigInt(prize), 0n);
  const players = BigInt(to - from);
  return { each: Number(pool / players), extraBefore: from + Number(pool % players) };
}
