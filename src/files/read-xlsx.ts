import { buffer } from "node:stream/consumers";
import readWorkbook from "read-excel-file/node";
import { type Block, type Cell, findHeader, type HeaderTest, namesIn, type Row } from "./table.ts";

/** A cell that holds only a time counts from one of these days, by the workbook's date system. */
const DAY_ZEROS = [Date.UTC(1904, 0, 1), Date.UTC(1899, 11, 30)];
const LONGEST_DURATION_MS = 60 * 86_400_000;

interface Sheet {
  readonly name: string;
  readonly rows: readonly Row[];
}

/** Reads the one sheet that has a header, or the sheet named. */
export async function* readXlsx(
  bytes: AsyncIterable<Uint8Array>,
  isHeader: HeaderTest,
  sheetName: string | undefined,
): AsyncGenerator<Block> {
  const all = await readSheets(await buffer(bytes));
  const sheets = all.filter((sheet) => sheetName === undefined || sheet.name === sheetName);
  const fitting = sheets.filter((sheet) => {
    const choice = findHeader([sheet], isHeader);
    return choice && isHeader(namesIn(sheet.rows[choice.index]));
  });
  if (sheets.length === 0 || fitting.length > 1) {
    const names = (sheets.length === 0 ? all : fitting).map((sheet) => JSON.stringify(sheet.name));
    throw new Error(`choose a sheet with --sheet: ${names.join(", ")}`);
  }
  const choice = findHeader(sheets, isHeader);
  if (!choice) return;
  const { rows } = choice.candidate;
  yield { header: namesIn(rows[choice.index]), rows: rows.slice(choice.index + 1), format: "xlsx", unit: "row" };
}

async function readSheets(workbook: Buffer): Promise<Sheet[]> {
  const sheets = await readWorkbook(workbook, { trim: false }).catch((error: Error) => {
    throw new Error(`the file is not a readable xlsx workbook: ${error.message}`);
  });
  return sheets.map(({ sheet, data }) => ({
    name: sheet,
    rows: data.map((cells, index) => ({ place: index + 1, cells: cells.map(plainCell) })),
  }));
}

/**
 * Dates become text with no offset, as the sheet shows them. Durations become a `Date` counted from zero.
 * The library rounds a day's fraction down, so 14:00:04 can arrive as 14:00:03.999.
 */
function plainCell(cell: Cell): Cell {
  if (!(cell instanceof Date)) return cell;
  const time = cell.getTime() + (cell.getUTCMilliseconds() % 10 === 9 ? 1 : 0);
  const dayZero = DAY_ZEROS.find((zero) => time >= zero && time < zero + LONGEST_DURATION_MS);
  return dayZero === undefined ? new Date(time).toISOString().slice(0, -1) : new Date(time - dayZero);
}
