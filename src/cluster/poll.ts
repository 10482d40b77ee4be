import { sleep } from "../engine/pacer.ts";

const POLL_MS = 20;

/** Calls `ask` until it returns a value. Returns undefined once the time is up. */
export async function poll<T>(milliseconds: number, ask: () => Promise<T | undefined>): Promise<T | undefined> {
  for (const end = performance.now() + milliseconds; ; await sleep(POLL_MS)) {
    const answer = await ask();
    if (answer !== undefined || performance.now() >= end) return answer;
  }
}
