/** Where a season that is being closed may end. */

import { Refusal } from "../refusal.ts";
import { timeText } from "../time.ts";
import { type Closing, hasEnded, type SeasonEntry, scheduledEndOf } from "./lifecycle.ts";

export interface CloseRequest {
  readonly cutoff?: number;
  readonly graceSeconds?: number;
}

/** No cutoff may put a recorded event outside its season, leave the season no time, or lengthen one that has ended. */
export function closingOf(
  season: SeasonEntry,
  newestEventAt: number,
  cutoff: number | undefined,
  now: number,
): Omit<Closing, "graceSeconds"> {
  const { seasonId } = season;
  const start = season.startsAt ?? -Infinity;
  const end = scheduledEndOf(season) ?? Infinity;
  if (cutoff === undefined) {
    return { cutoff: Math.min(Math.max(now, newestEventAt + 1, start + 1), end), switchAt: Math.min(now, end) };
  }
  const refusal = (problem: string, time: number): Refusal =>
    new Refusal("conflict", `the cutoff ${timeText(cutoff)} is ${problem} of ${seasonId}, at ${timeText(time)}`);
  if (cutoff <= newestEventAt) throw refusal("not after the newest recorded event", newestEventAt);
  if (cutoff <= start) throw refusal("not after the start", start);
  if (cutoff > end && hasEnded(season, now)) throw refusal("after the scheduled end", end);
  return { cutoff, switchAt: cutoff };
}

/** Once a season has ended, its close may be repeated, but not with other terms. */
export function refuseOtherClosing(seasonId: string, closing: Closing, request: CloseRequest): void {
  const { cutoff = closing.cutoff, graceSeconds = closing.graceSeconds } = request;
  if (cutoff === closing.cutoff && graceSeconds === closing.graceSeconds) return;
  throw new Refusal(
    "conflict",
    `${seasonId} is closed already, with the cutoff ${timeText(closing.cutoff)} and ${closing.graceSeconds} s of grace`,
  );
}
