/** A folder of backups, as a program or the command line uses it. */
import { randomUUID } from "node:crypto";
import { mkdir } from "node:fs/promises";
import { join, resolve } from "node:path";
import type { Client } from "../client/index.ts";
import { lineGroups } from "../client/streams.ts";
import { DAY_MS, timeText } from "../rules/time.ts";
import { backupBytes } from "../store/backup/backup-lines.ts";
import { BackupFolder, type Fault, fileOf, type Point } from "../store/backup/folder/backup-folder.ts";
import { firstToKeep, needsFullPoint } from "../store/backup/folder/erased-data.ts";
import { lockFile } from "../store/sqlite/data-folder.ts";

export interface BackupPoint {
  readonly point: number;
  readonly taken_at: string;
  /** A full point needs no other. An incremental one needs those before it, back to a full one. */
  readonly kind: "full" | "incremental";
  readonly bytes: number;
  readonly file: string;
}

export interface BackupOptions {
  /** Saves everything, even if the folder has most of it. */
  readonly full?: boolean;
  /** Points that hold an erased player's data are deleted this many days after the erasure. By default, none is deleted. */
  readonly eraseWithinDays?: number;
  /** This machine's clock. */
  readonly clock?: () => number;
}

export interface BackupResult {
  readonly added: BackupPoint[];
  readonly deleted: BackupPoint[];
}

/** Adds a point to a folder of backups, which is created if need be. */
export async function backUpToFolder(
  client: Pick<Client, "text">,
  path: string,
  { full = false, eraseWithinDays = Infinity, clock = Date.now }: BackupOptions = {},
): Promise<BackupResult> {
  if (!(eraseWithinDays >= 0)) throw new TypeError("the days to erase within must be 0 or more");
  await mkdir(path, { recursive: true, mode: 0o700 });
  const unlock = lockFile(join(path, "backup.lock"), `Another backup is being added to ${resolve(path)}.`);
  try {
    const folder = await BackupFolder.open(path);
    const added = [await addPoint(client, folder, full)];
    // A deletion cannot be undone, so the server's clock and this one must both say that it is due.
    const [now, ms] = [Math.min(added[0].takenAt, clock()), eraseWithinDays * DAY_MS];
    if (needsFullPoint(folder.points, now, ms)) added.push(await addPoint(client, folder, true));
    const first = firstToKeep(folder.points, now, ms);
    const deleted = folder.points.slice(0, folder.points.indexOf(first));
    await folder.deleteBefore(first);
    return { added: added.map(shown), deleted: deleted.map(shown) };
  } finally {
    unlock();
  }
}

/** The points of a folder, oldest first. */
export async function listBackups(path: string): Promise<BackupPoint[]> {
  return (await openBackups(path)).points.map(shown);
}

/** Reads all of a folder, and gives each file that is missing, cut short or altered. */
export async function checkBackups(path: string): Promise<Fault[]> {
  return (await openBackups(path)).check();
}

export async function openBackups(path: string): Promise<BackupFolder> {
  const folder = await BackupFolder.open(path);
  if (folder.points.length + folder.faults.length === 0) throw new Error(`There are no backups in ${resolve(path)}.`);
  return folder;
}

async function addPoint(client: Pick<Client, "text">, folder: BackupFolder, full: boolean): Promise<Point> {
  const last = folder.points.at(-1);
  const since = last && !full && (await folder.looksWhole(last)) ? last.id : undefined;
  const query = { folder: last?.folder ?? randomUUID(), installation: last?.installation, since };
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for await (const lines of lineGroups(client.text("backup", { query }))) yield* backupBytes(lines);
  }
  return folder.add(chunks());
}

function shown({ number, takenAt, parent, bytes }: Point): BackupPoint {
  const kind = parent === null ? "full" : "incremental";
  return { point: number, taken_at: timeText(takenAt), kind, bytes, file: fileOf(number) };
}
