import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { ROOT } from "../servers/rankledger.ts";
import type { Row } from "./row.ts";

/** The newest of every result that has been published. */
export const KEPT_RESULTS = fileURLToPath(new URL("bench/results.jsonl", ROOT));

/** A file of results holds a row of JSON on each line. */
export function readRows(file: string): Row[] {
  const lines = readFileSync(file, "utf8").split("\n");
  return lines.filter(Boolean).map((line) => {
    const row: Row = JSON.parse(line);
    if (row.build && row.measuredAt) return row;
    throw new Error(`a result in ${file} does not say which build it measured, or when`);
  });
}

/** An interruption leaves the file as it was. */
export function writeRows(file: string, rows: readonly Row[]): void {
  writeFileSync(`${file}.new`, rows.map((row) => `${JSON.stringify(row)}\n`).join(""));
  renameSync(`${file}.new`, file);
}

/** Of the rows that measured the same thing in the same setting, keeps the one that was measured last. */
export function merged(rows: readonly Row[]): Row[] {
  const newest = new Map<string, Row>();
  for (const row of rows) {
    const key = [row.name, row.players, row.workload, row.runtime].join();
    if (row.measuredAt >= (newest.get(key)?.measuredAt ?? "")) newest.set(key, row);
  }
  return [...newest.values()];
}

export function saveRow(file: string, row: Row): void {
  writeRows(file, merged([...(existsSync(file) ? readRows(file) : []), row]));
}
