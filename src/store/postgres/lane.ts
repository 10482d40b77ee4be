import pg from "pg";

const CONNECT_TIMEOUT_MILLISECONDS = 3000;
const CLOSE_TIMEOUT_MILLISECONDS = 1000;

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

export interface Loan {
  readonly client: pg.PoolClient;
  /** After a failure the connection is closed, which also rolls back its transaction. */
  giveBack(failure?: unknown): void;
}

/**
 * A few connections for one kind of work, so that one kind cannot starve another. The queue is ours, since the pool's
 * has one timeout for a busy database and a dead one. Here callers wait as long as the database answers, and all fail
 * as soon as it does not.
 */
export class Lane {
  readonly #pool: pg.Pool;
  readonly #clients = new Set<pg.Client>();
  readonly #waiting: Waiter[] = [];
  /** Waiters who are next, in reverse: shifting a long array would cost its length each time. */
  #front: Waiter[] = [];
  #free: number;

  constructor(url: string, size: number, queryTimeoutMilliseconds: number) {
    this.#free = size;
    this.#pool = new pg.Pool({
      connectionString: url,
      fallback_application_name: "rankledger",
      max: size,
      keepAlive: true,
      connectionTimeoutMillis: CONNECT_TIMEOUT_MILLISECONDS,
      query_timeout: queryTimeoutMilliseconds,
    });
    // The pool drops a broken connection, and whoever was using it hears through their query.
    this.#pool.on("error", () => {});
    this.#pool.on("connect", (client) => {
      this.#clients.add(client);
      client.on("error", () => {}).once("end", () => this.#clients.delete(client));
    });
  }

  async borrow(): Promise<Loan> {
    if (this.#free > 0) this.#free--;
    else await new Promise<void>((resolve, reject) => this.#waiting.push({ resolve, reject }));
    try {
      const client = await this.#pool.connect();
      const giveBack = (failure?: unknown): void => {
        client.release(failure !== undefined);
        this.#passOn(failure);
      };
      return { client, giveBack };
    } catch (error) {
      this.#passOn(error);
      throw error;
    }
  }

  async use<Result>(job: (client: pg.PoolClient) => Promise<Result>): Promise<Result> {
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

  /** A database that is cut off never answers a goodbye, and its sockets would keep the process alive. */
  async close(): Promise<void> {
    if (this.#pool.ending) return;
    this.#failWaiting(new Error("The store is closed."));
    await new Promise<void>((resolve) => {
      const timer = setTimeout(() => {
        for (const client of this.#clients) client.connection.stream.destroy();
        resolve();
      }, CLOSE_TIMEOUT_MILLISECONDS);
      this.#pool.end(() => {
        timer.unref();
        resolve();
      });
    });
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

/** These classes of SQLSTATE are bad data, a broken constraint and a lost race. */
function isAboutOneStatement(error: unknown): boolean {
  return error instanceof pg.DatabaseError && /^(22|23|40)/.test(error.code ?? "");
}
