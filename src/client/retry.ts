import { type OperationName, ROUTES } from "../contract/routes.ts";
import { RankledgerError } from "./error.ts";

const FIRST_PAUSE_MS = 200;
const LONGEST_PAUSE_MS = 5000;
/** A `Retry-After` longer than this fails the call at once. */
export const LONGEST_RETRY_AFTER_MS = 60_000;

/** The POSTs that are safe to repeat: they only read, set the same values again, or carry idempotency ids. */
const REPEATABLE_POSTS: ReadonlySet<OperationName> = new Set([
  "ranks",
  "friends",
  "playerRanks",
  "seriesPoints",
  "applyScores",
  "applyScoresToBoards",
  "adjust",
  "putProfiles",
  "mergePlayer",
  "claimReward",
  "mintPlayerToken",
  "mintMatchToken",
]);

/** Whether a request may be sent again when nobody knows if it arrived. Closing a board twice closes two seasons. */
export function isRepeatable(name: OperationName): boolean {
  const { method } = ROUTES[name];
  return method === "GET" || method === "PUT" || REPEATABLE_POSTS.has(name);
}

/** Whether trying again is both safe and promising. A 429 says that nothing was done. */
export function mayRetry(error: unknown, repeatable: boolean): error is RankledgerError {
  return (
    error instanceof RankledgerError &&
    (error.status === 429 || (repeatable && [0, 502, 503, 504].includes(error.status)))
  );
}

/** Waits before a retry, counted from 0. The jitter keeps clients that failed together from returning together. */
export function backOff(retry: number, askedMs = 0, signal?: AbortSignal): Promise<void> {
  const pauseMs = Math.min(FIRST_PAUSE_MS * 2 ** retry, LONGEST_PAUSE_MS) * (0.5 + Math.random() / 2);
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = (): void => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, askedMs + pauseMs);
    signal?.addEventListener("abort", abort, { once: true });
  });
}
