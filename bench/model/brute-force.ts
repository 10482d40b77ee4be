/** Brute force: ranks are found by counting every player, with no index. */
import type { Span, Standings } from "./standings.ts";

export interface Place {
  readonly rank: number;
  /** From 0, in listing order. */
  readonly position: number;
}

interface Tie {
  /** The wanted players on one score, in listing order. */
  readonly wanted: number[];
  /** For each of them, the players on that score who come before them and not before the previous one. */
  readonly gaps: number[];
}

export function countPlaces(standings: Standings, span: Span, wanted: readonly number[]): Map<number, Place> {
  const better = countBetter(standings.scores.subarray(span.from, span.to));
  const places = new Map<number, Place>();
  for (const [score, tie] of countTies(standings, span, wanted, better.length)) {
    let position = better[score];
    for (const [i, player] of tie.wanted.entries()) {
      position += tie.gaps[i];
      places.set(player, { position, rank: 1 + (standings.workload.ties === "shared" ? better[score] : position) });
    }
  }
  return places;
}

export function highest(scores: Int32Array): number {
  let best = 0;
  for (let i = 0; i < scores.length; i++) if (scores[i] > best) best = scores[i];
  return best;
}

/** For each score, the players who have a higher one. */
function countBetter(scores: Int32Array): Int32Array {
  const counts = new Int32Array(highest(scores) + 1);
  for (let i = 0; i < scores.length; i++) counts[scores[i]]++;
  for (let score = counts.length - 1, above = 0; score >= 0; score--) {
    above += counts[score];
    counts[score] = above - counts[score];
  }
  return counts;
}

function countTies(standings: Standings, span: Span, wanted: readonly number[], scoreCount: number): Map<number, Tie> {
  const { scores } = standings;
  const ties = new Map<number, Tie>();
  const isWanted = new Uint8Array(scoreCount);
  for (const player of [...new Set(wanted)].sort((a, b) => standings.compare(a, b))) {
    const tie = ties.get(scores[player]) ?? { wanted: [], gaps: [0] };
    tie.wanted.push(player);
    tie.gaps.push(0);
    ties.set(scores[player], tie);
    isWanted[scores[player]] = 1;
  }
  for (let player = span.from; player < span.to; player++) {
    const tie = isWanted[scores[player]] ? ties.get(scores[player]) : undefined;
    if (tie) tie.gaps[firstAfter(standings, tie.wanted, player)]++;
  }
  return ties;
}

function firstAfter(standings: Standings, ordered: readonly number[], player: number): number {
  let low = 0;
  for (let high = ordered.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (standings.compare(ordered[middle], player) <= 0) low = middle + 1;
    else high = middle;
  }
  return low;
}
