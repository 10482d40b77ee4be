import type { Append, Ledger } from "../store/store.ts";
import { nextTurn } from "./pacer.ts";

/** Bounds how long one transaction keeps the engine's thread. */
const APPENDS_A_GROUP = 4000;

interface Waiting {
  readonly append: Append;
  resolve(won: boolean): void;
  reject(error: unknown): void;
}

/** Gathers the appends of many streams into one transaction, and so one sync. When idle, it adds no delay. */
export class Committer {
  readonly #ledger: Ledger;
  readonly #waiting: Waiting[] = [];
  #committing = false;
  #turn: Promise<void> | undefined;
  #last: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Resolves once the event loop has taken in whatever is waiting. What is appended then is committed straight after. */
  turn(): Promise<void> {
    if (this.#turn) return this.#turn;
    this.#turn = nextTurn().then(() => {
      this.#turn = undefined;
    });
    setImmediate(() => this.#commit());
    return this.#turn;
  }

  /** False if the parent was not the stream's head. After a throw, the append may or may not have happened. */
  append(append: Append): Promise<boolean> {
    void this.turn();
    const appended = new Promise<boolean>((resolve, reject) => this.#waiting.push({ append, resolve, reject }));
    this.#last = appended;
    return appended;
  }

  /** Resolves once every append that was asked for so far has ended. */
  async flush(): Promise<void> {
    await Promise.allSettled([this.#last]);
  }

  async #commit(): Promise<void> {
    if (this.#committing || this.#waiting.length === 0) return;
    this.#committing = true;
    const group = this.#waiting.splice(0, APPENDS_A_GROUP);
    try {
      const won = await this.#ledger.append(group.map((waiting) => waiting.append));
      for (const [i, waiting] of group.entries()) waiting.resolve(won[i]);
    } catch (error) {
      for (const waiting of group) waiting.reject(error);
    }
    this.#committing = false;
    if (this.#waiting.length > 0) void this.turn();
  }
}
