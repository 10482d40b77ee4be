import { chmodSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";

const DATABASE = "rankledger.db";

export interface DataFolder {
  readonly databaseFile: string;
  release(): void;
}

/**
 * Claims a folder for this server alone. The claim is an open transaction on an empty database, which is to say a file
 * lock: the operating system drops it however the process ends, so there is never a stale one to clear.
 */
export function claimDataFolder(folder: string): DataFolder {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const databaseFile = ownerOnlyFile(folder, DATABASE);
  const lock = new DatabaseSync(ownerOnlyFile(folder, "rankledger.lock"));
  try {
    lock.exec("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
  } catch (cause) {
    lock.close();
    if (!/database is locked/.test(String(cause))) throw cause;
    const advice = "Stop it, or use another folder; servers can share only a PostgreSQL database.";
    throw new Error(`The data folder ${resolve(folder)} is in use by another rankledger. ${advice}`, { cause });
  }
  return { databaseFile, release: () => lock.close() };
}

/** A folder that exists, and that a server may have claimed. */
export function visitDataFolder(folder: string): DataFolder {
  const databaseFile = join(resolve(folder), DATABASE);
  if (!existsSync(databaseFile)) throw new Error(`There is no rankledger database in ${resolve(folder)}.`);
  return { databaseFile, release: () => {} };
}

/** SQLite gives its WAL the mode of the database. */
function ownerOnlyFile(folder: string, name: string): string {
  const file = join(resolve(folder), name);
  // Opening and closing a file would drop every lock that this process holds on it.
  if (existsSync(file)) chmodSync(file, 0o600);
  else writeFileSync(file, "", { mode: 0o600, flag: "a" });
  return file;
}
