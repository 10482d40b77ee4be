import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Readable } from "node:stream";
import { type RepairReport, repairLedger } from "../features/repair/repair.ts";
import { backupStore, sqlStoreOf } from "../store/backup/backup.ts";
import { backupBytes } from "../store/backup/backup-lines.ts";
import { openStore, type StoreLocation } from "../store/open.ts";
import { SqlStore } from "../store/sql-store.ts";
import { SqliteDatabase } from "../store/sqlite/sqlite-database.ts";
import { linesOf, restoreFolder } from "./restore.ts";

/** Mends a store from what the `backup` operation gave. A server may be using the store. */
export function repairFromBackup(location: StoreLocation, input: Readable, dryRun: boolean): Promise<RepairReport> {
  return repairFrom(location, backupBytes(linesOf(input)), dryRun);
}

/** The same from a folder's newest point. A repair needs the rows in order, so the point is restored to a temporary store. */
export async function repairFromFolder(location: StoreLocation, path: string, dryRun: boolean): Promise<RepairReport> {
  const folder = await mkdtemp(join(tmpdir(), "rankledger-repair-"));
  try {
    await restoreFolder({ folder }, path);
    const copy = await openStore({ folder }, () => {});
    return await repairFrom(location, backupStore(copy), dryRun).finally(() => copy.close());
  } finally {
    await rm(folder, { recursive: true });
  }
}

async function repairFrom(
  location: StoreLocation,
  backup: AsyncIterable<Uint8Array>,
  dryRun: boolean,
): Promise<RepairReport> {
  const store =
    "folder" in location
      ? new SqlStore(new SqliteDatabase(location.folder, "guest"))
      : sqlStoreOf(await openStore({ ...location, readOnly: dryRun }, () => {}));
  try {
    return await repairLedger(store, backup, dryRun);
  } finally {
    await store.close();
  }
}
