import { isRecord } from "../../files/formats/exact-json.ts";
import { printable } from "./terminal.ts";

type JsonObject = Record<string, unknown>;

/** The fields that describe a read's version. They are shown as one line, or in full with --json. */
const READING = ["season_id", "status", "leaderboard_version", "as_of", "freshness_seconds", "stale", "total_players"];
const CURSORS = ["next_cursor", "prev_cursor"];
const LISTS =
  /^(?:entries|boards|seasons|keys|templates|webhooks|deliveries|jobs|rules|changes|records|events|moves|values|claims|rewards)$/;
const ZERO_WIDTH = /[\p{M}\p{Cf}]/gu;
const DOUBLE_WIDTH = /[\p{Emoji_Presentation}\p{sc=Han}\p{sc=Hangul}\u3000-\u30ff\uff01-\uff60]/gu;

/** Formats an answer for a person: its single values, then a table for each list in it. */
export function render(answer: object, columns?: readonly string[]): string {
  const fields = answer as JsonObject;
  const isReading = "freshness_seconds" in fields;
  const shown = Object.entries(fields).filter(
    ([key]) => !CURSORS.includes(key) && !(isReading && READING.includes(key)),
  );
  const lists = shown.filter(([key, value]) => isList(key, value));
  const singles = shown.filter(([key, value]) => !isList(key, value) && cellText(value) !== "");
  const parts = [
    isReading ? readingLine(fields) : "",
    align(singles.map(([key, value]) => [printable(key), cellText(value)])),
    ...lists.map(([key, rows]) => table(key, (rows as (JsonObject | null)[]).map(flatRow), columns)),
    fields.next_cursor ? `more: --cursor ${cellText(fields.next_cursor)}` : "",
  ];
  return parts.filter((part) => part !== "").join("\n\n");
}

function isList(key: string, value: unknown): boolean {
  return (
    Array.isArray(value) && (value.length === 0 ? LISTS.test(key) : value.every((row) => row === null || isRecord(row)))
  );
}

function readingLine({ season_id, status, leaderboard_version, total_players, stale }: JsonObject): string {
  const line = `${season_id}  ${status}  version ${leaderboard_version}  players ${total_players}`;
  return printable(stale ? `${line}  STALE: this node is behind the ledger` : line);
}

/** In a list of ranks, null stands for someone who has none. */
function flatRow(row: JsonObject | null): JsonObject {
  if (row === null) return { rank: "unranked" };
  return isRecord(row.profile) ? { ...row, name: row.profile.display_name } : row;
}

function table(name: string, rows: readonly JsonObject[], columns?: readonly string[]): string {
  if (rows.length === 0) return `no ${name}`;
  const all = columns ?? [...new Set(rows.flatMap(Object.keys))];
  const filled = all.filter((column) => rows.some((row) => cellText(row[column]) !== ""));
  const isNumeric = filled.map((column) => rows.some((row) => typeof row[column] === "number"));
  const header = filled.map((column) => printable(column.replace("leaderboard_", "").toUpperCase()));
  return align([header, ...rows.map((row) => filled.map((column) => cellText(row[column])))], isNumeric);
}

function cellText(value: unknown): string {
  if (value === undefined || value === null) return "";
  if (Array.isArray(value)) return value.map(cellText).join(value.some(isRecord) ? "; " : ",");
  if (!isRecord(value)) return printable(String(value));
  return Object.entries(value)
    .map(([key, inner]) => `${printable(key)}=${cellText(inner)}`)
    .join(" ");
}

function align(rows: readonly string[][], toRight: readonly boolean[] = []): string {
  const widths = (rows[0] ?? []).map((_, i) => rows.reduce((widest, row) => Math.max(widest, widthOf(row[i])), 0));
  const pad = (cell: string, i: number): string => {
    const padding = " ".repeat(widths[i] - widthOf(cell));
    return toRight[i] ? padding + cell : cell + padding;
  };
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

function widthOf(text: string): number {
  return [...text.replace(ZERO_WIDTH, "").replace(DOUBLE_WIDTH, "  ")].length;
}
