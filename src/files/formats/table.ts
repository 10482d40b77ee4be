/** Text, or whatever JSON value or spreadsheet cell the format had. A missing cell is `undefined` or `null`. */
export type Cell = unknown;

export interface TableRow {
  /** Where people find the row: its line, spreadsheet row or place in an array, counted from 1. */
  readonly place: number;
  readonly cells: readonly Cell[];
  /** A workbook's cells as version 0.1.0 read them, if that may differ. A length of time is a `Date`. */
  readonly earlierCells?: readonly Cell[];
  /** Why the row could not be split into cells. */
  readonly fault?: string;
}

/** Some thousands of consecutive rows. Every format is read as a series of these. */
export interface Block {
  /** A later block's header may be longer, since JSON records need not all have the same keys. */
  readonly header: readonly string[];
  readonly rows: readonly TableRow[];
  readonly format: "delimited" | "json" | "xlsx";
  readonly unit: "line" | "row" | "item";
  /** What separated the cells, in a delimited file. */
  readonly separator?: string;
}

/** One row is wrong, and the rest of the file can go on. Any other error ends the reading. */
export class BadValue extends Error {}

/** A spreadsheet's cell with no value: an error such as `#N/A`, or a formula that was never computed. */
export class BrokenCell {
  readonly #text: string;

  constructor(text: string) {
    this.#text = text;
  }

  toString(): string {
    return this.#text;
  }

  /** The error for a row that needs this cell. */
  fault(what: string): BadValue {
    const cause =
      this.#text[0] === "=" ? "a formula that was never computed; open the workbook and save it" : "an error";
    return new BadValue(`${what} ${quoted(this.#text)} is ${cause}`);
  }
}

export function isBlank(cell: Cell): boolean {
  return cell === undefined || cell === null || (typeof cell === "string" && cell.trim() === "");
}

/** A list in parts of a size. An empty list is one empty part. */
export function* slices<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start === 0 || start < items.length; start += size) yield items.slice(start, start + size);
}

/** A value as an error message shows it. */
export function quoted(cell: Cell): string {
  const text = JSON.stringify(cell) ?? "";
  return text.length > 60 ? `${text.slice(0, 60)}…` : text;
}
