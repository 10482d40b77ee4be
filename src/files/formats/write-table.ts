import type { StoredEntry } from "../../contract/api/reading.ts";
import type { Score } from "../../contract/common.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Output } from "../../contract/operations.ts";
import { type BoardShape, ownHeading } from "../columns.ts";
import { parseExactJson } from "./exact-json.ts";
import { guard } from "./guard.ts";

/** A value that is ready to be written: text has been through a `TextWriter`. */
export type Cell = string | number | null;

/** Makes a cell of users' text, in the way that keeps it text in the format being written. */
export type TextWriter = (text: string | null | undefined) => Cell;

/** How the JSON Lines of one answer are laid out as a table. */
export interface TableLayout<Line> {
  readonly header: readonly string[];
  readonly cells: (line: Line, text: TextWriter) => readonly Cell[];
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
    cells: (entry, text) => [
      entry.rank,
      text(entry.player_id),
      ...scoreCells(board, entry.score),
      entry.reached_at,
      ...segmentCells(board, entry.segments ?? {}).map(text),
      text(JSON.stringify(entry.metadata)),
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
    cells: (team, text) => [
      team.rank,
      text(team.team_id),
      ...scoreCells(board, team.score),
      team.members,
      team.reached_at,
    ],
  };
}

export function rewardsLayout(board: BoardShape): TableLayout<Output<"rewards">> {
  return {
    header: ["rank", "player_id", ...scoreHeadings(board), "bracket"],
    cells: (line, text) => [line.rank, text(line.player_id), ...scoreCells(board, line.score), text(line.bracket)],
    optionalFields: ["amount", "team_bracket", "division", "cohort", "zone"],
  };
}

export const DIFFERENCES_LAYOUT: TableLayout<Output<"rewardDifferences">> = {
  header: ["player_id", "old_bracket", "new_bracket", "old_rank", "new_rank"],
  cells: (line, text) => [
    ...[line.player_id, line.old_bracket, line.new_bracket].map(text),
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

export const CLAIMS_LAYOUT: TableLayout<Output<"listClaims">["claims"][number]> = {
  header: ["player_id", "claim_id", "claimed_at", "revision", "rank", "bracket", "amount"],
  cells: (claim, text) => [
    ...[claim.player_id, claim.claim_id, claim.claimed_at].map(text),
    claim.revision,
    claim.rank,
    text(claim.bracket),
    claim.amount,
  ],
  optionalFields: [
    "team_bracket",
    "division",
    "cohort",
    "zone",
    "new_revision",
    "new_rank",
    "new_bracket",
    "new_amount",
    "new_team_bracket",
  ],
};

/** The rows of a table, some at a time and the header first. Cells may be left off the end of a row. */
export async function* tableRows<Line>(
  lineGroups: AsyncIterable<readonly string[]>,
  layout: TableLayout<Line>,
  text: TextWriter,
): AsyncGenerator<(readonly Cell[])[]> {
  let more: (keyof Line & string)[] | undefined;
  const valueCell = (value: Cell): Cell => (typeof value === "number" ? value : text(value));
  const cellsOf = (line: Line): readonly Cell[] =>
    more?.length
      ? [...layout.cells(line, text), ...more.map((field) => valueCell(line[field] as Cell))]
      : layout.cells(line, text);
  for await (const lines of lineGroups) {
    if (lines.length === 0) continue;
    const rows = [];
    // The header waits for the first line, so that a refusal leaves nothing that looks like an empty table.
    if (!more) {
      const first = parseExactJson(lines[0]) as Line;
      more = layout.optionalFields?.filter((field) => first[field] !== undefined) ?? [];
      rows.push([...layout.header, ...more].map(text));
    }
    for (const line of lines) rows.push(layout.unparsedCells?.(line) ?? cellsOf(parseExactJson(line) as Line));
    yield rows;
  }
  if (!more) yield [layout.header.map(text)];
}

/** Turns JSON Lines into CSV or TSV in which no text can run as a formula. */
export async function* writeTable<Line>(
  lineGroups: AsyncIterable<readonly string[]>,
  layout: TableLayout<Line>,
  separator: "," | "\t",
): AsyncGenerator<string> {
  let width = 0;
  for await (const rows of tableRows(lineGroups, layout, textCell)) {
    width ||= rows[0].length;
    let text = "";
    for (const cells of rows) {
      text += cells[0] ?? "";
      for (let column = 1; column < width; column++) text += separator + (cells[column] ?? "");
      text += "\n";
    }
    yield text;
  }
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

function segmentCells(board: BoardShape, segments: Record<string, string>): (string | undefined)[] {
  for (const name in segments) if (!board.segments.includes(name)) throw new Error(OTHER_RULES);
  return board.segments.map((name) => segments[name]);
}

/** Quotes text that holds any common separator, since a spreadsheet may split the file at one that we did not use. */
function textCell(text: string | null | undefined): string {
  const guarded = guard(text ?? "");
  return /[",;\t|\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
