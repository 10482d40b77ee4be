import { LIMITS, type Score, type Settings } from "../../src/client/index.ts";

/** For each column of a score, whether it is a number or a time. */
export type Displays = readonly Settings["display"][];

const exact = new Intl.NumberFormat(undefined, { maximumFractionDigits: LIMITS.decimals });
const compact = new Intl.NumberFormat(undefined, { notation: "compact", maximumSignificantDigits: 4 });
const rough = new Intl.NumberFormat(undefined, { notation: "compact" });
const withDecimals = Array.from(
  { length: LIMITS.decimals + 1 },
  (_, digits) => new Intl.NumberFormat(undefined, { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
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

export function scoreText(score: Score | null, displays: Displays = []): string {
  return score === null ? "–" : alignedScores([score], displays)[0].join(" · ");
}

/** Gives each column as many decimals as its longest value has, so that the points line up. */
export function alignedScores(scores: readonly Score[], displays: Displays): string[][] {
  const rows = scores.map(columnsOf);
  const formats = (rows[0] ?? []).map(
    (_, column) => withDecimals[Math.max(...rows.map((row) => decimalsOf(row[column])))],
  );
  return rows.map((row) =>
    row.map((value, column) =>
      displays[column] === "time" ? clockText(value, formats[column]) : formats[column].format(value),
    ),
  );
}

/** Seconds as 0:09.5, 1:21.072 or 2:01:39. */
function clockText(value: number, format: Intl.NumberFormat): string {
  const whole = Math.floor(Math.abs(value));
  const [hours, minutes, seconds] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  const clock = (hours > 0 ? [hours, minutes, seconds] : [minutes, seconds]).map((part, i) =>
    `${part}`.padStart(i > 0 ? 2 : 1, "0"),
  );
  const fraction = format.formatToParts(value).filter(({ type }) => type === "decimal" || type === "fraction");
  return `${value < 0 ? "-" : ""}${clock.join(":")}${fraction.map((part) => part.value).join("")}`;
}

function decimalsOf(value: number): number {
  return exact.formatToParts(value).find(({ type }) => type === "fraction")?.value.length ?? 0;
}

export function bytesText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${withDecimals[power === 0 ? 0 : 1].format(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`;
}
