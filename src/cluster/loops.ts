import { setTimeout } from "node:timers/promises";
import type { Log } from "../engine/log.ts";

/** Work that must go on at its own pace through an outage, which it logs once, not at every attempt. */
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

  /** No more runs start. */
  stop(): void {
    this.#stop.abort();
  }
}
