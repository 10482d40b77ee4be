/** Reads records by number, and players' histories by following each record's pointer to the one before. */

import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import { Damage, RowReader } from "../../store/ledger/row-reader.ts";
import type { PacedLedger } from "./paced-ledger.ts";

export interface StoredRecord {
  readonly number: number;
  /** As its row states it: see `versionOfRecord`. */
  readonly version: number;
  readonly committedAt: number;
  readonly record: LedgerRecord;
}

const RECORDS_PER_READ = 256;

/** These records of a stream, by number. */
export async function readRecords(
  ledger: PacedLedger,
  stream: number,
  numbers: Iterable<number>,
): Promise<Map<number, StoredRecord>> {
  const found = new Map<number, StoredRecord>();
  const visit = (row: RowReader, index: number): boolean => {
    found.set(row.first + index, storedAt(row, index));
    return false;
  };
  const walks = [...new Set(numbers)].map((next) => ({ next, stop: NO_RECORD, visit }));
  await follow(ledger, stream, walks);
  return found;
}

export interface HistoryRange {
  /** The player's record to start from. */
  readonly last: number;
  /** Stops before this record, which the caller has already. */
  readonly stop?: number;
  readonly limit?: number;
}

/** For each stretch of a player's history, its records, newest first. */
export async function readHistories(
  ledger: PacedLedger,
  stream: number,
  ranges: readonly HistoryRange[],
): Promise<StoredRecord[][]> {
  const histories = ranges.map((): StoredRecord[] => []);
  const walks = ranges.map(
    ({ last, stop = NO_RECORD, limit = Infinity }, i): Walk => ({
      next: last,
      stop,
      visit: (row, index) => histories[i].push(storedAt(row, index)) < limit,
    }),
  );
  await follow(ledger, stream, walks);
  return histories;
}

export function storedAt(row: RowReader, index: number): StoredRecord {
  return { number: row.first + index, version: row.version, committedAt: row.committedAt, record: row.record(index) };
}

/** One player's records, from `next` back to just after `stop`, or until `visit` says false. */
export interface Walk {
  next: number;
  readonly stop: number;
  visit(row: RowReader, index: number): boolean;
}

/** All walks go down the stream together, the furthest behind first, so that they share the rows they pass. */
export async function follow(ledger: PacedLedger, stream: number, walks: readonly Walk[]): Promise<void> {
  const pause = ledger.pacer.start();
  const going = (walk: Walk): boolean => walk.next > walk.stop;
  const waiting = walks.filter(going).sort((a, b) => a.next - b.next);
  while (waiting.length > 0) {
    const taken = waiting.splice(-RECORDS_PER_READ);
    const rows = (
      await ledger.rowsHolding(
        stream,
        taken.map((walk) => walk.next),
      )
    ).map((row) => new RowReader(stream, row));
    while (waiting.length > 0 && waiting[waiting.length - 1].next >= rows[0]?.first) taken.push(waiting.pop() as Walk);
    for (const walk of taken) {
      const from = walk.next;
      for (let row = rowHolding(rows, from); row && going(walk); row = rowHolding(rows, walk.next)) {
        const previous = row.previous(walk.next - row.first);
        if (!(previous < walk.next)) throw new Damage(`record ${walk.next} of stream ${stream} points forwards`);
        walk.next = walk.visit(row, walk.next - row.first) ? previous : NO_RECORD;
      }
      if (walk.next === from) throw new Damage(`stream ${stream} has no record ${from}`);
      if (going(walk))
        waiting.splice(
          countAtMost(waiting, (other) => other.next, walk.next),
          0,
          walk,
        );
    }
    await pause();
  }
}

function rowHolding(rows: readonly RowReader[], record: number): RowReader | undefined {
  const row = rows[countAtMost(rows, (candidate) => candidate.first, record) - 1];
  return row && record < row.first + row.count ? row : undefined;
}

function countAtMost<T>(sorted: readonly T[], numberOf: (item: T) => number, bound: number): number {
  let low = 0;
  for (let high = sorted.length; low < high; ) {
    const middle = (low + high) >> 1;
    if (numberOf(sorted[middle]) <= bound) low = middle + 1;
    else high = middle;
  }
  return low;
}
