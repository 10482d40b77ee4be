import { FLOAT_DIGITS } from "../formats/exact-json.ts";
import { BadValue, BrokenCell, type Cell, isBlank, quoted } from "../formats/table.ts";
import { readDuration } from "./durations.ts";

export type DecimalMark = "." | ",";

const PLAIN_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const PLAIN_DECIMAL = /^-?[\d.,]+$/;
/** Chess results, as in 5½. */
const AND_A_HALF = /^(\d*) ?½$|^(\d+) 1\/2$/;
/** Golf's level par. */
const PAR = /^(?:E|[Ee]ven|EVEN)$/;
/** 1.234 and 1,234 are a thousand times apart, and nothing in the value says which is meant. */
const EITHER_WAY = /^[+-]?[1-9]\d{0,2}([.,])\d{3}$/;
const WRITTEN_WITH: Record<DecimalMark, RegExp> = {
  ".": /^([+-]?)(\d*|[1-9]\d{0,2}(?:[, '’]\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d*))?(?:e([+-]?\d{1,2}))?$/i,
  ",": /^([+-]?)(\d*|[1-9]\d{0,2}(?:[. '’]\d{3})+)(?:,(\d*))?(?:e([+-]?\d{1,2}))?$/i,
};
const MARK_NAMES: Record<DecimalMark, string> = { ".": "point", ",": "comma" };

/**
 * Reads one column of scores without losing a digit. A value comes out as a number if a float holds it exactly,
 * and as decimal text if not. Equal values come out equal, however they were written.
 */
export class NumberReader {
  /** How the last value was written: its form, and its digits after the point, zeros included. */
  readonly last = { form: "number" as "number" | "time" | "par", decimals: 0 };
  readonly #decimals: number;
  readonly #suitsAnyDecimals: boolean;
  #mark: DecimalMark | undefined;
  #usesSemicolons = false;

  constructor(decimals: number, mark?: DecimalMark, suitsAnyDecimals = false) {
    this.#suitsAnyDecimals = suitsAnyDecimals;
    this.#decimals = decimals;
    this.#mark = mark;
  }

  /** Looks ahead for a value that can be read only one way, which then settles the rest. */
  learn(cells: () => readonly Cell[], separator?: string): void {
    if (this.#mark) return;
    this.#usesSemicolons = separator === ";";
    for (const cell of cells()) {
      if (typeof cell !== "string" || !/[.,]/.test(cell)) continue;
      const text = tidy(cell);
      const [point, comma] = [WRITTEN_WITH["."].test(text), WRITTEN_WITH[","].test(text)];
      if (point === comma || !/\d/.test(text)) continue;
      this.#mark = point ? "." : ",";
      return;
    }
  }

  read(cell: Cell): number | string {
    this.last.form = "number";
    this.last.decimals = 0;
    if (typeof cell === "string" && PLAIN_INTEGER.test(cell)) return this.#isShort(cell) ? Number(cell) : cell;
    if (isBlank(cell)) throw new BadValue("the score is empty");
    if (typeof cell === "number") return this.#decimal(String(cell), ".", cell);
    if (cell instanceof Date) return cell.getTime() / 1000;
    if (cell instanceof BrokenCell) throw cell.fault("score");
    const written = typeof cell === "string" ? cell.trim() : "";
    if (PLAIN_DECIMAL.test(written)) return this.#decimal(written, this.#mark ?? this.#settle(written), cell);
    const half = AND_A_HALF.exec(written);
    if (half) return this.#exact("", half[1] ?? half[2], "5");
    const text = tidy(written);
    if (PAR.test(text)) {
      this.last.form = "par";
      return 0;
    }
    const duration = readDuration(text.replace(/^\+/, ""));
    if (!duration) return this.#decimal(text, this.#mark ?? this.#settle(text), cell);
    this.last.form = "time";
    return this.#exact("", String(duration.seconds), duration.fraction);
  }

  /** A computed value, given as decimal text with a point, in the form that `read` would give it. */
  rewrite(text: string): number | string {
    return this.#decimal(text, ".", text);
  }

  /**
   * Chooses the decimal mark when no value has shown it. The point is taken if it suits both the board and the
   * separator.
   */
  #settle(text: string): DecimalMark {
    const mark = EITHER_WAY.exec(text)?.[1];
    if (mark === undefined) return ".";
    const suitsBoard = this.#suitsAnyDecimals || (mark === ".") === this.#decimals >= 3;
    if (this.#usesSemicolons || !suitsBoard) {
      throw new Error(
        `the "${mark}" in ${quoted(text)} could mark decimals or thousands; pass --decimal point or --decimal comma`,
      );
    }
    this.#mark = ".";
    return ".";
  }

  #decimal(text: string, mark: DecimalMark, cell: Cell): number | string {
    const [, sign, grouped = "", fraction = "", exponent = "0"] = WRITTEN_WITH[mark].exec(text) ?? [];
    if (grouped === "" && fraction === "") {
      const isOtherWay = WRITTEN_WITH[mark === "." ? "," : "."].test(text) && /\d/.test(text);
      const why = isOtherWay ? ` with a decimal ${MARK_NAMES[mark]}, as the file is read (see --decimal)` : "";
      throw new BadValue(`score ${quoted(cell)} is not a number${why}`);
    }
    const whole = grouped.replace(/\D/g, "");
    if (exponent === "0") return this.#exact(sign, whole, fraction);
    const point = whole.length + Number(exponent);
    const digits = "0".repeat(Math.max(0, -point)) + (whole + fraction).padEnd(point, "0");
    return this.#exact(sign, digits.slice(0, Math.max(0, point)), digits.slice(Math.max(0, point)));
  }

  #exact(sign: string, paddedWhole: string, paddedFraction: string): number | string {
    const whole = paddedWhole.replace(/^0+/, "") || "0";
    const fraction = paddedFraction.slice(0, paddedFraction.search(/[1-9]0*$/) + 1);
    const text = `${sign === "-" ? "-" : ""}${whole}${fraction && `.${fraction}`}`;
    const isNoisy = whole.length + fraction.length > FLOAT_DIGITS;
    this.last.decimals = isNoisy ? decimalsOf(Number(Number(text).toPrecision(FLOAT_DIGITS))) : paddedFraction.length;
    if (!this.#isShort(whole)) return text;
    // Digits past the fifteenth are a float's noise, as in 0.30000000000000004.
    const value = isNoisy ? Number(text).toPrecision(FLOAT_DIGITS) : text;
    return Number(value) + 0;
  }

  #isShort(whole: string): boolean {
    return whole.length - (whole[0] === "-" ? 1 : 0) + this.#decimals < FLOAT_DIGITS;
  }
}

/** Normalises full-width digits, no-break spaces, and the ways that typographers and accountants write a minus. */
function tidy(cell: string): string {
  const text = cell.trim();
  if (/^-?[\d.,:]+$/.test(text)) return text;
  return text
    .normalize("NFKC")
    .replace("−", "-")
    .replace(/^\+ /, "+")
    .replace(/^\((.+)\)$|^(.+)-$/, "-$1$2");
}

/** How many digits a value has after its point. */
export function decimalsOf(value: number | string): number {
  if (Number.isInteger(value)) return 0;
  const [digits, exponent = 0] = String(value).split("e");
  return Math.max(0, (digits.split(".")[1]?.length ?? 0) - Number(exponent));
}

const ROUNDERS: Intl.NumberFormat[] = [];

/** Rounds the decimal digits, halves away from zero. `toFixed` rounds the float, and makes 1.00 of 1.005. */
export function roundTo(value: number | string, decimals: number): string {
  ROUNDERS[decimals] ??= new Intl.NumberFormat("en-US", { useGrouping: false, maximumFractionDigits: decimals });
  return ROUNDERS[decimals].format(`${value}` as `${number}`);
}
