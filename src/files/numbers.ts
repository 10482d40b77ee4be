import { FLOAT_DIGITS } from "./exact-json.ts";
import { BadValue, type Cell, isBlank, quoted } from "./table.ts";

export type DecimalMark = "." | ",";

const PLAIN_INTEGER = /^(?:0|-?[1-9]\d{0,14})$/;
const RACE_TIME = /^(?:(\d{1,6}):(?=[0-5]\d:))?(\d{1,6}):([0-5]\d)(?:[.,](\d+))?$/;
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
  readonly #decimals: number;
  #mark: DecimalMark | undefined;
  #usesSemicolons = false;

  constructor(decimals: number, mark?: DecimalMark) {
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
    if (typeof cell === "string" && PLAIN_INTEGER.test(cell)) return this.#isShort(cell) ? Number(cell) : cell;
    if (isBlank(cell)) throw new BadValue("the score is empty");
    if (typeof cell === "number") return this.#decimal(String(cell), ".", cell);
    if (cell instanceof Date) return this.#duration(cell);
    const text = typeof cell === "string" ? tidy(cell) : "";
    const race = RACE_TIME.exec(text);
    if (!race) return this.#decimal(text, this.#mark ?? this.#settle(text), cell);
    const [, hours = "0", minutes, seconds, fraction = ""] = race;
    return this.#exact("", String(+hours * 3600 + +minutes * 60 + +seconds), fraction);
  }

  /** With nothing else to go by, the English reading is taken if it suits both the board and the separator. */
  #settle(text: string): DecimalMark {
    const mark = EITHER_WAY.exec(text)?.[1];
    if (mark === undefined) return ".";
    if (this.#usesSemicolons || (mark === ".") !== this.#decimals >= 3) {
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

  #duration(cell: Date): number {
    if (this.#decimals < 3) return cell.getTime() / 1000;
    throw new BadValue("a cell formatted as a time cannot be read to the thousandth; save the sheet as CSV");
  }

  #exact(sign: string, paddedWhole: string, paddedFraction: string): number | string {
    const whole = paddedWhole.replace(/^0+/, "") || "0";
    const fraction = paddedFraction.slice(0, paddedFraction.search(/[1-9]0*$/) + 1);
    const text = `${sign === "-" ? "-" : ""}${whole}${fraction && `.${fraction}`}`;
    if (!this.#isShort(whole)) return text;
    // Digits past the fifteenth are a float's noise, as in 0.30000000000000004.
    const value = whole.length + fraction.length > FLOAT_DIGITS ? Number(text).toPrecision(FLOAT_DIGITS) : text;
    return Number(value) + 0;
  }

  #isShort(whole: string): boolean {
    return whole.length - (whole[0] === "-" ? 1 : 0) + this.#decimals < FLOAT_DIGITS;
  }
}

/** Full-width digits, no-break spaces, and the ways that typographers and accountants write a minus. */
function tidy(cell: string): string {
  const text = cell.trim();
  if (/^-?[\d.,:]+$/.test(text)) return text;
  return text
    .normalize("NFKC")
    .replace("−", "-")
    .replace(/^\((.+)\)$|^(.+)-$/, "-$1$2");
}
