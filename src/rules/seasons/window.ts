/** How far events have expired on a board with `window_days`. */
import { readTally } from "../scores/counting.ts";
import type { Standing } from "../scores/standing.ts";
import { DAY_MS } from "./board.ts";
import { endOf, type SeasonEntry } from "./lifecycle.ts";

/** Events expire in steps this long, so that a busy player gets few expiries, and a missed step still keeps the hour. */
export const EXPIRY_STEP_MS = 20 * 60_000;

/** Events up to this time are out of the window. Once a season has ended it is exact, and moves no further. */
export function windowStart(season: SeasonEntry, now: number): number | undefined {
  const days = season.rules.counting?.windowDays;
  if (days === undefined) return undefined;
  const end = endOf(season) ?? Infinity;
  return (end <= now ? end : now - (now % EXPIRY_STEP_MS)) - days * DAY_MS;
}

/** Whether a player has something that should have expired, or an expiry that a wrong clock made too soon. */
export function needsExpiry(season: SeasonEntry, standing: Standing, upTo: number): boolean {
  const { earliest, expiredUpTo } = readTally(standing.tally, season.rules.columns.length);
  return earliest <= upTo || expiredUpTo > upTo;
}
