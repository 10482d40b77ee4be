/**
 * Lets in only as many events in each turn of the event loop as a commit takes. The rest wait while they are still
 * packed: as objects, a long queue would outlive the young generation, and be copied twice and marked.
 */
import { RECORDS_PER_COMMIT } from "./partition-writer.ts";

/** A commit's own objects take as much room as this many events. */
const COMMIT_WEIGHT = 5;
/** With this many events, a commit costs little more than they do. */
const THIN_EVENTS = 50;
const FEW_BOARDS = 32_000;

interface Waiting {
  readonly events: number;
  readonly weight: number;
  resolve(): void;
}

export class Admission {
  readonly #committed: () => Promise<void>;
  readonly #waiting: Waiting[] = [];
  #events = 0;
  /** What this turn has let in. */
  #weight = 0;

  /** A turn lasts until `committed` says that the commits under way have ended. */
  constructor(committed: () => Promise<void>) {
    this.#committed = committed;
  }

  /** How many events are waiting. */
  get events(): number {
    return this.#events;
  }

  /**
   * First come, first served, and undefined means now. A request weighs all that it keeps in memory. But those that are
   * spread thinly should meet in the lanes and share their commits, so they weigh what they have for one board, unless
   * there are so many more boards in use than events waiting that they would seldom meet.
   */
  wait(events: number, boards: number, boardsInUse: number): Promise<void> | undefined {
    const meets = events < boards * THIN_EVENTS && boardsInUse <= Math.max(2 * this.#events, FEW_BOARDS);
    const weight = 1 + (meets ? events / boards : events + boards * COMMIT_WEIGHT);
    if (this.#waiting.length === 0 && this.#takes(weight)) return undefined;
    this.#events += events;
    return new Promise((resolve) => this.#waiting.push({ events, weight, resolve }));
  }

  #takes(weight: number): boolean {
    if (this.#weight >= RECORDS_PER_COMMIT) return false;
    if (this.#weight === 0) setImmediate(() => this.#committed().then(() => this.#startTurn()));
    this.#weight += weight;
    return true;
  }

  #startTurn(): void {
    this.#weight = 0;
    while (this.#waiting.length > 0 && this.#takes(this.#waiting[0].weight)) {
      const { events, resolve } = this.#waiting.shift() as Waiting;
      this.#events -= events;
      resolve();
    }
  }
}
