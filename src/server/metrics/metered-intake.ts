import type { Write, WriteOptions } from "../../engine/gateway.ts";
import type { Intake } from "../../http/writes.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { Tally } from "./tally.ts";

type Results = (Outcome[] | Error)[];

/** Counts and times events on their way to the engine. A write is answered once this node's reads show it. */
export class MeteredIntake implements Intake {
  readonly #gateway: Intake;
  readonly #tally: Tally;
  /** Oldest first. One that has been answered stays until all before it have. */
  readonly #sent: { readonly at: number; answered: boolean }[] = [];

  constructor(gateway: Intake, tally: Tally) {
    this.#gateway = gateway;
    this.#tally = tally;
  }

  countRejected(events: number): void {
    this.#tally.countEvents("rejected", events);
  }

  submit(writes: readonly Write[], options: WriteOptions): Promise<Results> {
    if (options.dryRun) return this.#gateway.submit(writes, options);
    const sizes = writes.map((write) => write.events.length);
    return this.#meter(performance.now(), this.#gateway.submit(writes, options), sizes);
  }

  /** It is given no events, so that waiting for the commit does not keep them alive. */
  async #meter(startedAt: number, written: Promise<Results>, sizes: readonly number[]): Promise<Results> {
    const sent = { at: Date.now(), answered: false };
    if (this.#sent.push(sent) === 1) this.#tally.oldestWriteAt = sent.at;
    try {
      const results = await written;
      const seconds = (performance.now() - startedAt) / 1000;
      for (const [i, result] of results.entries()) {
        if (result instanceof Error) this.countRejected(sizes[i]);
        else this.#count(result, seconds);
      }
      return results;
    } finally {
      sent.answered = true;
      while (this.#sent[0]?.answered) this.#sent.shift();
      this.#tally.oldestWriteAt = this.#sent[0]?.at ?? 0;
    }
  }

  #count(outcomes: readonly Outcome[], seconds: number): void {
    let applied = 0;
    for (const { status } of outcomes) {
      if (status === "applied") applied++;
      else this.#tally.countEvents(status, 1);
    }
    this.#tally.countEvents("applied", applied);
    this.#tally.countVisible(seconds, applied);
  }
}
