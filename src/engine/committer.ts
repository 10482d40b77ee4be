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
  #running = false;
  #last: Promise<unknown> = Promise.resolve();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** False if the parent was not the stream's head. After a throw, the append may or may not have happened. */
  append(append: Append): Promise<boolean> {
    if (!this.#running) void this.#run();
    const appended = new Promise<boolean>((resolve, reject) => this.#waiting.push({ append, resolve, reject }));
    this.#last = appended;
    return appended;
  }

  /** Resolves once every append that was asked for so far has ended. */
  async flush(): Promise<void> {
    await Promise.allSettled([this.#last]);
  }

  async #run(): Promise<void> {
    this.#running = true;
    for (await nextTurn(); this.#waiting.length > 0; await nextTurn()) {
      const group = this.#waiting.splice(0, APPENDS_A_GROUP);
      try {
        const won = await this.#ledger.append(group.map((waiting) => waiting.append));
        for (const [i, waiting] of group.entries()) waiting.resolve(won[i]);
      } catch (error) {
        for (const waiting of group) waiting.reject(error);
      }
    }
    this.#running = false;
  }
}
