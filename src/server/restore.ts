import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { restoreStore } from "../store/backup/backup.ts";
import { backupBytes } from "../store/backup/backup-lines.ts";
import { openStore, type StoreLocation } from "../store/open.ts";

/** Loads what the `backup` operation gave into an empty store, whole or not at all. */
export async function restoreBackup(location: StoreLocation, input: Readable): Promise<void> {
  const store = await openStore(location, () => {});
  try {
    await restoreStore(store, backupBytes(linesOf(input)));
  } finally {
    await store.close();
  }
}

/** Starts to read only when the first line is asked for: readline drops those that come before. */
export async function* linesOf(input: Readable): AsyncGenerator<string> {
  yield* createInterface({ input });
}
