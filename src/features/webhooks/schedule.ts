/**
 * What becomes of a delivery, and when it is next due. Due times are on the wall clock, since they outlast the process.
 * So whatever a wrong clock did can be undone, and nothing that was not delivered is dropped on its word.
 */
import { DAY_MS } from "../../rules/time.ts";
import type { Delivery, Scheduled } from "./delivery.ts";

/** After the first attempt, the second, and so on: about three days in all. */
const RETRY_SECONDS = [5, 30, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400];
export const LONGEST_WAIT_MS = DAY_MS;
const KEPT_MS = 7 * DAY_MS;
/** Clocks that differ by less than this are taken to agree. */
export const CLOCK_SLACK_MS = 60_000;
/** Work that is overdue by more than this may only seem so, to a clock that has jumped. */
const ON_TIME_MS = 3_600_000;

export function dueIn(milliseconds: number, delivery: Delivery, now: number): Scheduled {
  return { delivery: { ...delivery, changedAt: now }, dueAt: now + milliseconds };
}

export function delivered(delivery: Delivery, now: number): Scheduled {
  return dueIn(KEPT_MS, { ...delivery, state: "delivered", lastError: undefined }, now);
}

export function givenUp(delivery: Delivery, lastError: string, now: number): Scheduled {
  return dueIn(KEPT_MS, { ...delivery, state: "failed", lastError }, now);
}

/** The next retry, no sooner than the receiver asked, or the end of them. */
export function afterFailure(delivery: Delivery, lastError: string, retryAfterMs: number, now: number): Scheduled {
  const seconds = RETRY_SECONDS.at(delivery.attempts - (delivery.earlierAttempts ?? 0) - 1);
  if (seconds === undefined) return givenUp(delivery, lastError, now);
  return dueIn(Math.max(seconds * 1000, retryAfterMs), { ...delivery, lastError }, now);
}

/** Due at once, with all its retries before it. */
export function restarted(delivery: Delivery, now: number): Scheduled {
  return dueIn(0, { ...delivery, state: "pending", earlierAttempts: delivery.attempts }, now);
}

/** For a finished delivery that has fallen due for removal: another week, if it failed and the clock is in doubt. */
export function keptLonger({ delivery, dueAt }: Scheduled, now: number): Scheduled | undefined {
  return delivery.state === "failed" && now - dueAt > ON_TIME_MS ? { delivery, dueAt: now + KEPT_MS } : undefined;
}

/**
 * Undoes the work of a clock that was ahead of this one. Its attempts do not count: they came too soon, and with a
 * timestamp that a receiver refuses.
 */
export function corrected({ delivery, dueAt }: Scheduled, now: number): Scheduled | undefined {
  const latest = now + CLOCK_SLACK_MS;
  const isFromTheFuture = (delivery.changedAt ?? delivery.createdAt) > latest;
  if (isFromTheFuture && delivery.state !== "delivered") return restarted(delivery, now);
  const longest = delivery.state === "pending" ? LONGEST_WAIT_MS : KEPT_MS;
  return dueAt > latest + longest ? { delivery, dueAt: now + longest } : undefined;
}
