/** How far events have expired on a board with `window_days`. */

import { readTally } from "../scores/counting.ts";
import type { Standing } from "../scores/standing.ts";
import { DAY_MS } from "../time.ts";
import { endOf, type SeasonEntry } from "./lifecycle.ts";

/** Events expire in steps this long, so that a busy player gets few expiries, and a missed step still keeps the hour. */
export const EXPIRY_STEP_MS = 20 * 60_000;

/**
 * The time up to which a player's events must expire now, or undefined if no expiry is due. One is due once something
 * has left the window, or a wrong clock has expired too much. Before an event is recorded, one is due only if the
 * player's last would put that event on the wrong side of the window.
 */
export function dueExpiry(
  season: SeasonEntry,
  standing: Standing,
  now: number,
  eventTime?: number,
): number | undefined {
  const upTo = windowStart(season, now);
  if (upTo === undefined) return undefined;
  const { earliest, expiredUpTo } = readTally(standing.tally, season.rules.columns.length);
  const isDue =
    eventTime === undefined ? earliest <= upTo || expiredUpTo > upTo : eventTime <= upTo !== eventTime <= expiredUpTo;
  return isDue ? upTo : undefined;
}

/** Whether an expiry that was asked for is still due. One for the season's end needs no clock to agree that it has ended. */
export function isStillDue(season: SeasonEntry, standing: Standing, now: number, upTo: number): boolean {
  return [now, endOf(season) ?? now].some((time) => dueExpiry(season, standing, time) === upTo);
}

/** Events up to this time are out of the window. Once a season has ended it is exact, and moves no further. */
function windowStart(season: SeasonEntry, now: number): number | undefined {
  const days = season.rules.counting?.windowDays;
  if (days === undefined) return undefined;
  const end = endOf(season) ?? Infinity;
  return (end <= now ? end : now - (now % EXPIRY_STEP_MS)) - days * DAY_MS;
}
