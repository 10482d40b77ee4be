import { type CellObject, read, SSF, type WorkBook } from "@e965/xlsx";
import { findHeader, type HeaderTest } from "../guess/header.ts";
import { DAY_MS } from "../values/time-zone.ts";
import { type Block, BrokenCell, type Cell, type TableRow } from "./table.ts";

/** The parts of a number format that say nothing of its type: quoted text, escaped characters, colours and locales. */
const LITERALS = /"[^"]*"|[\\_*].|\[(?![hms]+\])[^\]]*\]/gi;

interface Sheet {
  readonly name: string;
  readonly rows: readonly TableRow[];
}

/** Reads the one sheet that has a header, or the sheet named. */
export async function* readXlsx(
  bytes: AsyncIterable<Uint8Array>,
  isHeader: HeaderTest,
  sheetName: string | undefined,
): AsyncGenerator<Block> {
  const all = sheetsOf(await readWorkbook(bytes));
  const sheets = all.filter((sheet) => sheetName === undefined || sheet.name === sheetName);
  const fitting = sheets.filter((sheet) => findHeader([sheet], isHeader)?.fits);
  if (sheets.length === 0 || fitting.length > 1) {
    const names = (sheets.length === 0 ? all : fitting).map((sheet) => JSON.stringify(sheet.name));
    throw new Error(`choose a sheet with --sheet: ${names.join(", ")}`);
  }
  const choice = findHeader(sheets, isHeader);
  if (!choice) return;
  const rows = choice.candidate.rows.filter((row) => row.place > choice.after);
  yield { header: choice.names, rows, format: "xlsx", unit: "row" };
}

async function readWorkbook(bytes: AsyncIterable<Uint8Array>): Promise<WorkBook> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  for await (const chunk of bytes) chunks.push(chunk as Uint8Array<ArrayBuffer>);
  const data = new Uint8Array(await new Blob(chunks).arrayBuffer());
  try {
    const workbook = read(data, { dense: true, cellNF: true, cellHTML: false, sheetStubs: true });
    // The library takes any other bytes for CSV, and would make numbers of ids such as 007.
    if (!/^xls[xm]$/.test(workbook.bookType ?? "")) throw new Error("it has another format than its name says");
    return workbook;
  } catch (error) {
    throw new Error(`the file is not a readable xlsx workbook: ${(error as Error).message}`);
  }
}

function sheetsOf({ SheetNames, Sheets, Workbook }: WorkBook): Sheet[] {
  const dayZero = Workbook?.WBProps?.date1904 ? Date.UTC(1904, 0, 1) : Date.UTC(1899, 11, 30);
  const rowOf = (stored: readonly (CellObject | undefined)[], index: number): TableRow => {
    const cells = Array.from(stored, (cell) => cell && shownValue(cell, dayZero));
    if (stored.every((cell, i) => cell?.t !== "n" || cell.v === cells[i])) return { place: index + 1, cells };
    const earlierCells = cells.map((shown, i) => earlierValue(stored[i], shown, dayZero));
    return { place: index + 1, cells, earlierCells };
  };
  return SheetNames.map((name) => ({
    name,
    rows: (Sheets[name]?.["!data"] ?? []).flatMap((cells, index) => (cells ? [rowOf(cells, index)] : [])),
  }));
}

function kindOf({ t: type, z: format = "" }: CellObject): "date" | "time" | "padded" | undefined {
  if (type !== "n" || format === "General") return undefined;
  const codes = String(format).replace(LITERALS, "");
  if (SSF.is_date(format)) return /[yd]/i.test(codes) || !/[hs]|\[m/i.test(codes) ? "date" : "time";
  return /^0[0 -]*0$/.test(codes) ? "padded" : undefined;
}

/**
 * A cell's value. Times and padded numbers are read as shown, dates become text with no offset, and other numbers keep
 * every digit.
 */
function shownValue(cell: CellObject, dayZero: number): Cell {
  const isEmpty = cell.t === "z" || cell.v === undefined;
  if (isEmpty && cell.f !== undefined) return new BrokenCell(`=${cell.f}`);
  if (cell.t === "e") return new BrokenCell(cell.w ?? "#ERROR!");
  if (isEmpty) return undefined;
  const kind = kindOf(cell);
  if (kind === undefined) return cell.v;
  const date = new Date(dayZero + Math.round(Number(cell.v) * DAY_MS));
  return (kind === "date" ? date.toJSON()?.slice(0, -1) : cell.w) || cell.v;
}

/** A cell as version 0.1.0 read it: it ignored number formats, and rounded a date down unless that ended in a 9. */
function earlierValue(cell: CellObject | undefined, shown: Cell, dayZero: number): Cell {
  const kind = cell && kindOf(cell);
  if (kind === "time") return new Date(Math.round(Number(cell?.v) * DAY_MS));
  if (kind !== "date") return kind === "padded" ? cell?.v : shown;
  const time = Math.floor((Number(cell?.v) + dayZero / DAY_MS) * DAY_MS);
  return new Date(time % 10 === 9 ? time + 1 : time).toJSON()?.slice(0, -1);
}
