import { closeSync, openSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Database, Session, SqlWork } from "../sql/database.ts";
import { Connection } from "./connection.ts";
import { claimDataFolder, type DataFolder, visitDataFolder } from "./data-folder.ts";
import { zeroPageGaps } from "./page-gaps.ts";

const SCRUB_RETRY_MILLISECONDS = 100;

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly #connection: Connection;
  readonly #sessions = new Set<Connection>();
  #folder: DataFolder | undefined;
  /** Stays open once opened, since closing it would drop SQLite's locks on the same file. */
  #file: number | undefined;
  readonly #isGuest: boolean;
  #closed = false;

  /**
   * With no folder, the database is in memory. A guest opens it beside its owner, and writes to the WAL only: the owner's
   * scrub counts on nobody else moving pages into the database's file.
   */
  constructor(folder: string | undefined, role: "owner" | "guest" = "owner") {
    this.#isGuest = role === "guest";
    this.#folder = folder === undefined ? undefined : (this.#isGuest ? visitDataFolder : claimDataFolder)(folder);
    try {
      this.#connection = new Connection(this.#folder?.databaseFile ?? ":memory:");
      if (this.#isGuest) this.#connection.execute("PRAGMA wal_autocheckpoint = 0");
    } catch (error) {
      this.#folder?.release();
      throw error;
    }
  }

  async read<Result>(work: SqlWork<Result>): Promise<Result> {
    return this.#connection.run(work);
  }

  async write<Result>(start: () => SqlWork<Result>): Promise<Result> {
    return this.#connection.transact(start());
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
    if (!this.#folder) return;
    this.#file ??= openSync(this.#folder.databaseFile, "r+");
    for (let page: number | undefined = 1; page !== undefined; await setImmediate()) {
      const dataVersion = this.#dataVersion();
      // A running backup still needs the old pages.
      while (!this.#connection.emptyWal()) await setTimeout(SCRUB_RETRY_MILLISECONDS);
      const next: number | undefined = zeroPageGaps(this.#file, page);
      // A guest that wrote meanwhile may have copied a page, with its gap, into the WAL.
      if (this.#dataVersion() === dataVersion) page = next;
      // A cached page would bring its gap back with its next write.
      this.#connection.execute("PRAGMA shrink_memory");
    }
  }

  /** A number that changes when another connection commits. */
  #dataVersion(): unknown {
    return this.#connection.execute("PRAGMA data_version")[0][0];
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    try {
      for (const session of this.#sessions) session.close();
      if (!this.#isGuest) this.#connection.emptyWal();
    } finally {
      this.#connection.close();
      if (this.#file !== undefined) closeSync(this.#file);
      this.#folder?.release();
      this.#folder = undefined;
    }
  }
}
