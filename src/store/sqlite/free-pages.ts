/** Gives a database's free pages back to the file system, by moving pages from the end of the file into them. */
import type { Connection } from "./connection.ts";

/** Fewer than this, a megabyte, are left for the next writes. */
const FEWEST_WORTH_MOVING = 128;
/** Writes that took more than this share of the free pages since the last look will soon have taken the rest. */
const REUSED_SHARE = 0.2;
const PAGES_PER_STEP = 32;
const SLICE_MILLISECONDS = 8;

export class FreePages {
  readonly #connection: Connection;
  #lastCount = 0;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  get count(): number {
    return this.#connection.pragma("freelist_count");
  }

  /** Whether many pages have stayed free since the last call. */
  areUnused(): boolean {
    const [before, now] = [this.#lastCount, this.count];
    this.#lastCount = now;
    return Math.min(before, now) >= FEWEST_WORTH_MOVING && now >= before * (1 - REUSED_SHARE);
  }

  /** One short transaction. A step takes longer the more pages are free, so the clock ends it. False once none is left. */
  releaseSome(): boolean {
    const [before, until] = [this.count, performance.now() + SLICE_MILLISECONDS];
    this.#connection.inTransaction(() => {
      do this.#connection.runOnce(`PRAGMA incremental_vacuum(${PAGES_PER_STEP})`);
      while (this.count > 0 && performance.now() < until);
    });
    this.#lastCount = this.count;
    return this.#lastCount > 0 && this.#lastCount < before;
  }
}
