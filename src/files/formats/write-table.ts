import type { StoredEntry } from "../../contract/api/reading.ts";
import type { Score } from "../../contract/common.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Output } from "../../contract/operations.ts";
import { type BoardShape, ownHeading } from "../columns.ts";
import { parseExactJson } from "./exact-json.ts";
import { guard } from "./guard.ts";

/** A value that is ready to be written: text has been through `textCell`. */
type Cell = string | number | null;

/** How the JSON Lines of one answer are laid out as a table. */
export interface TableLayout<Line> {
  readonly header: readonly string[];
  readonly cells: (line: Line) => readonly Cell[];
  /** Fields that only some answers have, as the last columns. The first line says which this one has. */
  readonly optionalFields?: readonly (keyof Line & string)[];
  /** Cuts the cells out of a line that is too plain to need parsing, which is three times as fast. */
  readonly unparsedCells?: (line: string) => readonly Cell[] | undefined;
}

const OTHER_RULES = "this season was ranked by other columns or segments than its board has now; use --format jsonl";

/** An entry with one score, no segments or metadata, and an id that needs neither a guard nor quotes. */
const PLAIN_ENTRY = /^\{"rank":(\d+),"player_id":"(\w[\w:-]*)","score":(-?[\d.]+),"reached_at":"([^"]+)"\}$/;

export function standingsLayout(board: BoardShape): TableLayout<StoredEntry> {
  const segments = board.segments.map((name) => ownHeading("segment", name, board));
  return {
    header: ["rank", "player_id", ...scoreHeadings(board), "reached_at", ...segments, "metadata"],
    cells: (entry) => [
      entry.rank,
      textCell(entry.player_id),
      ...scoreCells(board, entry.score),
      entry.reached_at,
      ...segmentCells(board, entry.segments ?? {}),
      textCell(JSON.stringify(entry.metadata)),
    ],
    unparsedCells(line) {
      const match = board.columns.length === 1 && PLAIN_ENTRY.exec(line);
      return match ? [match[1], match[2], match[3], match[4]] : undefined;
    },
  };
}

export function teamsLayout(board: BoardShape): TableLayout<Output<"snapshotTeams">> {
  return {
    header: ["rank", "team_id", ...scoreHeadings(board), "members", "reached_at"],
    cells: (team) => [
      team.rank,
      textCell(team.team_id),
      ...scoreCells(board, team.score),
      team.members,
      team.reached_at,
    ],
  };
}

export function rewardsLayout(board: BoardShape): TableLayout<Output<"rewards">> {
  return {
    header: ["rank", "player_id", ...scoreHeadings(board), "bracket"],
    cells: (line) => [line.rank, textCell(line.player_id), ...scoreCells(board, line.score), textCell(line.bracket)],
    optionalFields: ["amount", "team_bracket", "division", "cohort", "zone"],
  };
}

export const DIFFERENCES_LAYOUT: TableLayout<Output<"rewardDifferences">> = {
  header: ["player_id", "old_bracket", "new_bracket", "old_rank", "new_rank"],
  cells: (line) => [
    ...[line.player_id, line.old_bracket, line.new_bracket].map(textCell),
    line.old_rank,
    line.new_rank,
  ],
  optionalFields: [
    "old_amount",
    "new_amount",
    "old_team_bracket",
    "new_team_bracket",
    "division",
    "cohort",
    "old_zone",
    "new_zone",
  ],
};

/** Turns JSON Lines into CSV or TSV in which no text can run as a formula. */
export async function* writeTable<Line>(
  lineGroups: AsyncIterable<readonly string[]>,
  layout: TableLayout<Line>,
  separator: "," | "\t",
): AsyncGenerator<string> {
  let { header } = layout;
  let more: (keyof Line & string)[] = [];
  const cellsOf = (line: Line): readonly Cell[] =>
    more.length === 0
      ? layout.cells(line)
      : [...layout.cells(line), ...more.map((field) => valueCell(line[field] as Cell))];
  /** Every row is as wide as the header: cells that are left off its end are blank. */
  const row = (cells: readonly Cell[]): string => {
    let text = `${cells[0] ?? ""}`;
    for (let column = 1; column < header.length; column++) text += separator + (cells[column] ?? "");
    return `${text}\n`;
  };
  // The header waits for the first line, so that a refusal leaves nothing that looks like an empty table.
  let started = false;
  for await (const lines of lineGroups) {
    let text = "";
    if (!started && lines.length > 0) {
      const first = parseExactJson(lines[0]) as Line;
      more = layout.optionalFields?.filter((field) => first[field] !== undefined) ?? [];
      header = header.concat(more);
      text = row(header.map(textCell));
      started = true;
    }
    for (const line of lines) text += row(layout.unparsedCells?.(line) ?? cellsOf(parseExactJson(line) as Line));
    yield text;
  }
  if (!started) yield row(header.map(textCell));
}

function scoreHeadings(board: BoardShape): string[] {
  return board.columns.map((column) => ownHeading("score", column.name, board));
}

function scoreCells(board: BoardShape, score: Score): (number | string)[] {
  const parts = Array.isArray(score) ? score : [score];
  if (parts.length !== board.columns.length) throw new Error(OTHER_RULES);
  return parts.map(withoutExponent);
}

/** Writes a tiny score in full, where JavaScript would print 0.0000001 as 1e-7. */
function withoutExponent(part: number): number | string {
  return part !== 0 && Math.abs(part) < 1e-6 ? part.toFixed(LIMITS.decimals).replace(/0+$/, "") : part;
}

function segmentCells(board: BoardShape, segments: Record<string, string>): string[] {
  for (const name in segments) if (!board.segments.includes(name)) throw new Error(OTHER_RULES);
  return board.segments.map((name) => textCell(segments[name]));
}

function valueCell(value: Cell): Cell {
  return typeof value === "number" ? value : textCell(value);
}

/** Quotes text that holds any common separator, since a spreadsheet may split the file at one that we did not use. */
function textCell(text: string | null | undefined): string {
  const guarded = guard(text ?? "");
  return /[",;\t|\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
