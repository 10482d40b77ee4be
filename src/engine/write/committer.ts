import type { Append, Ledger } from "../../store/store.ts";

/** Bounds how long one transaction keeps the engine's thread. */
const APPENDS_PER_GROUP = 4000;
/** With more, their drafts would leave the cache and the young generation before they were applied. */
const WRITERS_PER_TURN = 1000;

interface Waiting {
  readonly append: Append;
  resolve(won: boolean): void;
  reject(error: unknown): void;
}

interface Turn {
  readonly started: Promise<void>;
  readonly start: () => void;
  partitionWriters: number;
}

/** Gathers the appends of many streams into one transaction, and so one sync. When idle, it adds no delay. */
export class Committer {
  readonly #ledger: Ledger;
  readonly #waiting: Waiting[] = [];
  readonly #turns: Turn[] = [];
  #committing = false;
  #scheduled = false;
  #last: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Resolves in a later turn of the event loop. What the lanes of that turn append is committed straight after. */
  turn(): Promise<void> {
    let turn = this.#turns.at(-1);
    if (!turn || turn.partitionWriters === WRITERS_PER_TURN) {
      let start = (): void => {};
      const started = new Promise<void>((resolve) => {
        start = resolve;
      });
      turn = { started, start, partitionWriters: 0 };
      this.#turns.push(turn);
    }
    turn.partitionWriters++;
    this.#schedule();
    return turn.started;
  }

  /** False if the parent was not the stream's head. After a throw, the append may or may not have happened. */
  append(append: Append): Promise<boolean> {
    this.#schedule();
    const appended = new Promise<boolean>((resolve, reject) => this.#waiting.push({ append, resolve, reject }));
    this.#last = appended;
    return appended;
  }

  /** Resolves once the lanes that wait have had their turn, and every append that was asked for by then has ended. */
  async flush(): Promise<void> {
    await this.#turns.at(-1)?.started;
    await Promise.allSettled([this.#last]);
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#turns.shift()?.start();
      if (this.#turns.length > 0) this.#schedule();
    });
    setImmediate(() => this.#commit());
  }

  async #commit(): Promise<void> {
    if (this.#committing || this.#waiting.length === 0) return;
    this.#committing = true;
    const group = this.#waiting.splice(0, APPENDS_PER_GROUP);
    try {
      const won = await this.#ledger.append(group.map((waiting) => waiting.append));
      for (const [i, waiting] of group.entries()) waiting.resolve(won[i]);
    } catch (error) {
      for (const waiting of group) waiting.reject(error);
    }
    this.#committing = false;
    if (this.#waiting.length > 0) this.#schedule();
  }
}
