import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { LaterErasures } from "../features/operations/later-erasures.ts";
import { loadFrames, restoreStore } from "../store/backup/backup.ts";
import { backupBytes } from "../store/backup/backup-lines.ts";
import { framesOf } from "../store/backup/contents.ts";
import { type BackupFolder, fileOf, type Point } from "../store/backup/folder/backup-folder.ts";
import { mergePoints } from "../store/backup/folder/merge-points.ts";
import { openStore, type StoreLocation } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { openBackups } from "./backups.ts";

export interface RestoredPoint {
  readonly point: number;
  /** How many players the first server on the store will erase again. */
  readonly toErase: number;
  /** The faults of other points, whose erasures may have been missed. */
  readonly warnings: readonly string[];
}

/** Loads what the `backup` operation gave into an empty store, whole or not at all. */
export function restoreBackup(location: StoreLocation, input: Readable): Promise<void> {
  return usingStore(location, (store) => restoreStore(store, backupBytes(linesOf(input))));
}

/** The same for a point of a folder, by default the newest. */
export async function restoreFolder(location: StoreLocation, path: string, number?: number): Promise<RestoredPoint> {
  const folder = await openBackups(path);
  const chain = folder.chainOf(pointOf(folder, number));
  const oldest = chain[chain.length - 1];
  if (oldest.parent !== null) throw new Error(`The point that ${fileOf(oldest.number)} adds to is missing.`);
  const erasures = await LaterErasures.find(folder, chain);
  const frames = erasures.search(mergePoints(chain.map((point) => folder.frames(point))));
  await usingStore(location, (store) => loadFrames(store, frames, () => erasures.changes()));
  const warnings = [...folder.faults.map(({ file, problem }) => `${file}: ${problem}`), ...erasures.unread];
  return { point: chain[0].number, toErase: erasures.playerIds.size, warnings };
}

/** Throws unless what the `backup` operation gave is whole. */
export async function checkBackup(input: Readable): Promise<void> {
  for await (const _ of framesOf(backupBytes(linesOf(input))));
}

/** Starts to read only when the first line is asked for: readline drops those that come before. */
export async function* linesOf(input: Readable): AsyncGenerator<string> {
  yield* createInterface({ input });
}

function pointOf({ points, faults }: BackupFolder, number: number | undefined): Point {
  const point = number === undefined ? points.at(-1) : points.find((point) => point.number === number);
  // An unreadable file may be the newest point, and an older one must not pass for it.
  const unreadable = faults.find(({ file }) =>
    number === undefined ? Number.parseInt(file, 10) > (point?.number ?? 0) : file === fileOf(number),
  );
  if (unreadable) throw new Error(`${unreadable.file}: ${unreadable.problem}`);
  if (!point)
    throw new Error(`The folder has no point ${number}. \`rankledger backups list\` shows those that it has.`);
  return point;
}

async function usingStore(location: StoreLocation, use: (store: Store) => Promise<void>): Promise<void> {
  const store = await openStore(location, () => {});
  try {
    await use(store);
  } finally {
    await store.close();
  }
}
