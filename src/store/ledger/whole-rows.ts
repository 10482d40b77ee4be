/**
 * The ledger's table as it would be with nothing sealed, for backups. Run these in a session, where no block changes
 * between two steps. A damaged block comes as its stub, which is a damaged row wherever it is restored.
 */
import { fetchBlocks, runOf } from "../sealing/block-table.ts";
import { ENTRY_COLUMNS, leadingEntries, type StoredEntry, toEntry, valuesOf } from "../sealing/entries.ts";
import { limitTo, query, type Row, type SqlWork } from "../sql/database.ts";

/** The rows of all streams that follow `last`, in key order: `limit` if there are that many, and the rest of a block. */
export function ledgerRowsAfter(last: Row | undefined, limit: number): SqlWork<Row[]> {
  const [stream, first] = (last ?? [Number.MIN_SAFE_INTEGER, 0]) as number[];
  return rowsWhere("(stream, first_record) >= ($1, $2)", stream, first + 1, limit);
}

/** The same for the rows of one stream that start at or after record `from`. */
export function streamRowsFrom(stream: number, from: number, limit: number): SqlWork<Row[]> {
  return rowsWhere("stream = $1 AND first_record >= $2", stream, from, limit);
}

function* rowsWhere(where: string, stream: number, from: number, limit: number): SqlWork<Row[]> {
  const sql = `SELECT ${ENTRY_COLUMNS} FROM rankledger_ledger WHERE ${where} ORDER BY stream, first_record ${limitTo("$3")}`;
  const found = (yield* query<StoredEntry>(sql, stream, from, limit)).map(toEntry);
  const entries = leadingEntries(found, from, limit);
  const blocks = yield* fetchBlocks(entries);
  return entries.flatMap((entry) => {
    const run = runOf(entry, blocks.get(entry));
    const rows = run?.rows.map((row, i) => valuesOf(entry.stream, row, run.totalBytes[i]));
    const wanted = ([, first]: Row): boolean => entry.stream !== stream || (first as number) >= from;
    return rows?.filter(wanted) ?? [valuesOf(entry.stream, entry.row, entry.totalBytes)];
  });
}
