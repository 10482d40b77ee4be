// Small results files, as their makers would save them.
import { Readable } from "node:stream";
import { utils, write } from "@e965/xlsx";
import type { BoardShape } from "../../src/files/columns.ts";
import { ResultFile } from "../../src/files/survey.ts";

/** A cell is a value, or an object with a type `t`, a value `v`, a number format `z` or a formula `f`. */
export function workbook(rows: unknown[][]): Buffer {
  return write(utils.book_new(utils.aoa_to_sheet(rows)), { type: "buffer" });
}

export function openResults(content: string | Buffer, board: BoardShape, options = {}) {
  const name = typeof content === "string" ? "-" : "results.xlsx";
  return ResultFile.open({ name, bytes: Readable.from([Buffer.from(content)]), ...options }, board, options);
}

export const CLOCK_SHEET = [
  ["player", "score"],
  [
    { t: "n", v: 7, z: "00000" },
    { t: "n", v: 3.75 / 24, z: "h:mm" },
  ],
];
