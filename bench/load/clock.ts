import { setTimeout } from "node:timers/promises";

const POLL_MS = 10;
const PATIENCE_SECONDS = 600;

export async function secondsFor(work: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await work();
  return (performance.now() - startedAt) / 1000;
}

/** Polls less often as the wait grows, which keeps both the error and the load of polling near one per cent. */
export async function until(what: string, holds: () => Promise<boolean> | boolean): Promise<void> {
  const startedAt = performance.now();
  while (!(await holds())) {
    const waitedMs = performance.now() - startedAt;
    if (waitedMs > PATIENCE_SECONDS * 1000) throw new Error(`gave up after ${PATIENCE_SECONDS} s waiting for ${what}`);
    await setTimeout(Math.max(POLL_MS, waitedMs / 100));
  }
}
