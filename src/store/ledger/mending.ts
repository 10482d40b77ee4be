/** The writes that put damaged ledger rows right. Each holds only if the row is still as the caller saw it. */
import { indexEntryAdded, logChanges, rowChanged } from "../backup/change-log.ts";
import { reindex } from "../player-index/progress.ts";
import { withRowUnsealed } from "../sealing/changing-blocks.ts";
import { type Database, insert, lookup, query, type SqlWork } from "../sql/database.ts";
import { LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import type { IndexEntry, LedgerRow } from "../store.ts";

/** A row with all that its table holds of it. */
export interface WholeRow extends LedgerRow {
  readonly totalBytes: number;
}

/** With no `old`, the row is missing. With no `row`, `old` is to go. */
export type RowChange =
  | { readonly old: LedgerRow | undefined; readonly row: WholeRow }
  | { readonly old: LedgerRow; readonly row?: undefined };

/** Bounds how long a server's writes wait. */
const ROWS_PER_TRANSACTION = 64;
const INDEX_ENTRIES_PER_TRANSACTION = 4096;
const AT_PLACE = "stream = $1 AND first_record = $2";
const AS_SEEN = `${AT_PLACE} AND hash = $3 AND personal = $4 RETURNING first_record`;

/** Makes the changes in order, and gives how many were made. It stops at a row that someone else has just written. */
export async function changeRows(database: Database, stream: number, changes: readonly RowChange[]): Promise<number> {
  let made = 0;
  while (made < changes.length) {
    const some = changes.slice(made, made + ROWS_PER_TRANSACTION);
    const count = await database.write(function* () {
      yield* reindex(stream);
      for (const [i, change] of some.entries()) {
        const { first } = change.row ?? change.old;
        if (!(yield* withRowUnsealed(stream, first, changeRow(stream, change)))) return i;
        yield* logChanges([rowChanged(stream, first)]);
      }
      return some.length;
    });
    made += count;
    if (count < some.length) break;
  }
  return made;
}

function* changeRow(stream: number, { old, row }: RowChange): SqlWork<boolean> {
  const seen = old ? [stream, old.first, old.hash, old.personal] : [];
  if (!row) return (yield* query(`DELETE FROM rankledger_ledger WHERE ${AS_SEEN}`, ...seen)).length > 0;
  const values = [row.version, row.committedAt, row.totalBytes, row.hash, row.digest, row.facts, row.personal];
  if (old) {
    const columns = Object.keys(LEDGER.columns).slice(LEDGER.keyLength);
    const assignments = columns.map((column, i) => `${column} = $${seen.length + i + 1}`);
    return (
      (yield* query(`UPDATE rankledger_ledger SET ${assignments} WHERE ${AS_SEEN}`, ...seen, ...values)).length > 0
    );
  }
  if ((yield* query(`SELECT 1 FROM rankledger_ledger WHERE ${AT_PLACE}`, stream, row.first)).length > 0) return false;
  yield* insert(LEDGER, [[stream, row.first, ...values]]);
  return true;
}

/** Those of these entries that the stream's index lacks. */
export async function absentIndexEntries(
  database: Database,
  stream: number,
  indexEntries: readonly IndexEntry[],
): Promise<IndexEntry[]> {
  const sql = "SELECT record FROM rankledger_marks WHERE stream = $1 AND tag = $2 AND record = $3 LIMIT 1";
  const absent: IndexEntry[] = [];
  for (let from = 0; from < indexEntries.length; from += INDEX_ENTRIES_PER_TRANSACTION) {
    const found = await database.read(
      lookup(sql, rowsOf(stream, indexEntries.slice(from, from + INDEX_ENTRIES_PER_TRANSACTION))),
    );
    for (const [i, rows] of found.entries()) if (rows.length === 0) absent.push(indexEntries[from + i]);
  }
  return absent;
}

export async function addIndexEntries(
  database: Database,
  stream: number,
  indexEntries: readonly IndexEntry[],
): Promise<void> {
  for (let from = 0; from < indexEntries.length; from += INDEX_ENTRIES_PER_TRANSACTION) {
    const rows = rowsOf(stream, indexEntries.slice(from, from + INDEX_ENTRIES_PER_TRANSACTION));
    await database.write(function* () {
      yield* insert(LEDGER_INDEX, rows);
      yield* logChanges(rows.map(indexEntryAdded));
    });
  }
}

function rowsOf(stream: number, indexEntries: readonly IndexEntry[]): number[][] {
  return indexEntries.map(({ tag, record }) => [stream, tag, record]);
}
