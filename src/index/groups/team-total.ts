/**
 * What some players' standings add up to, kept so that any of them can be taken out again. It is a plain list of
 * numbers, which a team's standing holds as its tally:
 *
 *     | for each column: the sum of the high parts, and of the low parts | the latest "reached at" times, latest first |
 *
 * Summed in two parts, scores stay exact past 2^53, so a total does not depend on the order that made it.
 */
import type { Score } from "../../rules/scores/score.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";

const LOW_PARTS = 2 ** 26;
/** A team is counted afresh once all of this many have gone with none to replace them. */
const KEPT_TIMES = 8;

export class TeamTotal {
  readonly numbers: number[];
  readonly #layout: PlayerLayout;
  readonly #timesAt: number;
  /** Whether it began with nobody, and nobody has been taken out. Otherwise there may be times that it never saw. */
  #sawAll: boolean;

  /** Continues from the numbers of another, which it takes over, or from nobody. */
  constructor(layout: PlayerLayout, columns: number, numbers?: number[]) {
    this.#layout = layout;
    this.#timesAt = columns * 2;
    this.numbers = numbers ?? new Array(this.#timesAt).fill(0);
    this.#sawAll = numbers === undefined;
  }

  /** The latest among the players. Undefined if there are none, or if they must be counted afresh to tell. */
  get reachedAt(): number | undefined {
    return this.numbers[this.#timesAt];
  }

  /** A sum beyond what a score can be stops at that limit. */
  get score(): Score {
    const score: number[] = [];
    for (let at = 0; at < this.#timesAt; at += 2) {
      const sum = this.numbers[at] * LOW_PARTS + this.numbers[at + 1];
      score.push(Math.max(Number.MIN_SAFE_INTEGER, Math.min(sum, Number.MAX_SAFE_INTEGER)));
    }
    return score;
  }

  add(player: Handle): void {
    const { numbers } = this;
    this.#addScore(player, 1);
    const time = this.#layout.reachedAt(player);
    let at = numbers.length;
    if (!this.#sawAll && (at === this.#timesAt || time < numbers[at - 1])) return;
    for (; at > this.#timesAt && numbers[at - 1] < time; at--) numbers[at] = numbers[at - 1];
    numbers[at] = time;
    if (numbers.length > this.#timesAt + KEPT_TIMES) numbers.pop();
  }

  remove(player: Handle): void {
    this.#addScore(player, -1);
    this.#sawAll = false;
    const at = this.numbers.indexOf(this.#layout.reachedAt(player), this.#timesAt);
    if (at < 0) return;
    for (let i = at + 1; i < this.numbers.length; i++) this.numbers[i - 1] = this.numbers[i];
    this.numbers.pop();
  }

  #addScore(player: Handle, sign: 1 | -1): void {
    for (let at = 0; at < this.#timesAt; at += 2) {
      const value = this.#layout.column(player, at >> 1);
      const high = Math.round(value / LOW_PARTS);
      this.numbers[at] += sign * high;
      this.numbers[at + 1] += sign * (value - high * LOW_PARTS);
    }
  }
}
