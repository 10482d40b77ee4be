import { setTimeout } from "node:timers/promises";
import type { Log } from "../engine/log.ts";

/** Runs periodic tasks that keep going through an outage. An outage is logged once, not at every attempt. */
export class Loops {
  readonly #log: Log;
  readonly #stop = new AbortController();

  constructor(log: Log) {
    this.#log = log;
  }

  async repeat(name: string, everyMs: number, run: () => Promise<void>): Promise<void> {
    const { signal } = this.#stop;
    let failing = false;
    while (!signal.aborted) {
      try {
        await run();
        if (failing) this.#log.info({}, `${name} works again`);
        failing = false;
      } catch (error) {
        if (!failing && !signal.aborted) this.#log.warn({}, `${name} failed: ${(error as Error).message}`);
        failing = true;
      }
      await setTimeout(everyMs, undefined, { signal }).catch(() => {});
    }
  }

  /** Starts no more runs. A run that is under way finishes. */
  stop(): void {
    this.#stop.abort();
  }
}
