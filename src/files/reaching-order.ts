import type { BoardShape } from "./columns.ts";
import type { ExactScore } from "./results.ts";

/** How far ahead a made-up time may run. A server accepts five minutes, and one is left for clock skew. */
const LONGEST_OFFSET_MS = 240_000;
const MOST_SCORES_HELD = 100_000;

/**
 * Spaces undated rows so that they are reached in the file's order. Time moves on by a millisecond only when a row
 * could tie with one that has the present time, which keeps it close to the clock.
 */
export class ReachingOrder {
  offsetMs = 0;
  isSpent = false;
  readonly #adds: boolean;
  readonly #scores = new Set<number | string>();

  constructor(operator: BoardShape["operator"]) {
    this.#adds = operator === "sum";
  }

  next(score: ExactScore): number {
    // A sum's totals are known only to the server, so any two rows could tie.
    const key = this.#adds ? 0 : Array.isArray(score) ? score.join() : score;
    if (this.#scores.has(key) || this.#scores.size === MOST_SCORES_HELD) {
      this.#scores.clear();
      if (this.offsetMs < LONGEST_OFFSET_MS) this.offsetMs++;
      else this.isSpent = true;
    }
    this.#scores.add(key);
    return this.offsetMs;
  }
}
