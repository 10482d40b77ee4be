import { LIMITS, type Score } from "../../src/client/index.ts";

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

/** For a chart's axis, where large numbers have no room. */
export function shortText(value: number): string {
  return (Math.abs(value) < 100_000 ? exact : compact).format(value);
}

/** In about three characters, like 42K. */
export function roughText(value: number): string {
  return rough.format(value);
}

export function countText(count: number, noun: string): string {
  return `${exact.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

export function columnsOf(score: Score): number[] {
  return [score].flat();
}

export function scoreText(score: Score | null): string {
  return score === null ? "–" : columnsOf(score).map(numberText).join(" · ");
}

/** Gives each column as many decimals as its longest value has, so that the points line up. */
export function alignedScores(scores: readonly Score[]): string[][] {
  const rows = scores.map(columnsOf);
  const formats = (rows[0] ?? []).map(
    (_, column) => withDecimals[Math.max(...rows.map((row) => decimalsOf(row[column])))],
  );
  return rows.map((row) => row.map((value, column) => formats[column].format(value)));
}

function decimalsOf(value: number): number {
  return exact.formatToParts(value).find(({ type }) => type === "fraction")?.value.length ?? 0;
}

export function bytesText(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${withDecimals[power === 0 ? 0 : 1].format(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`;
}
