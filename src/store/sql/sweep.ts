import { setImmediate } from "node:timers/promises";
import { type Database, keyOf, query, type Row, type SqlTable } from "./database.ts";

/** Deletes the rows that match `where` in key order, `batch` to a transaction, letting other work run in between. */
export async function sweep(
  database: Database,
  table: SqlTable,
  batch: number,
  where: string,
  ...parameters: Row
): Promise<void> {
  const key = keyOf(table);
  const doomed = `SELECT ${key} FROM ${table.name} WHERE ${where} ORDER BY ${key} LIMIT`;
  const remove = `DELETE FROM ${table.name} WHERE (${key}) IN (${doomed} ${batch})`;
  while ((await database.read(query(`${doomed} 1`, ...parameters))).length > 0) {
    await database.write(() => query(remove, ...parameters));
    await setImmediate();
  }
}
