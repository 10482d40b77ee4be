/** Reads a season's ledger backwards through the ledger index, so that a page costs the same however much lies before it. */
import type { PacedLedger } from "../../engine/index.ts";
import { type FoundRecord, partitionStream, versionOfRecord } from "../../engine/index.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import type { Opening } from "../../rules/seasons/lifecycle.ts";
import { RowReader } from "../../store/ledger/row-reader.ts";

const MOST_ENTRIES_PER_READ = 64;

export interface Search {
  readonly tag: number;
  matches(record: LedgerRecord): boolean;
}

/** The rows that hold an indexed record before `end`, newest first. */
export async function* indexedRows(
  ledger: PacedLedger,
  stream: number,
  tag: number,
  end: number,
): AsyncGenerator<RowReader> {
  const pause = ledger.pacer.start();
  for (let before = end, limit = 2; before > 0; limit = Math.min(limit * 2, MOST_ENTRIES_PER_READ)) {
    const indexed = await ledger.indexedBefore(stream, tag, before, limit);
    if (indexed.length === 0) return;
    for (const row of (await ledger.rowsHolding(stream, indexed)).reverse()) {
      yield new RowReader(stream, row);
      before = row.first;
      await pause();
    }
    if (indexed.length < limit) return;
  }
}

/** The records that a search finds before each partition's end, newest first. */
export async function* indexedRecords(
  ledger: PacedLedger,
  season: Opening,
  search: Search,
  ends: readonly number[],
): AsyncGenerator<FoundRecord, undefined> {
  async function* ofPartition(end: number, partition: number): AsyncGenerator<FoundRecord, undefined> {
    for await (const row of indexedRows(ledger, partitionStream(season, partition), search.tag, end)) {
      const { first, committedAt } = row;
      // Rows of two partitions can state one version and appear in different ones.
      const version = await versionOfRecord(ledger, season, partition, first, row.version);
      for (let index = Math.min(row.count, end - first) - 1; index >= 0; index--) {
        const record = row.record(index);
        if (!record.erased && search.matches(record))
          yield { partition, number: first + index, version, committedAt, record };
      }
    }
  }
  const sources = ends.map(ofPartition);
  const heads = await Promise.all(sources.map(async (source) => (await source.next()).value));
  for (let newest = heads.reduce(newer); newest; newest = heads.reduce(newer)) {
    yield newest;
    heads[newest.partition] = (await sources[newest.partition].next()).value;
  }
}

function newer(a: FoundRecord | undefined, b: FoundRecord | undefined): FoundRecord | undefined {
  if (!a || !b) return a ?? b;
  return (b.version - a.version || b.committedAt - a.committedAt) >= 0 ? b : a;
}
