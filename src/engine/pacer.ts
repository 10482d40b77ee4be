import { Refusal } from "../rules/refusal.ts";

const SHORTEST_TURN_MS = 4;
const LONGEST_TURN_MS = 40;

/** Await it between the steps of long work. */
export type Pause = () => Promise<void> | undefined;

/**
 * Shares the engine's thread between writes and long work. Long work gives way every few milliseconds, and takes longer
 * turns when writes are busy, so that it keeps about a third of the thread and does not starve. Pieces of work that
 * pause together share one turn.
 */
export class Pacer {
  readonly #uptime: () => number;
  /** The pieces of work that are waiting for the event loop's next turn. */
  #paused: { count: number } | undefined;

  constructor(uptime: () => number = () => performance.now()) {
    this.#uptime = uptime;
  }

  /** Begins one piece of long work. */
  start(): Pause {
    let turnEndsAt = this.#uptime() + SHORTEST_TURN_MS;
    return () => {
      const leftAt = this.#uptime();
      if (leftAt < turnEndsAt) return undefined;
      this.#paused ??= { count: 0 };
      const paused = this.#paused;
      paused.count++;
      return nextTurn().then(() => {
        if (this.#paused === paused) this.#paused = undefined;
        const backAt = this.#uptime();
        const turnMs = Math.min(Math.max((backAt - leftAt) / 2, SHORTEST_TURN_MS), LONGEST_TURN_MS);
        turnEndsAt = backAt + turnMs / paused.count;
      });
    };
  }
}

/** Resolves once the event loop has taken in whatever is waiting. */
export function nextTurn(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}

export function sleep(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

/** Refuses with `detail` if the work takes longer. The work itself goes on. */
export function within<T>(milliseconds: number, work: Promise<T>, detail: string): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new Refusal("unavailable", detail)), milliseconds);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}

/** Wraps `run` so that runs never overlap. A call resolves with a run that started after it, and concurrent calls share one. */
export function coalesce(run: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let queued: Promise<void> | undefined;
  return () => {
    queued ??= running.then(() => {
      const started = run();
      queued = undefined;
      running = started.catch(() => {});
      return started;
    });
    return queued;
  };
}
