/**
 * `secure_delete` zeroes a row where it lies. But when SQLite rebalances a tree, it leaves copies of the rows that it
 * moved in the gap in the middle of a page, and no statement short of VACUUM, which rewrites everything, clears them.
 *
 *     | header | cell pointers | gap | cells |
 *
 * Nothing reads a gap, so zeroing one in the file is safe, even if the write is torn. The layout is that of
 * https://sqlite.org/fileformat2.html.
 */
import { fdatasyncSync, fstatSync, readSync, writeSync } from "node:fs";

const FILE_HEADER = { bytes: 100, pageSize: 16, hasPointerMaps: 52 };
const PAGE_HEADER = { cellCount: 3, cellsStart: 5 };
/** By a tree page's first byte: interior pages, then leaves. */
const PAGE_HEADER_BYTES: Readonly<Record<number, number | undefined>> = { 2: 12, 5: 12, 10: 8, 13: 8 };
const MAP_ENTRY = { bytes: 5, treeRoot: 1, treePage: 5 };
const FIRST_MAP_PAGE = 2;
/** SQLite leaves the page at this offset unused. */
const LOCK_BYTE = 2 ** 30;

/** Clears the gaps of these pages, whose numbers ascend. The whole WAL must have been copied into the file. */
export function zeroPageGaps(file: number, numbers: Iterable<number>): void {
  const pageSize = readPageSize(file);
  const pageCount = fstatSync(file).size / pageSize;
  const [map, page, zeros] = [Buffer.alloc(pageSize), Buffer.alloc(pageSize), Buffer.alloc(pageSize)];
  let [previous, loadedMap, changed] = [FIRST_MAP_PAGE, 0, false];
  for (const number of numbers) {
    if (number <= previous || number > pageCount) continue;
    previous = number;
    const mapNumber = pointerMapOf(number, pageSize);
    if (number <= mapNumber) continue;
    if (mapNumber !== loadedMap) readSync(file, map, 0, pageSize, (mapNumber - 1) * pageSize);
    loadedMap = mapNumber;
    const type = map[(number - mapNumber - 1) * MAP_ENTRY.bytes];
    if (type !== MAP_ENTRY.treeRoot && type !== MAP_ENTRY.treePage) continue;
    const position = (number - 1) * pageSize;
    readSync(file, page, 0, pageSize, position);
    const [start, end] = gapOf(page, number);
    if (page.compare(zeros, start, end, start, end) === 0) continue;
    writeSync(file, zeros, 0, end - start, position + start);
    changed = true;
  }
  if (changed) fdatasyncSync(file);
}

/** A pointer map gives the type of each page from it up to the next map. */
function pointerMapOf(number: number, pageSize: number): number {
  const stride = Math.floor(pageSize / MAP_ENTRY.bytes) + 1;
  const map = number - ((number - FIRST_MAP_PAGE) % stride);
  return (map - 1) * pageSize === LOCK_BYTE ? map + 1 : map;
}

function readPageSize(file: number): number {
  const header = Buffer.alloc(FILE_HEADER.bytes);
  readSync(file, header, 0, header.length, 0);
  if (header.readUInt32BE(FILE_HEADER.hasPointerMaps) === 0) {
    throw new Error("The database cannot be scrubbed, since its auto_vacuum setting was turned off.");
  }
  return header.readUInt16BE(FILE_HEADER.pageSize);
}

function gapOf(page: Buffer, number: number): [start: number, end: number] {
  const start = (PAGE_HEADER_BYTES[page[0]] ?? Number.NaN) + 2 * page.readUInt16BE(PAGE_HEADER.cellCount);
  const end = page.readUInt16BE(PAGE_HEADER.cellsStart);
  if (!(start <= end && end <= page.length)) throw new Error(`Page ${number} of the database is damaged.`);
  return [start, end];
}
