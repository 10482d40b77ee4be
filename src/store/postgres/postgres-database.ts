import type { Database, Session, SqlWork } from "../sql/database.ts";
import { ConnectionPool, isTimeout } from "./connection-pool.ts";
import { Connector } from "./connector.ts";
import { runSteps } from "./steps.ts";
import { commit, DURABLE, outlastWrites, refuseWhileCommitsHang, transact } from "./transaction.ts";

const QUERY_TIMEOUT_MILLISECONDS = 5000;
const SESSION_QUERY_TIMEOUT_MILLISECONDS = 60_000;

/** Keeps no state in a connection between transactions, so PgBouncer's transaction mode can stand in front. */
export class PostgresDatabase implements Database {
  readonly dialect = "postgres";
  readonly #pools: Readonly<Record<"reads" | "writes" | "urgentReads" | "urgentWrites" | "sessions", ConnectionPool>>;
  readonly readOnly: boolean;
  /** A write has timed out, and its commit may still be waiting for a synchronous standby. */
  #commitMayHang = false;

  constructor(url: string, readOnly: boolean) {
    this.readOnly = readOnly;
    const connector = new Connector(url, readOnly);
    const queryTimeoutMilliseconds = QUERY_TIMEOUT_MILLISECONDS;
    this.#pools = {
      reads: new ConnectionPool(connector, { size: 6, queryTimeoutMilliseconds, cancelsOnTimeout: true }),
      writes: new ConnectionPool(connector, { size: 4, queryTimeoutMilliseconds }),
      urgentReads: new ConnectionPool(connector, { size: 1, queryTimeoutMilliseconds, cancelsOnTimeout: true }),
      urgentWrites: new ConnectionPool(connector, { size: 1, queryTimeoutMilliseconds }),
      sessions: new ConnectionPool(connector, {
        size: 2,
        queryTimeoutMilliseconds: SESSION_QUERY_TIMEOUT_MILLISECONDS,
      }),
    };
  }

  read<Result>(work: SqlWork<Result>): Promise<Result> {
    return this.#pools.reads.use((client) => runSteps(client, work));
  }

  /** Reads on a connection of its own, so it never queues behind ordinary reads. */
  readUrgently<Result>(work: SqlWork<Result>): Promise<Result> {
    return this.#pools.urgentReads.use((client) => runSteps(client, work));
  }

  async write<Result>(start: () => SqlWork<Result>): Promise<Result> {
    if (this.readOnly) throw new Error("A reader never writes to the database: start a writer on it first.");
    return this.#transact(this.#pools.writes, start);
  }

  /** Writes on a connection of its own, so it never queues behind ordinary writes. */
  writeUrgently<Result>(start: () => SqlWork<Result>): Promise<Result> {
    return this.#transact(this.#pools.urgentWrites, start);
  }

  outlastWrites(): Promise<void> {
    return this.#pools.reads.use(outlastWrites);
  }

  async session(mode: "read" | "write"): Promise<Session> {
    const { client, giveBack } = await this.#pools.sessions.borrow();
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

  /**
   * Does nothing: no client can reach PostgreSQL's dead rows, WAL or archives. They go as it vacuums and reuses them.
   */
  async scrub(): Promise<void> {}

  async close(): Promise<void> {
    await Promise.all(Object.values(this.#pools).map((pool) => pool.close()));
  }

  #transact<Result>(pool: ConnectionPool, start: () => SqlWork<Result>): Promise<Result> {
    return pool.use(async (client) => {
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
