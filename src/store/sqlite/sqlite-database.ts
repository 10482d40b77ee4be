import { closeSync, openSync } from "node:fs";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Database, Session, Work } from "../database.ts";
import { Connection } from "./connection.ts";
import { claimDataFolder, type DataFolder } from "./data-folder.ts";
import { zeroPageGaps } from "./page-gaps.ts";

const SCRUB_RETRY_MILLISECONDS = 100;

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly #connection: Connection;
  readonly #sessions = new Set<Connection>();
  #folder: DataFolder | undefined;
  /** Stays open once opened, since closing it would drop SQLite's locks on the same file. */
  #file: number | undefined;
  #closed = false;

  /** With no folder, the database is in memory. */
  constructor(folder: string | undefined) {
    this.#folder = folder === undefined ? undefined : claimDataFolder(folder);
    try {
      this.#connection = new Connection(this.#folder?.databaseFile ?? ":memory:");
    } catch (error) {
      this.#folder?.release();
      throw error;
    }
  }

  async read<Result>(work: Work<Result>): Promise<Result> {
    return this.#connection.run(work);
  }

  async write<Result>(start: () => Work<Result>): Promise<Result> {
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
      // A running backup still needs the old pages.
      while (!this.#connection.emptyWal()) await setTimeout(SCRUB_RETRY_MILLISECONDS);
      page = zeroPageGaps(this.#file, page);
      // A cached page would bring its gap back with its next write.
      this.#connection.execute("PRAGMA shrink_memory");
    }
  }

  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    try {
      for (const session of this.#sessions) session.close();
      this.#connection.emptyWal();
    } finally {
      this.#connection.close();
      if (this.#file !== undefined) closeSync(this.#file);
      this.#folder?.release();
      this.#folder = undefined;
    }
  }
}
