/** Text, or whatever JSON value or spreadsheet cell the format had. A missing cell is `undefined` or `null`. */
export type Cell = unknown;

export interface Row {
  /** Where people find the row: its line, spreadsheet row or place in an array, counted from 1. */
  readonly place: number;
  readonly cells: readonly Cell[];
  /** Why the row could not be split into cells. */
  readonly fault?: string;
}

/** Some thousands of consecutive rows. Every format is read as a series of these. */
export interface Block {
  /** A later block's header may be longer, since JSON records need not all have the same keys. */
  readonly header: readonly string[];
  readonly rows: readonly Row[];
  readonly format: "delimited" | "json" | "xlsx";
  readonly unit: "line" | "row" | "item";
  /** What separated the cells, in a delimited file. */
  readonly separator?: string;
}

export type HeaderTest = (names: readonly string[]) => boolean;

/** One row is wrong, and the rest of the file can go on. Any other error ends the reading. */
export class BadValue extends Error {}

/** How many rows of titles and notes may stand above a header. */
const PREAMBLE_ROWS = 50;

export function isBlank(cell: Cell): boolean {
  return cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");
}

export function namesIn(row: Row): string[] {
  const names = row.cells.map((cell) => String(cell ?? "").trim());
  return names.slice(0, names.findLastIndex((name) => name !== "") + 1);
}

export interface HeaderChoice<Candidate> {
  readonly candidate: Candidate;
  readonly index: number;
}

/**
 * Finds the header among several readings of a file: its sheets, or its text cut at each separator.
 * If no row passes, the widest is chosen, so that the error can list the columns that are there.
 */
export function findHeader<Candidate extends { readonly rows: readonly Row[] }>(
  candidates: readonly Candidate[],
  isHeader: HeaderTest,
): HeaderChoice<Candidate> | undefined {
  let widest: HeaderChoice<Candidate> | undefined;
  let widestCount = 0;
  for (const candidate of candidates) {
    for (const [index, row] of candidate.rows.slice(0, PREAMBLE_ROWS).entries()) {
      const names = namesIn(row);
      if (isHeader(names)) return { candidate, index };
      if (names.length > widestCount) [widest, widestCount] = [{ candidate, index }, names.length];
    }
  }
  return widest;
}

/** A value as an error message shows it. */
export function quoted(cell: Cell): string {
  const text = JSON.stringify(cell) ?? "";
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}
