import { namingFailures } from "./failure.ts";
import type { PostgresCluster } from "./postgres/postgres-cluster.ts";
import type { Database } from "./sql/database.ts";
import { migrate } from "./sql/migrations.ts";
import { SqlStore } from "./sql-store.ts";
import { SqliteDatabase } from "./sqlite/sqlite-database.ts";
import type { Store } from "./store.ts";

export type StoreLocation = { readonly folder: string } | { readonly url: string; readonly readOnly?: boolean };

/** Opens SQLite in a data folder, or PostgreSQL at a URL, and brings the schema up to date. */
export async function openStore(location: StoreLocation, log: (warning: string) => void): Promise<Store> {
  if ("folder" in location) return storeOn(new SqliteDatabase(location.folder, "owner", log));
  const { connectPostgres } = await import("./postgres/connect.ts");
  const { database, cluster } = await connectPostgres(location.url, location.readOnly ?? false, log);
  return storeOn(database, cluster);
}

/** A store that never touches the disk and is gone once closed. It cannot be backed up or restored. */
export function openMemoryStore(): Promise<Store> {
  return storeOn(new SqliteDatabase(undefined));
}

async function storeOn(database: Database, cluster?: PostgresCluster): Promise<Store> {
  try {
    await migrate(database);
    return new SqlStore(namingFailures(database), cluster, cluster?.appends);
  } catch (error) {
    await database.close();
    throw error;
  }
}
