import { setImmediate, setTimeout } from "node:timers/promises";
import type { Database, Session, SqlWork } from "../sql/database.ts";
import { Connection } from "./connection.ts";
import { claimDataFolder, type DataFolder, visitDataFolder } from "./data-folder.ts";
import { FreePages } from "./free-pages.ts";
import { distrustGaps, WalCheckpointer } from "./wal-checkpointer.ts";

const SCRUB_RETRY_MILLISECONDS = 100;
const UPKEEP_EVERY_MILLISECONDS = 500;
/** Going through an old file is in no hurry until a scrub waits for it. */
const CLEANING_PAUSE_MILLISECONDS = 50;

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly #connection: Connection;
  readonly #sessions = new Set<Connection>();
  #folder: DataFolder | undefined;
  /** Only the owner of a folder has one. */
  readonly #checkpointer: WalCheckpointer | undefined;
  readonly #isGuest: boolean;
  readonly #log: (warning: string) => void;
  #lastWarning: string | undefined;
  #closed = false;
  #isUpkeepHeld = false;

  /**
   * With no folder, the database is in memory. A guest opens it beside its owner, and writes to the WAL only: the owner's
   * scrub counts on nobody else moving pages into the database's file.
   */
  constructor(folder: string | undefined, role: "owner" | "guest" = "owner", log = (_warning: string): void => {}) {
    this.#isGuest = role === "guest";
    this.#log = log;
    this.#folder = folder === undefined ? undefined : (this.#isGuest ? visitDataFolder : claimDataFolder)(folder);
    try {
      this.#connection = new Connection(this.#folder?.databaseFile ?? ":memory:");
      if (this.#folder && !this.#isGuest)
        this.#checkpointer = new WalCheckpointer(this.#connection, this.#folder.databaseFile);
    } catch (error) {
      this.#folder?.release();
      throw error;
    }
    if (this.#checkpointer) void this.#keepUp(this.#checkpointer);
  }

  async read<Result>(work: SqlWork<Result>): Promise<Result> {
    return this.#connection.run(work);
  }

  async write<Result>(start: () => SqlWork<Result>): Promise<Result> {
    const [connection, checkpointer] = [this.#connection, this.#checkpointer];
    const result = connection.inTransaction(() => {
      if (this.#isGuest || checkpointer?.missedPages) distrustGaps(connection);
      return connection.run(start());
    });
    if (!checkpointer) return result;
    checkpointer.missedPages = false;
    try {
      checkpointer.checkpointIfDue();
    } catch (error) {
      // The commit stands.
      this.#warn(error);
    }
    return result;
  }

  /** A write never yields the thread. */
  async outlastWrites(): Promise<void> {}

  async session(mode: "read" | "write"): Promise<Session> {
    if (!this.#folder) throw new Error("Only an open store in a data folder can be backed up or restored.");
    const connection = new Connection(this.#folder.databaseFile);
    this.#sessions.add(connection);
    connection.execute(mode === "read" ? "BEGIN" : "BEGIN IMMEDIATE");
    return {
      run: async (work) => connection.run(work),
      commit: async () => void connection.execute("COMMIT"),
      close: async () => {
        this.#sessions.delete(connection);
        connection.close();
      },
    };
  }

  async scrub(): Promise<void> {
    const checkpointer = this.#checkpointer;
    if (!checkpointer || this.#closed) return;
    for (;;) {
      const wasClean = checkpointer.isFileClean;
      const advanced = wasClean ? checkpointer.emptyWal() : checkpointer.cleanSlice();
      if (wasClean && advanced && checkpointer.isFileClean) break;
      // A running backup still needs the old pages.
      await (advanced ? setImmediate() : setTimeout(SCRUB_RETRY_MILLISECONDS));
    }
    // A cached page would bring its gap back with its next write.
    this.#connection.execute("PRAGMA shrink_memory");
  }

  holdUpkeep(isHeld: boolean): void {
    this.#isUpkeepHeld = isHeld;
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    try {
      for (const session of this.#sessions) session.close();
      // Closing copies whatever is left in the WAL, with its gaps.
      if (this.#checkpointer && !this.#checkpointer.emptyWal()) distrustGaps(this.#connection);
    } finally {
      if (this.#checkpointer?.missedPages) this.#attempt(() => distrustGaps(this.#connection));
      this.#connection.close();
      this.#checkpointer?.close();
      this.#folder?.release();
      this.#folder = undefined;
    }
  }

  /** Gives free pages back, and cleans an old file, between other work. Beside a backup it would only grow the WAL. */
  async #keepUp(checkpointer: WalCheckpointer): Promise<void> {
    const freePages = new FreePages(this.#connection);
    const step = (run: () => boolean): boolean =>
      !this.#closed && !this.#isUpkeepHeld && this.#sessions.size === 0 && this.#attempt(run);
    const release = (): boolean => {
      if (checkpointer.missedPages) return false;
      const hasMore = freePages.releaseSome();
      if (hasMore) checkpointer.checkpointIfDue();
      else checkpointer.emptyWal();
      return hasMore;
    };
    for (let pause = UPKEEP_EVERY_MILLISECONDS, lookedAt = 0; !this.#closed; ) {
      await setTimeout(pause, undefined, { ref: false });
      const isCleaning = step(() => !checkpointer.isFileClean && checkpointer.cleanSlice());
      pause = isCleaning ? CLEANING_PAUSE_MILLISECONDS : UPKEEP_EVERY_MILLISECONDS;
      if (isCleaning && performance.now() - lookedAt < UPKEEP_EVERY_MILLISECONDS) continue;
      if (step(() => freePages.areUnused())) while (step(release)) await setImmediate();
      lookedAt = performance.now();
    }
  }

  /** False if it fails. */
  #attempt(run: () => unknown): boolean {
    try {
      return Boolean(run());
    } catch (error) {
      this.#warn(error);
      return false;
    }
  }

  /** A lasting fault is logged once. */
  #warn(error: unknown): void {
    const warning = `upkeep of the database's file failed: ${(error as Error).message}`;
    if (warning !== this.#lastWarning) this.#log(warning);
    this.#lastWarning = warning;
  }
}
