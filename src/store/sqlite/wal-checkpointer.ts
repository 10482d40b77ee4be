/**
 * Copies the WAL into the database's file, in place of SQLite's automatic checkpoint, and zeroes the gaps of the pages
 * that it copied (see page-gaps.ts). The file then never holds a stale copy of a row, so a scrub has only the WAL to clear.
 *
 * SQLite starts the WAL afresh at the next write, which comes after the zeroing. So after a crash in between, the same
 * pages are still in the WAL, and are copied and zeroed again.
 *
 * Release 0.1.0 and a guest write pages that this does not see. Their file is gone through once, a slice at a time, and
 * its `user_version` says how many pages are done.
 */
import { closeSync, openSync, readSync } from "node:fs";
import type { Connection } from "./connection.ts";
import { zeroPageGaps } from "./page-gaps.ts";

const FRAMES_PER_CHECKPOINT = 4096;
const PAGES_PER_SLICE = 2048;
const ALL_PAGES = -1;
/** Each block of the WAL's index starts with its frames' page numbers: https://sqlite.org/walformat.html. */
const WAL_INDEX = { blockBytes: 32_768, pageNumbersEnd: 16_384, headerBytes: 136 };

/** Has the whole file gone through again. */
export function distrustGaps(connection: Connection): void {
  connection.runOnce("PRAGMA user_version = 0");
}

export class WalCheckpointer {
  readonly #connection: Connection;
  /** Both stay open until the connection is closed, since closing one would drop SQLite's locks on the same file. */
  readonly #file: number;
  readonly #walIndex: number;
  /** Pages were copied, and zeroing them failed. The next transaction must call `distrustGaps`. */
  missedPages = false;

  constructor(connection: Connection, databaseFile: string) {
    this.#connection = connection;
    // The read also makes SQLite create the WAL's index.
    const isNew = connection.execute("SELECT 1 FROM sqlite_schema LIMIT 1").length === 0;
    if (isNew) connection.runOnce(`PRAGMA user_version = ${ALL_PAGES}`);
    this.#file = openSync(databaseFile, "r+");
    this.#walIndex = openSync(`${databaseFile}-shm`, "r");
  }

  /** Whether only the pages in the WAL can have anything in their gaps. */
  get isFileClean(): boolean {
    return !this.missedPages && this.#connection.pragma("user_version") === ALL_PAGES;
  }

  checkpointIfDue(): void {
    const [[, frames]] = this.#connection.execute("PRAGMA wal_checkpoint(NOOP)");
    if ((frames as number) >= FRAMES_PER_CHECKPOINT) this.#checkpoint();
  }

  /** Leaves the WAL's file empty. False if a reader is in the way. */
  emptyWal(): boolean {
    return this.#checkpoint() && this.#connection.truncateWal();
  }

  /** Clears the next slice of a file that is not clean. False if a reader is in the way. */
  cleanSlice(): boolean {
    const connection = this.#connection;
    if (this.missedPages) distrustGaps(connection);
    this.missedPages = false;
    const dataVersion = connection.pragma("data_version");
    const done = connection.pragma("user_version");
    if (!this.#checkpoint()) return false;
    zeroPageGaps(
      this.#file,
      Array.from({ length: PAGES_PER_SLICE }, (_, i) => done + 1 + i),
    );
    const next = done + PAGES_PER_SLICE < connection.pragma("page_count") ? done + PAGES_PER_SLICE : ALL_PAGES;
    connection.inTransaction(() => {
      // A guest that wrote meanwhile has set the count back.
      if (connection.pragma("data_version") === dataVersion) connection.runOnce(`PRAGMA user_version = ${next}`);
    });
    return true;
  }

  /** Call it after closing the connection. */
  close(): void {
    closeSync(this.#file);
    closeSync(this.#walIndex);
  }

  /** False if a reader still needs old pages. The file is then a mix of two states, and must not be touched. */
  #checkpoint(): boolean {
    const [[busy, frames, copied]] = this.#connection.execute("PRAGMA wal_checkpoint(PASSIVE)") as number[][];
    if (busy !== 0 || copied < frames) return false;
    try {
      zeroPageGaps(this.#file, this.#pagesInWal(frames).sort());
    } catch (error) {
      this.missedPages = true;
      throw error;
    }
    return true;
  }

  #pagesInWal(frames: number): Uint32Array {
    const pages = new Uint32Array(frames);
    for (let block = 0, filled = 0; filled < pages.byteLength; block++) {
      const start = block === 0 ? WAL_INDEX.headerBytes : 0;
      const length = Math.min(WAL_INDEX.pageNumbersEnd - start, pages.byteLength - filled);
      readSync(this.#walIndex, pages, filled, length, block * WAL_INDEX.blockBytes + start);
      filled += length;
    }
    return pages;
  }
}
