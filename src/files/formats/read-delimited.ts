import Papa from "papaparse";
import { findHeader, type HeaderTest } from "../guess/header.ts";
import { type Block, isBlank, quoted, type TableRow } from "./table.ts";
import { lineEndOf, MAX_ROW_CHARACTERS } from "./text.ts";

const SEPARATORS = [",", ";", "\t", "|"];
const HEAD_CHARACTERS = 64 * 1024;

/** Cuts a stream of text into rows, and knows the line on which each one starts. */
class RowCutter {
  readonly #parser: Papa.Parser;
  readonly #lineEnd: string;
  #rest = "";
  #line = 1;

  constructor(delimiter: string, newline: "\n" | "\r") {
    this.#parser = new Papa.Parser({ delimiter, newline });
    this.#lineEnd = newline;
  }

  cut(chunk: string, isLast: boolean): TableRow[] {
    const text = this.#rest + chunk;
    const { data, errors, meta }: Papa.ParseResult<string[]> = this.#parser.parse(text, 0, !isLast);
    const misquoted = new Set(errors.map((error) => error.row));
    const hasQuotes = text.includes('"');
    const rows = data.map((cells, index): TableRow => {
      const place = this.#line;
      this.#line += 1 + (hasQuotes ? this.#lineEndsIn(cells) : 0);
      const last = cells.length - 1;
      if (cells[last].endsWith("\r")) cells[last] = cells[last].slice(0, -1);
      if (!misquoted.has(index)) return { place, cells: hasQuotes ? cells.map(withoutLateQuotes) : cells };
      const reach = this.#line - 1 > place ? `, and took in everything up to line ${this.#line - 1}` : "";
      return { place, cells, fault: `a quote is not closed where its cell ends${reach}` };
    });
    this.#rest = text.slice(meta.cursor);
    if (this.#rest.length > MAX_ROW_CHARACTERS) {
      throw new Error(`line ${this.#line}: the row is over ${MAX_ROW_CHARACTERS} characters; is a quote left open?`);
    }
    return rows;
  }

  #lineEndsIn(cells: readonly string[]): number {
    let count = 0;
    for (const cell of cells) if (cell.includes(this.#lineEnd)) count += cell.split(this.#lineEnd).length - 1;
    return count;
  }
}

/** Reads CSV and its relatives. The separator is the one under which a header appears. */
export async function* readDelimited(
  head: string,
  rest: AsyncIterable<string>,
  isHeader: HeaderTest,
): AsyncGenerator<Block> {
  const lineEnd = lineEndOf(head);
  const readings = SEPARATORS.map((separator) => ({
    separator,
    rows: new RowCutter(separator, lineEnd).cut(head.slice(0, HEAD_CHARACTERS), true),
  }));
  const choice = findHeader(readings, isHeader);
  if (!choice) return;
  const { separator } = choice.candidate;
  const { names: header, after: headerLine } = choice;
  const cutter = new RowCutter(separator, lineEnd);
  const block = (chunk: string, isLast: boolean): Block => {
    const rows = cutter.cut(chunk, isLast).filter((row) => row.place > headerLine);
    const checked = rows.map((row) => checkWidth(row, header.length));
    return { header, rows: checked, format: "delimited", unit: "line", separator };
  };
  yield block(head, false);
  for await (const chunk of rest) yield block(chunk, false);
  yield block("", true);
}

/** Removes the quotes that the parser leaves on when a space comes before them, as in `a, "b"`. */
function withoutLateQuotes(cell: string): string {
  return cell[0] === " " ? (/^ +"(.*)"$/.exec(cell)?.[1].replaceAll('""', '"') ?? cell) : cell;
}

/** Marks a row that is wider than the header as faulty, since its other cells may have slipped too. */
function checkWidth(row: TableRow, width: number): TableRow {
  if (row.cells.length === 1 && !row.fault && !isBlank(row.cells[0])) {
    return { ...row, fault: `${quoted(row.cells[0])} is not a row of the table: it has no separator` };
  }
  if (row.cells.length <= width || row.fault || row.cells.slice(width).every(isBlank)) return row;
  return {
    ...row,
    fault: `${row.cells.length} cells under ${width} columns; quote any value that holds the separator`,
  };
}
