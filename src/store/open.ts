import type { Database } from "./database.ts";
import { migrate } from "./migrations.ts";
import { SqlStore } from "./sql-store.ts";
import { SqliteDatabase } from "./sqlite/sqlite-database.ts";
import type { Store } from "./store.ts";

export type StoreLocation = { readonly folder: string } | { readonly url: string };

/** Opens SQLite in a data folder, and brings the schema up to date. */
export async function openStore(location: StoreLocation, _log: (warning: string) => void): Promise<Store> {
  if ("url" in location) throw new Error("This build cannot use PostgreSQL.");
  return storeOn(new SqliteDatabase(location.folder));
}

/** A store that never touches the disk and is gone once closed. It cannot be backed up or restored. */
export function openMemoryStore(): Promise<Store> {
  return storeOn(new SqliteDatabase(undefined));
}

async function storeOn(database: Database): Promise<Store> {
  try {
    await migrate(database);
    return new SqlStore(database);
  } catch (error) {
    await database.close();
    throw error;
  }
}
