import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import type { Row } from "./row.ts";

export function readRows(file: string): Row[] {
  return JSON.parse(readFileSync(file, "utf8"));
}

/** A later row takes the place of an earlier one that measured the same thing in the same setting. */
export function merged(rows: readonly Row[]): Row[] {
  return [...new Map(rows.map((row) => [[row.name, row.players, row.workload, row.runtime].join(), row])).values()];
}

/** An interruption leaves the file as it was. */
export function saveRow(file: string, row: Row): void {
  const rows = merged([...(existsSync(file) ? readRows(file) : []), row]);
  writeFileSync(`${file}.new`, `${JSON.stringify(rows, null, 2)}\n`);
  renameSync(`${file}.new`, file);
}
