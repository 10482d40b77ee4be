import { setImmediate } from "node:timers/promises";
import { writeDocuments } from "../catalog/write-documents.ts";
import type { WholeRow } from "../ledger/mending.ts";
import { asBuffer } from "../ledger/row-format.ts";
import { ledgerRowsAfter } from "../ledger/whole-rows.ts";
import { reserve } from "../sql/counters.ts";
import {
  type Database,
  insert,
  keyOf,
  query,
  type Row,
  type Session,
  type SqlTable,
  type SqlWork,
} from "../sql/database.ts";
import { CHECKPOINTS, COUNTERS, DOCUMENTS, LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import { SqlStore } from "../sql-store.ts";
import type { DocumentChange, IndexEntry, Store } from "../store.ts";
import { writeFrames } from "./backup-frames.ts";
import { type Frame, framesOf, payloadsOf } from "./contents.ts";

const CONTENTS = [
  { table: COUNTERS, rowsPerFrame: 64 },
  { table: DOCUMENTS, rowsPerFrame: 256 },
  { table: LEDGER, rowsPerFrame: 64 },
  { table: LEDGER_INDEX, rowsPerFrame: 4096 },
];

/**
 * The store as of one moment, while writes go on. Checkpoints and leases are left out, since they are made again.
 * Read it to the end or stop the iterator: until then the database keeps everything that has changed since.
 */
export function backupStore(store: Store): AsyncIterable<Uint8Array> {
  return writeFrames(payloadsOf(snapshotOf(sqlStoreOf(store).database)));
}

/** Loads a backup into an empty store that no server is using. It is one transaction, so a failure leaves it empty. */
export function restoreStore(store: Store, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  return loadFrames(store, framesOf(chunks), () => []);
}

/** `documents` gives what to write in the same transaction, after the frames. */
export async function loadFrames(
  store: Store,
  frames: AsyncIterable<Frame>,
  documents: () => DocumentChange[],
): Promise<void> {
  const session = await sqlStoreOf(store).database.session("write");
  try {
    await session.run(claimEmptyStore());
    for await (const { table, rows } of frames) await session.run(insert(table, rows));
    await session.run(writeDocuments([documents()]));
    await session.commit();
  } finally {
    await session.close();
  }
}

/**
 * Visits each ledger row of a backup, and then each index entry, in order. Once the backup has proved whole, it returns
 * the catalog revision and the installation's secret that are in it.
 */
export async function ledgerOfBackup(
  chunks: AsyncIterable<Uint8Array>,
  visit: { row(stream: number, row: WholeRow): void; mark(stream: number, mark: IndexEntry): void },
): Promise<{ revision: number; secret: string | undefined }> {
  let revision = 0;
  let secret: string | undefined;
  for await (const { table, rows } of framesOf(chunks)) {
    for (const row of rows) {
      if (table === COUNTERS && row[0] === "revision") revision = row[1] as number;
      if (table === DOCUMENTS && row[0] === "install" && asBuffer(row[1] as Uint8Array).toString() === "secret")
        secret = row[4] as string;
      if (table === LEDGER_INDEX) visit.mark(row[0] as number, { tag: row[1] as number, record: row[2] as number });
      if (table !== LEDGER) continue;
      const [stream, first, version, committedAt, totalBytes] = row as number[];
      const [hash, digest, facts, personal] = row.slice(5) as Uint8Array[];
      visit.row(stream, { first, version, committedAt, totalBytes, hash, digest, facts, personal });
    }
  }
  return { revision, secret };
}

export function sqlStoreOf(store: Store): SqlStore {
  if (store instanceof SqlStore) return store;
  throw new Error("Only a store from openStore can be backed up or restored.");
}

export async function* everythingIn(session: Session): AsyncGenerator<Frame> {
  for (const { table, rowsPerFrame } of CONTENTS) {
    for (let last: Row | undefined; ; await setImmediate()) {
      const rows: Row[] = await session.run(rowsAfter(table, last, rowsPerFrame));
      if (rows.length === 0) break;
      yield { table, rows };
      last = rows.at(-1);
    }
  }
}

async function* snapshotOf(database: Database): AsyncGenerator<Frame> {
  const session = await database.session("read");
  try {
    yield* everythingIn(session);
  } finally {
    await session.close();
  }
}

export function rowsAfter(table: SqlTable, last: Row | undefined, limit: number): SqlWork<Row[]> {
  if (table === LEDGER) return ledgerRowsAfter(last, limit);
  const key = keyOf(table);
  const where = last ? `WHERE (${key}) > (${key.map((_, index) => `$${index + 1}`)})` : "";
  const sql = `SELECT ${Object.keys(table.columns)} FROM ${table.name} ${where} ORDER BY ${key} LIMIT ${limit}`;
  return query(sql, ...(last?.slice(0, key.length) ?? []));
}

/** Throws unless the store is empty. Locking the counters keeps out a second restore. */
function* claimEmptyStore(): SqlWork<void> {
  yield* reserve("id", 0);
  yield* reserve("revision", 0);
  for (const table of [DOCUMENTS, LEDGER, LEDGER_INDEX, CHECKPOINTS]) {
    if ((yield* query(`SELECT 1 FROM ${table.name} LIMIT 1`)).length > 0) {
      throw new Error("The store already holds data. Restore into a new data folder or an empty database.");
    }
  }
}
