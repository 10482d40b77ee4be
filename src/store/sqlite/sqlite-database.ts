import { setTimeout } from "node:timers/promises";
import type { Database, Session, Work } from "../database.ts";
import { Connection } from "./connection.ts";
import { claimDataFolder, type DataFolder } from "./data-folder.ts";

const SCRUB_RETRY_MILLISECONDS = 100;

export class SqliteDatabase implements Database {
  readonly dialect = "sqlite";
  readonly #connection: Connection;
  readonly #sessions = new Set<Connection>();
  #folder: DataFolder | undefined;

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

  /** A running backup still needs the old pages, so this waits for it. */
  async scrub(): Promise<void> {
    while (!this.#connection.emptyWal()) await setTimeout(SCRUB_RETRY_MILLISECONDS);
  }

  async close(): Promise<void> {
    for (const connection of [...this.#sessions, this.#connection]) connection.close();
    this.#folder?.release();
    this.#folder = undefined;
  }
}
