import { sleep } from "../engine/pacer.ts";

const POLL_MS = 20;

/** Gives a way to ask for a run that starts after the asking. Runs never overlap, and askers who come together share one. */
export function coalesce(run: () => Promise<void>): () => Promise<void> {
  let running: Promise<unknown> = Promise.resolve();
  let queued: Promise<void> | undefined;
  return () => {
    queued ??= running.then(() => {
      const started = run();
      queued = undefined;
      running = started.catch(() => {});
      return started;
    });
    return queued;
  };
}

/** Asks until there is an answer, or the time is up. */
export async function poll<T>(milliseconds: number, ask: () => Promise<T | undefined>): Promise<T | undefined> {
  for (const end = performance.now() + milliseconds; ; await sleep(POLL_MS)) {
    const answer = await ask();
    if (answer !== undefined || performance.now() >= end) return answer;
  }
}
