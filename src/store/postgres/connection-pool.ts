import pg from "pg";
import { type Connector, cancelStatement } from "./connector.ts";

const IDLE_TIMEOUT_MILLISECONDS = 10_000;
const CLOSE_TIMEOUT_MILLISECONDS = 1000;

interface PoolWaiter {
  resolve(): void;
  reject(error: unknown): void;
}

export interface Loan {
  readonly client: pg.Client;
  /** After a failure the connection is closed, which also rolls back its transaction. */
  giveBack(failure?: unknown): void;
}

export interface PoolOptions {
  readonly size: number;
  readonly queryTimeoutMilliseconds: number;
  /**
   * Cancels a statement that times out. Outside a transaction, a pooler allows it no `statement_timeout` of its own.
   */
  readonly cancelsOnTimeout?: boolean;
}

/**
 * A pool of a few connections for one kind of work, so that one kind cannot starve another. The pool of `pg` knows one
 * host, and has one timeout for a busy database and a dead one. Here callers wait as long as the database answers, and
 * all fail as soon as it does not.
 */
export class ConnectionPool {
  readonly #connector: Connector;
  readonly #options: PoolOptions;
  readonly #open = new Set<pg.Client>();
  /** Idle connections, the most recently used last, each with the timer that closes it. */
  #idle: { client: pg.Client; timer: NodeJS.Timeout }[] = [];
  readonly #waiting: PoolWaiter[] = [];
  /** The front of the queue of waiters, in reverse: shifting a long array would cost its length each time. */
  #front: PoolWaiter[] = [];
  #free: number;
  #isClosed = false;

  constructor(connector: Connector, options: PoolOptions) {
    this.#connector = connector;
    this.#options = options;
    this.#free = options.size;
  }

  async borrow(): Promise<Loan> {
    if (this.#isClosed) throw closedError();
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    try {
      const client = this.#takeIdle() ?? (await this.#connect());
      const giveBack = (failure?: unknown): void => {
        this.#takeBack(client, failure);
        this.#passOn(failure);
      };
      return { client, giveBack };
    } catch (error) {
      this.#passOn(error);
      throw error;
    }
  }

  async use<Result>(job: (client: pg.Client) => Promise<Result>): Promise<Result> {
    const { client, giveBack } = await this.borrow();
    let failure: unknown;
    try {
      return await job(client);
    } catch (error) {
      failure = error;
      throw error;
    } finally {
      giveBack(failure);
    }
  }

  /** Closes every connection. Those in use get a second to finish. */
  async close(): Promise<void> {
    this.#isClosed = true;
    this.#failWaiting(closedError());
    for (const { client } of this.#idle) this.#end(client);
    const ends = [...this.#open].map((client) => new Promise((resolve) => client.once("end", resolve)));
    for (const client of this.#open) destroySoon(client);
    await Promise.all(ends);
  }

  #takeIdle(): pg.Client | undefined {
    for (let idle = this.#idle.pop(); idle; idle = this.#idle.pop()) {
      clearTimeout(idle.timer);
      if (this.#connector.isCurrent(idle.client)) return idle.client;
      this.#end(idle.client);
    }
    return undefined;
  }

  async #connect(): Promise<pg.Client> {
    const client = await this.#connector.connect(this.#options.queryTimeoutMilliseconds);
    this.#open.add(client);
    client.on("error", () => this.#end(client)).once("end", () => this.#open.delete(client));
    if (!this.#isClosed) return client;
    this.#end(client);
    throw closedError();
  }

  #takeBack(client: pg.Client, failure: unknown): void {
    if (this.#options.cancelsOnTimeout && isTimeout(failure))
      void cancelStatement(client).then(() => this.#end(client));
    else if (failure !== undefined || this.#isClosed || !this.#open.has(client)) this.#end(client);
    else this.#idle.push({ client, timer: setTimeout(() => this.#end(client), IDLE_TIMEOUT_MILLISECONDS) });
  }

  #end(client: pg.Client): void {
    clearTimeout(this.#idle.find((idle) => idle.client === client)?.timer);
    this.#idle = this.#idle.filter((idle) => idle.client !== client);
    void client.end();
    destroySoon(client);
  }

  #passOn(failure: unknown): void {
    if (failure !== undefined && !isAboutOneStatement(failure)) this.#failWaiting(failure);
    if (this.#front.length === 0) this.#front = this.#waiting.splice(0).reverse();
    const next = this.#front.pop();
    if (next) next.resolve();
    else this.#free++;
  }

  #failWaiting(error: unknown): void {
    for (const waiter of this.#front.splice(0).concat(this.#waiting.splice(0))) waiter.reject(error);
  }
}

/**
 * Whether only one statement failed, and not the database: bad data (22), a broken constraint (23) or a lost race (40).
 */
function isAboutOneStatement(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(22|23|40)/.test(error.code ?? "");
}

/** Whether `pg` gave up waiting for an answer. The error has no code. */
export function isTimeout(error: unknown): boolean {
  return error instanceof Error && error.message === "Query read timeout";
}

/** Destroys the socket unless it closes in time. An unreachable database would otherwise keep the process alive. */
function destroySoon({ connection }: pg.Client): void {
  setTimeout(() => connection.stream.destroy(), CLOSE_TIMEOUT_MILLISECONDS).unref();
}

function closedError(): Error {
  return new Error("The store is closed.");
}
