import type { StoredEntry } from "../../contract/api/reading.ts";
import type { Score } from "../../contract/common.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { Output } from "../../contract/operations.ts";
import { type BoardShape, ownHeading } from "../columns.ts";
import { parseExactJson } from "./exact-json.ts";
import { guard } from "./guard.ts";

/** How the JSON Lines of one answer are laid out as a table. Cells come out ready to be written. */
export interface TableLayout<Line> {
  readonly header: readonly string[];
  readonly cells: (line: Line) => readonly (string | number | null)[];
  /** Gives the row that `cells` would, for a line so plain that it need not be parsed. */
  readonly plainRow?: (line: string, separator: string) => string | undefined;
}

const OTHER_RULES = "this season was ranked by other columns or segments than its board has now; use --format jsonl";

/** One score, no segments or metadata, and an id that needs neither a guard nor quotes. */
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
    plainRow(line, separator) {
      const cells = board.columns.length === 1 && PLAIN_ENTRY.exec(line);
      if (!cells) return undefined;
      const blanks = separator.repeat(segments.length + 1);
      return cells[1] + separator + cells[2] + separator + cells[3] + separator + cells[4] + blanks;
    },
  };
}

export function rewardsLayout(board: BoardShape): TableLayout<Output<"rewards">> {
  return {
    header: ["rank", "player_id", ...scoreHeadings(board), "bracket"],
    cells: (line) => [line.rank, textCell(line.player_id), ...scoreCells(board, line.score), textCell(line.bracket)],
  };
}

export const DIFFERENCES_LAYOUT: TableLayout<Output<"rewardDifferences">> = {
  header: ["player_id", "old_bracket", "new_bracket", "old_rank", "new_rank"],
  cells: (line) => [
    ...[line.player_id, line.old_bracket, line.new_bracket].map(textCell),
    line.old_rank,
    line.new_rank,
  ],
};

/** Turns JSON Lines into CSV or TSV in which no text can run as a formula. */
export async function* writeTable<Line>(
  lineGroups: AsyncIterable<readonly string[]>,
  layout: TableLayout<Line>,
  separator: "," | "\t",
): AsyncGenerator<string> {
  // The header waits for the first answer, so that a refusal leaves nothing that looks like an empty table.
  let text = `${layout.header.map(textCell).join(separator)}\n`;
  for await (const lines of lineGroups) {
    for (const line of lines) {
      text += `${layout.plainRow?.(line, separator) ?? layout.cells(parseExactJson(line) as Line).join(separator)}\n`;
    }
    yield text;
    text = "";
  }
  yield text;
}

function scoreHeadings(board: BoardShape): string[] {
  return board.columns.map((column) => ownHeading("score", column.name, board));
}

function scoreCells(board: BoardShape, score: Score): (number | string)[] {
  const parts = Array.isArray(score) ? score : [score];
  if (parts.length !== board.columns.length) throw new Error(OTHER_RULES);
  return parts.map(withoutExponent);
}

/** JavaScript would print 0.0000001 as 1e-7. */
function withoutExponent(part: number): number | string {
  return part !== 0 && Math.abs(part) < 1e-6 ? part.toFixed(LIMITS.decimals).replace(/0+$/, "") : part;
}

function segmentCells(board: BoardShape, segments: Record<string, string>): string[] {
  for (const name in segments) if (!board.segments.includes(name)) throw new Error(OTHER_RULES);
  return board.segments.map((name) => textCell(segments[name]));
}

/** Quotes for every separator, since a spreadsheet may cut the file at another one than it was written with. */
function textCell(text: string | null | undefined): string {
  const guarded = guard(text ?? "");
  return /[",;\t|\r\n]/.test(guarded) ? `"${guarded.replaceAll('"', '""')}"` : guarded;
}
