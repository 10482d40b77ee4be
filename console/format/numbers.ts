import { LIMITS, type Score, type Settings } from "../../src/client/index.ts";

/** How one column of a score is shown. Only a board with several columns names them. */
export interface Display {
  readonly name?: string;
  readonly display?: Settings["display"];
  readonly decimals?: number;
}
export type Displays = readonly Display[];

const exact = new Intl.NumberFormat(undefined, { maximumFractionDigits: LIMITS.decimals });
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 4 });
const rough = new Intl.NumberFormat(undefined, { notation: "compact" });
// Never fewer digits than the score has, even if the settings on screen are a moment out of date.
const withDecimals = Array.from(
  { length: LIMITS.decimals + 1 },
  (_, digits) =>
    new Intl.NumberFormat(undefined, { minimumFractionDigits: digits, maximumFractionDigits: LIMITS.decimals }),
);
const tenths = new Intl.NumberFormat(undefined, { minimumFractionDigits: 1, maximumFractionDigits: 1 });
const BYTE_UNITS = ["B", "KiB", "MiB", "GiB", "TiB"];

export function numberText(value: number): string {
  return exact.format(value);
}

/** Abbreviates a number for a chart's axis, where a large one has no room. */
export function shortText(value: number): string {
  return (Math.abs(value) < 100_000 ? exact : compact).format(value);
}

/** Rounds a number to about three characters, like 42K. */
export function roughText(value: number): string {
  return rough.format(value);
}

export function countText(count: number, noun: string): string {
  return `${exact.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function columnsOf(score: Score): number[] {
  return [score].flat();
}

/** The one way in which a score is written: with its board's decimals, and as a time where the board says so. */
export function scoreText(score: Score | null, displays: Displays = []): string {
  return score === null ? "–" : columnTexts(score, displays).join(" · ");
}

export function columnTexts(score: Score, displays: Displays): string[] {
  return columnsOf(score).map((value, column) => valueText(value, displays[column]));
}

/** How far a time is behind the leader's, like +0.482 or +1:02.300. Empty for a score that is no time, or is level. */
export function gapText(score: Score, leader: Score, [first]: Displays): string {
  const gap = columnsOf(score)[0] - columnsOf(leader)[0];
  if (first?.display !== "time" || gap === 0) return "";
  const size = Number(Math.abs(gap).toFixed(first.decimals ?? LIMITS.decimals));
  return `${gap > 0 ? "+" : "-"}${valueText(size, { ...first, display: size < 60 ? "number" : "time" })}`;
}

function valueText(value: number, { display, decimals }: Display = {}): string {
  const format = decimals === undefined ? exact : withDecimals[decimals];
  return display === "time" ? clockText(value, format) : format.format(digitsOf(value));
}

/** Intl formats a number's text without rounding it to a float, which keeps every digit of an `ExactNumber`. */
function digitsOf(value: number): Intl.StringNumericLiteral {
  return `${value}`;
}

/** Seconds as 0:09.5, 1:21.072 or 2:01:39. */
function clockText(value: number, format: Intl.NumberFormat): string {
  const whole = Math.floor(Math.abs(value));
  const [hours, minutes, seconds] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const clock = (hours > 0 ? [hours, minutes, seconds] : [minutes, seconds]).map((part, i) =>
    `${part}`.padStart(i > 0 ? 2 : 1, "0"),
  );
  const fraction = format
    .formatToParts(digitsOf(value))
    .filter(({ type }) => type === "decimal" || type === "fraction");
  return `${value < 0 ? "-" : ""}${clock.join(":")}${fraction.map((part) => part.value).join("")}`;
}

export function rateText(perSecond: number): string {
  return `${perSecond > 0 && perSecond < 100 ? tenths.format(perSecond) : exact.format(Math.round(perSecond))}/s`;
}

export function bytesText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${(power === 0 ? exact : tenths).format(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`;
}
