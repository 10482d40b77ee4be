// Reaches into a stopped server's database, as a bad disk would.
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

export function inDatabase<T>(data: string, work: (database: any) => T): T {
  const database = new DatabaseSync(join(data, "rankledger.db"));
  try {
    return work(database);
  } finally {
    database.close();
  }
}

/** Replaces one value, in the one row that `where` picks. */
export function alter(data, table, column, where, change: (bytes: Buffer) => Uint8Array) {
  inDatabase(data, (database) => {
    const { value } = database.prepare(`SELECT ${column} AS value FROM ${table} WHERE ${where}`).get();
    const { changes } = database
      .prepare(`UPDATE ${table} SET ${column} = ? WHERE ${where}`)
      .run(change(Buffer.from(value)));
    if (changes !== 1) throw new Error(`${changes} rows match ${where}`);
  });
}

export const flipping = (place: (bytes: Buffer) => number) => (bytes: Buffer) => {
  bytes[place(bytes)] ^= 1;
  return bytes;
};
