import type { Readable } from "node:stream";
import { type RepairReport, repairLedger } from "../features/repair/repair.ts";
import { sqlStoreOf } from "../store/backup/backup.ts";
import { backupBytes } from "../store/backup/backup-lines.ts";
import { openStore, type StoreLocation } from "../store/open.ts";
import { SqlStore } from "../store/sql-store.ts";
import { SqliteDatabase } from "../store/sqlite/sqlite-database.ts";
import { linesOf } from "./restore.ts";

/** Mends a store from what the `backup` operation gave. A server may be using the store. */
export async function repairFromBackup(
  location: StoreLocation,
  input: Readable,
  dryRun: boolean,
): Promise<RepairReport> {
  const store =
    "folder" in location
      ? new SqlStore(new SqliteDatabase(location.folder, "guest"))
      : sqlStoreOf(await openStore({ ...location, readOnly: dryRun }, () => {}));
  try {
    return await repairLedger(store, backupBytes(linesOf(input)), dryRun);
  } finally {
    await store.close();
  }
}
