import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

/** Reads one number from a running server's database, for what the API does not tell. */
export function readNumber(folder: string, sql: string, ...parameters: number[]): number {
  const database = new DatabaseSync(join(folder, "rankledger.db"), { readOnly: true, timeout: 5000 });
  try {
    return Object.values(database.prepare(sql).get(...parameters))[0] as number;
  } finally {
    database.close();
  }
}
