/**
 * The ledger's table as it would be with nothing sealed, for backups. Run these in a session, where no block changes
 * between two steps. A damaged block comes as its stub, which is a damaged row wherever it is restored.
 */
import { fetchBlocks, runOf } from "../sealing/block-table.ts";
import { ENTRY_COLUMNS, leadingEntries, type StoredEntry, toEntry, valuesOf } from "../sealing/entries.ts";
import { limitTo, lookup, type Row, type SqlWork } from "../sql/database.ts";

type Place = readonly [stream: number, from: number];

/** The rows of all streams that follow `last`, in key order: `limit` if there are that many, and the rest of a block. */
export function* ledgerRowsAfter(last: Row | undefined, limit: number): SqlWork<Row[]> {
  const [stream, first] = (last ?? [Number.MIN_SAFE_INTEGER, 0]) as number[];
  return (yield* rowsWhere("(stream, first_record) >= ($1, $2)", [[stream, first + 1]], limit))[0];
}

/** The same for each of several streams: its rows that start at or after record `from`. */
export function streamRowsFrom(places: readonly Place[], limit: number): SqlWork<Row[][]> {
  return rowsWhere("stream = $1 AND first_record >= $2", places, limit);
}

function* rowsWhere(where: string, places: readonly Place[], limit: number): SqlWork<Row[][]> {
  const sql = `SELECT ${ENTRY_COLUMNS} FROM rankledger_ledger WHERE ${where} ORDER BY stream, first_record ${limitTo("$3")}`;
  const found = yield* lookup<StoredEntry>(
    sql,
    places.map(([stream, from]) => [stream, from, limit]),
  );
  const entries = found.map((stored, i) =>
    leadingEntries(stored.sort((a, b) => a[0] - b[0] || a[1] - b[1]).map(toEntry), places[i][1], limit),
  );
  const blocks = yield* fetchBlocks(entries.flat());
  return places.map(([stream, from], i) =>
    entries[i].flatMap((entry) => {
      const run = runOf(entry, blocks.get(entry));
      const rows = run?.rows.map((row, at) => valuesOf(entry.stream, row, run.totalBytes[at]));
      const wanted = ([, first]: Row): boolean => entry.stream !== stream || (first as number) >= from;
      return rows?.filter(wanted) ?? [valuesOf(entry.stream, entry.row, entry.totalBytes)];
    }),
  );
}
