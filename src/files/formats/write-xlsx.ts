import { utils, write } from "@e965/xlsx";
import { type Cell, type TableLayout, tableRows } from "./write-table.ts";

/** The most rows that Excel shows in a sheet. */
const SHEET_ROWS = 1_048_576;

/** Turns JSON Lines into a workbook. Its cells have types, so text needs no guard to stay text. */
export async function writeXlsx<Line>(
  lineGroups: AsyncIterable<readonly string[]>,
  layout: TableLayout<Line>,
): Promise<Uint8Array> {
  const rows: Cell[][] = [];
  // The unparsed cells are all text, where a workbook needs its numbers as numbers.
  for await (const some of tableRows(lineGroups, { ...layout, unparsedCells: undefined }, (text) => text ?? null)) {
    for (const row of some) rows.push([...row]);
    if (rows.length > SHEET_ROWS) throw new Error("there are more rows than an Excel sheet can hold; save them as CSV");
  }
  const workbook = utils.book_new(utils.aoa_to_sheet(rows, { dense: true }));
  return new Uint8Array(write(workbook, { type: "array", bookType: "xlsx", bookSST: true, compression: true }));
}
