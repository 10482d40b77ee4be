import type { Result as Outcome } from "../../client/index.ts";
import { counted } from "../counted.ts";
import type { ResultBlock } from "../results.ts";
import { Faults } from "./faults.ts";
import type { Reporter } from "./reporter.ts";
import type { Sender } from "./sender.ts";

export interface ImportSource {
  readonly blocks: AsyncIterable<ResultBlock>;
  /** How much has been read, from 0 to 1, if that is known. */
  readonly share: () => number | undefined;
}

/** Moves a source into a season, and keeps count. The counts stay true if it stops part of the way. */
export class Import {
  /** Rows by what became of them. */
  readonly counts: Partial<Record<Outcome["status"] | "no_result", number>> = {};
  /** Whether a score was rejected for having more decimals than the board. */
  hasExtraDecimals = false;
  readonly #source: ImportSource;
  readonly #sender: Sender;
  readonly #reporter: Reporter;
  readonly #pending: Promise<() => void>[] = [];
  readonly #startedAt = performance.now();
  readonly #faults = new Faults();
  #unit = "line";
  #rows = 0;
  #hasLookalikes = false;

  constructor(source: ImportSource, sender: Sender, reporter: Reporter) {
    this.#source = source;
    this.#sender = sender;
    this.#reporter = reporter;
  }

  get rows(): number {
    return this.#rows;
  }

  /** Whether a row was taken for a duplicate by its content, having no event id. */
  get hasLookalikes(): boolean {
    return this.#hasLookalikes;
  }

  get seconds(): number {
    return (performance.now() - this.#startedAt) / 1000;
  }

  async run(): Promise<void> {
    const { tell, clearProgress } = this.#reporter;
    try {
      for await (const block of this.#source.blocks) {
        await this.#waitForBatches(this.#sender.inFlight(block.results) - 1);
        this.#pending.push(this.#start(block));
      }
    } finally {
      await this.#waitForBatches(0).finally(() => {
        clearProgress();
        for (const message of this.#faults.messages(this.#unit, this.#rows - (this.counts.no_result ?? 0)))
          tell(message);
      });
    }
    await this.#sender.finish?.(tell);
  }

  /**
   * Sends a batch, and resolves with a function that reports its outcome, so that batches are reported in the file's
   * order.
   */
  async #start(block: ResultBlock): Promise<() => void> {
    try {
      const outcomes = block.results.length === 0 ? [] : await this.#sender.send(block.results);
      return () => this.#report(block, outcomes);
    } catch (error) {
      return () => {
        throw error;
      };
    }
  }

  async #waitForBatches(count: number): Promise<void> {
    while (this.#pending.length > count) (await this.#pending.shift())?.();
  }

  #report({ unit, results, faults, withoutResult = 0 }: ResultBlock, outcomes: readonly Outcome[]): void {
    this.#unit = unit;
    for (const fault of faults) this.#faults.add(fault);
    for (const [i, outcome] of outcomes.entries()) {
      if (outcome.status === "rejected") {
        this.#faults.add({ place: results[i].place, message: outcome.detail });
        this.hasExtraDecimals ||= outcome.detail.includes("more decimals");
      } else this.counts[outcome.status] = (this.counts[outcome.status] ?? 0) + 1;
      if (outcome.status === "duplicate") this.#hasLookalikes ||= results[i].eventId === undefined;
    }
    if (withoutResult > 0) this.counts.no_result = (this.counts.no_result ?? 0) + withoutResult;
    if (this.#faults.count > 0) this.counts.rejected = this.#faults.count;
    this.#rows += results.length + faults.length + withoutResult;
    const rate = counted(Math.round(this.#rows / this.seconds), "row");
    this.#reporter.showProgress(`${counted(this.#rows, "row")}, ${rate} a second`, this.#source.share());
  }
}
