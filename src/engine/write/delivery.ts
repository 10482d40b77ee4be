import type { Outcome } from "../../rules/scores/commands.ts";
import type { Waiter } from "./work.ts";

/** A write's outcomes, or why it has none. */
export type Result = Outcome[] | Error;

/**
 * Waits for one write among a request's many. A chain of promises would take several times the room of the event that
 * it waits for, and the collector copies whatever is waiting.
 */
export class Delivery implements Waiter<Outcome[]> {
  readonly #index: number;
  #settle: ((index: number, result: Result) => void) | undefined;

  constructor(index: number, settle: (index: number, result: Result) => void) {
    this.#index = index;
    this.#settle = settle;
  }

  /** As with a promise, only the first answer counts. */
  resolve(result: Result): void {
    this.#settle?.(this.#index, result);
    this.#settle = undefined;
  }

  reject(error: unknown): void {
    this.resolve(error as Error);
  }
}
