/** The two ways to apply load: as fast as answers come, and on a timetable. */
import { setTimeout } from "node:timers/promises";
import { Connection } from "./connection.ts";

/** One kind of request to one server. */
export interface Load {
  readonly port: number;
  readonly connections: number;
  /** Operations in a request: events in a batch, or players in a lookup. */
  readonly size: number;
  /** Only a sampled answer is parsed and checked. */
  send(connection: Connection, sampled: boolean): Promise<void>;
}

export interface Tally {
  readonly operations: number;
  readonly seconds: number;
  readonly latenciesMs: number[];
}

const SAMPLE_EVERY_MS = 200;
const WARM_UP_SECONDS = 1;

/** Each connection sends its next request when its last is answered, for as long as `more` says. */
export async function flatOut(load: Load, more: () => boolean): Promise<Tally> {
  const run = new Run(load);
  await run.onEachConnection(async (connection) => {
    while (!run.failed && more()) await run.send(connection, performance.now());
  });
  return run.tally();
}

/**
 * Sends operations at a fixed rate until `finished` settles. A request is timed from when it was due, so a stall counts
 * against every request that it held up, and one that was never sent counts for as long as it had waited.
 */
export async function atRate(load: Load, operationsPerSecond: number, finished: Promise<unknown>): Promise<Tally> {
  const run = new Run(load);
  const intervalMs = (1000 * load.size) / operationsPerSecond;
  let nextDueAt = performance.now();
  let endedAt = Infinity;
  const end = (): void => {
    endedAt = performance.now();
  };
  finished.then(end, end);
  await run.onEachConnection(async (connection) => {
    while (!run.failed && endedAt === Infinity) {
      const dueAt = nextDueAt;
      nextDueAt += intervalMs;
      // Timers count whole milliseconds, and can fire before the exact moment.
      while (performance.now() < Math.min(dueAt, endedAt))
        await setTimeout(Math.min(50, dueAt - performance.now()) + 1);
      if (dueAt < endedAt) await run.send(connection, dueAt);
    }
  });
  await finished;
  const tally = run.tally();
  for (; nextDueAt < endedAt; nextDueAt += intervalMs) tally.latenciesMs.push(endedAt - nextDueAt);
  return tally;
}

export async function warmUp(load: Load): Promise<void> {
  await flatOut(load, forSeconds(WARM_UP_SECONDS));
}

export function forSeconds(seconds: number): () => boolean {
  const endsAt = performance.now() + seconds * 1000;
  return () => performance.now() < endsAt;
}

export function times(count: number): () => boolean {
  let left = count;
  return () => left-- > 0;
}

class Run {
  readonly #load: Load;
  readonly #startedAt = performance.now();
  readonly #latenciesMs: number[] = [];
  #sampledAt = -Infinity;
  #failure: unknown;

  constructor(load: Load) {
    this.#load = load;
  }

  get failed(): boolean {
    return this.#failure !== undefined;
  }

  async onEachConnection(work: (connection: Connection) => Promise<void>): Promise<void> {
    const working = Array.from({ length: this.#load.connections }, async () => {
      const connection = new Connection(this.#load.port);
      await work(connection).catch((error) => {
        this.#failure ??= error;
      });
      connection.close();
    });
    await Promise.all(working);
    if (this.failed) throw this.#failure;
  }

  async send(connection: Connection, dueAt: number): Promise<void> {
    const sampled = dueAt - this.#sampledAt > SAMPLE_EVERY_MS;
    if (sampled) this.#sampledAt = dueAt;
    await this.#load.send(connection, sampled);
    this.#latenciesMs.push(performance.now() - dueAt);
  }

  tally(): Tally {
    const seconds = (performance.now() - this.#startedAt) / 1000;
    return { operations: this.#latenciesMs.length * this.#load.size, seconds, latenciesMs: this.#latenciesMs };
  }
}

/** For load on a board that is moving, whose answers have no one state to be checked against. */
export function unsampled(load: Load): Load {
  return { ...load, send: (connection) => load.send(connection, false) };
}
