import { setImmediate } from "node:timers/promises";
import { damaged, readFrames, writeFrames } from "./backup-frames.ts";
import { reserve } from "./counters.ts";
import { type Database, insert, keyOf, query, type Row, type Table, type Work } from "./database.ts";
import { packValues, unpackRows } from "./packed-values.ts";
import { SqlStore } from "./sql-store.ts";
import type { Store } from "./store.ts";
import { CHECKPOINTS, COUNTERS, DOCUMENTS, LEDGER, MARKS } from "./tables.ts";

/** A frame holds rows of one table, and starts with that table's place in this list. */
const CONTENTS = [
  { table: COUNTERS, rowsAFrame: 64 },
  { table: DOCUMENTS, rowsAFrame: 256 },
  { table: LEDGER, rowsAFrame: 64 },
  { table: MARKS, rowsAFrame: 4096 },
];

/**
 * The store as of one moment, while writes go on. Checkpoints and leases are left out, since they are made again.
 * Read it to the end or stop the iterator: until then the database keeps everything that has changed since.
 */
export function backupStore(store: Store): AsyncIterable<Uint8Array> {
  return writeFrames(payloadsOf(databaseOf(store)));
}

/** Loads a backup into an empty store that no server is using. It is one transaction, so a failure leaves it empty. */
export async function restoreStore(store: Store, chunks: AsyncIterable<Uint8Array>): Promise<void> {
  const session = await databaseOf(store).session("write");
  try {
    await session.run(claimEmptyStore());
    for await (const payload of readFrames(chunks)) await session.run(load(payload));
    await session.commit();
  } finally {
    await session.close();
  }
}

function databaseOf(store: Store): Database {
  if (store instanceof SqlStore) return store.database;
  throw new Error("Only a store from openStore can be backed up or restored.");
}

async function* payloadsOf(database: Database): AsyncGenerator<Uint8Array> {
  const session = await database.session("read");
  try {
    for (const [place, { table, rowsAFrame }] of CONTENTS.entries()) {
      let rows = await session.run(rowsAfter(table, undefined, rowsAFrame));
      while (rows.length > 0) {
        yield packValues(Uint8Array.of(place), rows.flat());
        await setImmediate();
        rows = await session.run(rowsAfter(table, rows.at(-1), rowsAFrame));
      }
    }
  } finally {
    await session.close();
  }
}

function rowsAfter(table: Table, last: Row | undefined, limit: number): Work<Row[]> {
  const key = keyOf(table);
  const where = last ? `WHERE (${key}) > (${key.map((_, index) => `$${index + 1}`)})` : "";
  const sql = `SELECT ${Object.keys(table.columns)} FROM ${table.name} ${where} ORDER BY ${key} LIMIT ${limit}`;
  return query(sql, ...(last?.slice(0, key.length) ?? []));
}

/** Holding the counters keeps out a second restore. */
function* claimEmptyStore(): Work<void> {
  yield* reserve("id", 0);
  yield* reserve("revision", 0);
  for (const table of [DOCUMENTS, LEDGER, MARKS, CHECKPOINTS]) {
    if ((yield* query(`SELECT 1 FROM ${table.name} LIMIT 1`)).length > 0) {
      throw new Error("The store already holds data. Restore into a new data folder or an empty database.");
    }
  }
}

function load(payload: Buffer): Work<void> {
  const table = CONTENTS.at(payload[0])?.table;
  const rows = table && unpackRows(payload.subarray(1), Object.values(table.columns));
  if (!table || !rows) throw damaged("a frame does not hold whole rows");
  return insert(table, rows);
}
