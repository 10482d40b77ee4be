/** Tells what a column holds from its first values. */

import { BadValue, type Cell, type TableRow } from "../formats/table.ts";
import { readDuration } from "../values/durations.ts";
import { NumberReader } from "../values/numbers.ts";
import { TimeReader } from "../values/times.ts";
import { isNoResult } from "./vocabulary.ts";

const SAMPLE_CELLS = 200;
const MARKS = [".", ","] as const;

/**
 * Whether a value is of a reader's kind. Only `BadValue` says no: other errors mean that it can be read in two ways.
 */
function reads(read: () => unknown): boolean {
  try {
    read();
    return true;
  } catch (error) {
    return !(error instanceof BadValue);
  }
}

export const KINDS = {
  score: (cell: Cell) => MARKS.some((mark) => reads(() => new NumberReader(0, mark).read(cell))),
  duration: (cell: Cell) => readDuration(String(cell).trim().replace(/^\+ ?/, "")) !== undefined,
  timeOfDay: (cell: Cell) => reads(() => new TimeReader({}).read(`2000-01-01 ${cell}`)),
  dateOrUnixTime: (cell: Cell) => reads(() => new TimeReader({}).read(cell)),
  date: (cell: Cell): boolean => Number.isNaN(Number(cell)) && KINDS.dateOrUnixTime(cell),
} as const;

/** The share of a column's first values that are of a kind. It is 0 if the column is empty. */
export function shareOf(kind: keyof typeof KINDS, rows: readonly TableRow[], index: number): number {
  let [seen, fitting] = [0, 0];
  for (const { cells } of rows) {
    if (isNoResult(cells[index])) continue;
    if (KINDS[kind](cells[index])) fitting++;
    if (++seen === SAMPLE_CELLS) break;
  }
  return fitting / Math.max(seen, 1);
}
