import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

const DATABASE = "rankledger.db";

export interface DataFolder {
  readonly databaseFile: string;
  release(): void;
}

/** Claims a folder for this server alone. */
export function claimDataFolder(folder: string): DataFolder {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const databaseFile = ownerOnlyFile(join(folder, DATABASE));
  const advice = "Stop it, or use another folder; servers can share only a PostgreSQL database.";
  const refusal = `The data folder ${resolve(folder)} is in use by another rankledger. ${advice}`;
  return { databaseFile, release: lockFile(join(folder, "rankledger.lock"), refusal) };
}

/**
 * Takes a lock or throws `refusal`, and gives the way to release it. The lock is an open transaction on an empty
 * database: the operating system drops it however the process ends, so there is never a stale one to clear.
 */
export function lockFile(path: string, refusal: string): () => void {
  const lock = new DatabaseSync(ownerOnlyFile(path));
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (cause) {
    lock.close();
    throw /database is locked/.test(String(cause)) ? new Error(refusal, { cause }) : cause;
  }
  return () => lock.close();
}

/** A folder that exists, and that a server may have claimed. */
export function visitDataFolder(folder: string): DataFolder {
  const databaseFile = join(resolve(folder), DATABASE);
  if (!existsSync(databaseFile)) throw new Error(`There is no rankledger database in ${resolve(folder)}.`);
  return { databaseFile, release: () => {} };
}

/** SQLite gives its WAL the mode of the database. */
function ownerOnlyFile(path: string): string {
  const file = resolve(path);
  // Opening and closing a file would drop every lock that this process holds on it.
  if (existsSync(file)) chmodSync(file, 0o600);
  else writeFileSync(file, "", { mode: 0o600, flag: "a" });
  return file;
}
