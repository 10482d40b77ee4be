import type { Append, Ledger } from "../../store/store.ts";

/** Bounds how long one transaction keeps the engine's thread. */
const APPENDS_PER_GROUP = 4000;
/** More would save little on the sync, and their objects would outlive the young generation. */
export const RECORDS_PER_TURN = 6000;
/** A commit's own objects take as much room as this many records. */
export const COMMIT_WEIGHT = 5;
/** A commit of fewer records is small. Turns of small commits and of large ones alternate. */
const SMALL_COMMIT = 1000;

interface Waiting {
  readonly append: Append;
  resolve(won: boolean): void;
  reject(error: unknown): void;
}

interface Turn {
  readonly started: Promise<void>;
  readonly start: () => void;
  records: number;
}

/** Gathers the appends of many streams into one transaction, and so one sync. When idle, it adds no delay. */
export class Committer {
  readonly #ledger: Ledger;
  readonly #waiting: Waiting[] = [];
  readonly #smallTurns: Turn[] = [];
  readonly #largeTurns: Turn[] = [];
  #admit: (() => void) | undefined;
  #lastWasSmall = false;
  #committing = false;
  #scheduled = false;

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /**
   * Resolves in a later turn of the event loop, and what the writers of that turn append is committed straight after.
   * A writer asks again after each commit and goes to the back, so busy boards take turns, and a quiet board waits for
   * one large turn at most, however many boards are flooded.
   */
  turn(records: number): Promise<void> {
    this.#schedule();
    return join(records < SMALL_COMMIT ? this.#smallTurns : this.#largeTurns, records + COMMIT_WEIGHT);
  }

  /**
   * The sweep awaits it before handing a turn's worth of work to many writers. It resolves once for each turn of small
   * commits, so a backlog stays packed. In the writers' queues its objects would outlive the young generation.
   */
  admit(): Promise<void> {
    this.#schedule();
    return new Promise((resolve) => {
      this.#admit = resolve;
    });
  }

  /** False if the parent was not the stream's head. After a throw, the append may or may not have happened. */
  append(append: Append): Promise<boolean> {
    this.#schedule();
    return new Promise((resolve, reject) => this.#waiting.push({ append, resolve, reject }));
  }

  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      const [small, large] = [this.#smallTurns, this.#largeTurns];
      this.#lastWasSmall = small.length > 0 && (large.length === 0 || !this.#lastWasSmall);
      (this.#lastWasSmall ? small : large).shift()?.start();
      if (small.length === 0 || this.#lastWasSmall) {
        this.#admit?.();
        this.#admit = undefined;
      }
      if (small.length + large.length > 0) this.#schedule();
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

/** Adds to the last turn, or to a new one if that is full. */
function join(turns: Turn[], records: number): Promise<void> {
  let turn = turns.at(-1);
  if (!turn || turn.records >= RECORDS_PER_TURN) {
    let start = (): void => {};
    const started = new Promise<void>((resolve) => {
      start = resolve;
    });
    turn = { started, start, records: 0 };
    turns.push(turn);
  }
  turn.records += records;
  return turn.started;
}
