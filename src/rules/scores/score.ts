import { type Rejection, reject } from "../refusal.ts";
import type { Column } from "../settings.ts";

/** One exact integer a column: the value times 10^decimals. */
export type Score = readonly number[];

/** A score as it was sent. Decimal text carries digits that a JSON number cannot. */
export type SentScore = number | string | readonly (number | string)[];

const POWERS_OF_TEN = [1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9];
const DECIMAL_TEXT = /^([+-]?)(\d+)(?:\.(\d+))?$/;
/** Rounding error piles up over a long sum, but stays far below a digit that somebody meant. */
const RELATIVE_NOISE = 1e-13;
const LARGEST_NOISE = 1e-3;

export function scaleScore(columns: readonly Column[], sent: SentScore): Score | Rejection {
  const count = typeof sent === "object" ? sent.length : 1;
  if (count !== columns.length) {
    const names = columns.map((column) => column.name).join(", ");
    return reject("invalid_event", `score has ${count} value(s), but the board ranks by ${columns.length}: ${names}`);
  }
  if (typeof sent !== "object") {
    const scaled = scale(sent, columns[0].decimals);
    if (typeof scaled !== "number") return scaled;
    // An array of floats from the start, like the index's: V8 would otherwise convert each one where the two meet.
    const score = [0.5];
    score[0] = scaled;
    return score;
  }
  const score: number[] = [];
  for (let i = 0; i < count; i++) {
    const scaled = scale(sent[i], columns[i].decimals);
    if (typeof scaled !== "number") return scaled;
    score.push(scaled);
  }
  return score;
}

function scale(value: number | string, decimals: number): number | Rejection {
  const scaled = typeof value === "number" ? scaleNumber(value, decimals) : scaleText(value, decimals);
  if (typeof scaled !== "number") return scaled;
  if (!Number.isSafeInteger(scaled)) {
    const largest = decimalText(Number.MAX_SAFE_INTEGER, decimals);
    return reject("score_out_of_range", `score ${value} is beyond ±${largest}, the largest that is exact`);
  }
  return scaled === 0 ? 0 : scaled;
}

function scaleNumber(value: number, decimals: number): number | Rejection {
  const power = POWERS_OF_TEN[decimals];
  const product = value * power;
  const scaled = Math.round(product);
  if (decimals > 0 && Math.abs(scaled) >= 1e15 && Number.isSafeInteger(scaled)) return scaleLongNumber(value, decimals);
  const noise = Math.min(Math.max(Math.abs(scaled), 1) * RELATIVE_NOISE, LARGEST_NOISE);
  const exact = scaled / power === value || Math.abs(product - scaled) <= noise;
  if (exact || !Number.isSafeInteger(scaled) || rendersFloat32(value, scaled, power)) return scaled;
  return extraDigit(value, decimals);
}

/** Whether `value` is how the 32-bit float for this score, and for no other, prints with 9 digits or more. */
function rendersFloat32(value: number, scaled: number, power: number): boolean {
  const [below, float, above] = [scaled - 1, scaled, scaled + 1].map((score) => Math.fround(score / power));
  if (float === below || float === above) return false;
  for (let digits = 9; digits <= 17; digits++) if (Number(float.toPrecision(digits)) === value) return true;
  return false;
}

/** From 16 digits on, two scores can arrive as one float, and then nobody knows which was sent. */
function scaleLongNumber(value: number, decimals: number): number | Rejection {
  const scaled = scaleText(String(value), decimals);
  if (typeof scaled !== "number") return scaled;
  const power = POWERS_OF_TEN[decimals];
  if ((scaled - 1) / power !== value && (scaled + 1) / power !== value) return scaled;
  return reject("invalid_event", `score ${value} has more digits than a JSON number holds; send it as a string`);
}

function scaleText(text: string, decimals: number): number | Rejection {
  const parts = DECIMAL_TEXT.exec(text);
  if (!parts) return reject("invalid_event", `score ${JSON.stringify(text)} is not a decimal number`);
  const [, sign, whole, fraction = ""] = parts;
  if (!/[1-9]/.test(fraction.slice(decimals)))
    return Number(sign + whole + fraction.slice(0, decimals).padEnd(decimals, "0"));
  const [value, power] = [Number(text), POWERS_OF_TEN[decimals]];
  const scaled = Math.round(value * power);
  // Text is exact, so digits that are too far out for a number to show are not taken for a float's.
  return value !== scaled / power && rendersFloat32(value, scaled, power) ? scaled : extraDigit(text, decimals);
}

function extraDigit(value: number | string, decimals: number): Rejection {
  return reject("invalid_event", `score ${value} has more decimals than the board's ${decimals}`);
}

/** The exact decimal form of a scaled value, with no trailing zeros. */
export function decimalText(scaled: number, decimals: number): string {
  if (decimals === 0) return `${scaled}`;
  const digits = `${Math.abs(scaled)}`.padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  let end = digits.length;
  while (end > point && digits[end - 1] === "0") end--;
  return `${scaled < 0 ? "-" : ""}${digits.slice(0, point)}${end > point ? `.${digits.slice(point, end)}` : ""}`;
}

/** A score as JSON text: a number, or an array on a board with several columns. */
export function scoreJson(columns: readonly Column[], score: Score): string {
  if (columns.length === 1) return decimalText(score[0], columns[0].decimals);
  return `[${columns.map((column, i) => decimalText(score[i], column.decimals)).join(",")}]`;
}

/** A score as a value, for answers that go through `JSON.stringify`. */
export function scoreValue(columns: readonly Column[], score: Score): number | number[] {
  const values = columns.map((column, i) => score[i] / POWERS_OF_TEN[column.decimals]);
  return values.length === 1 ? values[0] : values;
}

/** The first column, unscaled: what bounds, tiers and histograms are stated in. */
export function leadingValue(columns: readonly Column[], score: Score): number {
  return score[0] / POWERS_OF_TEN[columns[0].decimals];
}

/** Negative when `a` is the better score. */
export function compareScores(columns: readonly Column[], a: Score, b: Score): number {
  for (let i = 0; i < columns.length; i++) {
    if (a[i] !== b[i]) return a[i] < b[i] === (columns[i].order === "asc") ? -1 : 1;
  }
  return 0;
}
