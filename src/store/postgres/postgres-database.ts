import type { Database, Session, Work } from "../sql/database.ts";
import { isTimeout, Lane } from "./connection-pool.ts";
import { Connector } from "./connector.ts";
import { runSteps } from "./steps.ts";
import { commit, DURABLE, outlastWrites, refuseWhileCommitsHang, transact } from "./transaction.ts";

const QUERY_TIMEOUT_MILLISECONDS = 5000;
const SESSION_QUERY_TIMEOUT_MILLISECONDS = 60_000;

/** Keeps no state in a connection between transactions, so PgBouncer's transaction mode can stand in front. */
export class PostgresDatabase implements Database {
  readonly dialect = "postgres";
  readonly #lanes: Readonly<Record<"reads" | "writes" | "urgentReads" | "urgentWrites" | "sessions", Lane>>;
  readonly #readOnly: boolean;
  /** A write has timed out, and its commit may still be waiting for a synchronous standby. */
  #commitMayHang = false;

  constructor(url: string, readOnly: boolean) {
    this.#readOnly = readOnly;
    const connector = new Connector(url, readOnly);
    const queryTimeoutMilliseconds = QUERY_TIMEOUT_MILLISECONDS;
    this.#lanes = {
      reads: new Lane(connector, { size: 6, queryTimeoutMilliseconds, cancelsOnTimeout: true }),
      writes: new Lane(connector, { size: 4, queryTimeoutMilliseconds }),
      urgentReads: new Lane(connector, { size: 1, queryTimeoutMilliseconds, cancelsOnTimeout: true }),
      urgentWrites: new Lane(connector, { size: 1, queryTimeoutMilliseconds }),
      sessions: new Lane(connector, { size: 2, queryTimeoutMilliseconds: SESSION_QUERY_TIMEOUT_MILLISECONDS }),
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
    return this.#transact(this.#lanes.writes, start);
  }

  /** Never queues behind other writes. */
  writeUrgently<Result>(start: () => Work<Result>): Promise<Result> {
    return this.#transact(this.#lanes.urgentWrites, start);
  }

  outlastWrites(): Promise<void> {
    return this.#lanes.reads.use(outlastWrites);
  }

  async session(mode: "read" | "write"): Promise<Session> {
    const { client, giveBack } = await this.#lanes.sessions.borrow();
    const close = (): Promise<void> => client.query("ROLLBACK").then(() => giveBack(), giveBack);
    try {
      await client.query(`BEGIN ISOLATION LEVEL REPEATABLE READ ${mode === "read" ? "READ ONLY" : ""};
        SET LOCAL statement_timeout = ${SESSION_QUERY_TIMEOUT_MILLISECONDS};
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

  #transact<Result>(lane: Lane, start: () => Work<Result>): Promise<Result> {
    return lane.use(async (client) => {
      if (this.#commitMayHang) {
        await refuseWhileCommitsHang(client);
        this.#commitMayHang = false;
      }
      return transact(client, start).catch((error) => {
        this.#commitMayHang ||= isTimeout(error);
        throw error;
      });
    });
  }
}
