import type { ScoreRules } from "./columns.ts";
import { FLOAT_DIGITS } from "./formats/exact-json.ts";
import { BadValue, type Cell, quoted } from "./formats/table.ts";
import { HEADINGS, isHeading } from "./guess/vocabulary.ts";
import { type DecimalMark, decimalsOf, NumberReader, roundTo } from "./values/numbers.ts";

/** How a column's scores were written. */
export interface ScoreHabits {
  hasTimes: boolean;
  hasPar: boolean;
  /** The most digits after the point. */
  decimals: number;
}

export interface ScoreOptions {
  readonly decimalMark?: DecimalMark;
  readonly round?: boolean;
}

const GAP = /^\s*\+/;
const SAME_TIME = /^\s*s\.?t\.?\s*$/i;

/** Reads a column of scores from the top down, since a gap such as `+11.5` counts from the winner's time above it. */
export class ScoreColumn {
  readonly habits: ScoreHabits = { hasTimes: false, hasPar: false, decimals: 0 };
  /** What the last cell said, if that was a gap. */
  lastGap: number | string | undefined;
  readonly #rules: ScoreRules;
  readonly #numbers: NumberReader;
  readonly #rounds: boolean;
  readonly #mayHoldSeconds: boolean;
  #winnersTime: number | undefined;
  #previous: number | string | undefined;

  constructor(rules: ScoreRules, heading: string, { decimalMark, round = false }: ScoreOptions) {
    this.#rules = rules;
    this.#numbers = new NumberReader(rules.decimals, decimalMark, rules.order === undefined);
    this.#rounds = round;
    this.#mayHoldSeconds = rules.display === "time" || isHeading(heading, HEADINGS.duration);
  }

  learn(cells: () => readonly Cell[], separator?: string): void {
    this.#numbers.learn(cells, separator);
  }

  /** `place` is the one that the row lists, if it lists one. */
  read(cell: Cell, place?: number): number | string {
    const followsGap = this.lastGap !== undefined;
    this.lastGap = undefined;
    if (this.#previous !== undefined && typeof cell === "string" && SAME_TIME.test(cell)) return this.#previous;
    let score = this.#numbers.read(cell);
    const { form, decimals } = this.#numbers.last;
    this.habits.hasTimes ||= form === "time";
    this.habits.hasPar ||= form === "par";
    this.habits.decimals = Math.max(this.habits.decimals, decimals);
    const isTime = form === "time" || this.#mayHoldSeconds;
    if (typeof cell === "string" && GAP.test(cell)) score = this.#afterWinner(score, cell, isTime);
    else if (isTime || (this.#rules.order === "asc" && decimals > 0 && Number(score) > 0)) {
      // A file may list several races, each under its own winner.
      if (this.#winnersTime === undefined || (place === undefined ? followsGap : place === 1)) {
        this.#winnersTime = Number(score);
      }
    }
    const { decimals: kept } = this.#rules;
    this.#previous = this.#rounds && decimalsOf(score) > kept ? this.#numbers.rewrite(roundTo(score, kept)) : score;
    return this.#previous;
  }

  #afterWinner(gap: number | string, cell: Cell, isTime: boolean): number | string {
    if (this.#winnersTime === undefined) {
      if (isTime) throw new BadValue(`score ${quoted(cell)} is a gap, and no full time stands above it`);
      return gap;
    }
    this.lastGap = gap;
    return this.#numbers.rewrite((this.#winnersTime + Number(gap)).toPrecision(FLOAT_DIGITS));
  }
}
