import type { Database, Session, Work } from "../database.ts";
import { Lane } from "./lane.ts";
import { runSteps } from "./steps.ts";
import { commit, DURABLE, outlastWrites, transact } from "./transaction.ts";

const QUERY_TIMEOUT_MILLISECONDS = 5000;
const SESSION_QUERY_TIMEOUT_MILLISECONDS = 60_000;

/** Keeps no state in a connection between transactions, so PgBouncer's transaction mode can stand in front. */
export class PostgresDatabase implements Database {
  readonly dialect = "postgres";
  readonly #lanes: Readonly<Record<"reads" | "writes" | "urgentReads" | "urgentWrites" | "sessions", Lane>>;
  readonly #readOnly: boolean;

  constructor(url: string, readOnly: boolean) {
    this.#readOnly = readOnly;
    this.#lanes = {
      reads: new Lane(url, 6, QUERY_TIMEOUT_MILLISECONDS),
      writes: new Lane(url, 4, QUERY_TIMEOUT_MILLISECONDS),
      urgentReads: new Lane(url, 1, QUERY_TIMEOUT_MILLISECONDS),
      urgentWrites: new Lane(url, 1, QUERY_TIMEOUT_MILLISECONDS),
      sessions: new Lane(url, 2, SESSION_QUERY_TIMEOUT_MILLISECONDS),
    };
  }

  read<Result>(work: Work<Result>): Promise<Result> {
    return this.#lanes.reads.use((client) => runSteps(client, work));
  }

  /** Never queues behind ordinary reads. */
  readUrgently<Result>(work: Work<Result>): Promise<Result> {
    return this.#lanes.urgentReads.use((client) => runSteps(client, work));
  }

  async write<Result>(start: () => Work<Result>): Promise<Result> {
    if (this.#readOnly) throw new Error("A reader never writes to the database: start a writer on it first.");
    return this.#lanes.writes.use((client) => transact(client, start));
  }

  /** Never queues behind other writes. */
  writeUrgently<Result>(start: () => Work<Result>): Promise<Result> {
    return this.#lanes.urgentWrites.use((client) => transact(client, start));
  }

  outlastWrites(): Promise<void> {
    return this.#lanes.reads.use(outlastWrites);
  }

  async session(mode: "read" | "write"): Promise<Session> {
    const { client, giveBack } = await this.#lanes.sessions.borrow();
    const close = (): Promise<void> => client.query("ROLLBACK").then(() => giveBack(), giveBack);
    try {
      await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ ${mode === "read" ? "READ ONLY" : ""};
        SET LOCAL idle_in_transaction_session_timeout = 0; ${DURABLE}`);
    } catch (error) {
      giveBack(error);
      throw error;
    }
    return { run: (work) => runSteps(client, work), commit: () => commit(client), close };
  }

  /** No client can reach PostgreSQL's dead rows, WAL or archives. They go as it vacuums and reuses them. */
  async scrub(): Promise<void> {}

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#lanes).map((lane) => lane.close()));
  }
}
