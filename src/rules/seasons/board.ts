/** Which of a board's seasons a time or the board's own name stands for, and which season to open when none does. */

import type { BoardSettings, Schedule } from "../settings.ts";
import { DAY_MS } from "../time.ts";
import { type BoardEntry, settingsAt } from "./board-settings.ts";
import { type Period, periodAfter, periodAt, periodOfLabel } from "./calendar.ts";
import { endOf, holds, isFrozen, type SeasonEntry, type ShownStatus, scheduledEndOf } from "./lifecycle.ts";
import { labelOf } from "./season-id.ts";

export type { BoardEntry };

export interface SeasonPlan {
  readonly label: string;
  readonly startsAt: number | null;
  readonly endsAt: number | null;
  readonly settings: BoardSettings;
}

/** How far ahead of the server's clock an event may be dated. */
export const FUTURE_MS = 5 * 60_000;

/** Seasons are kept in this order. */
export function newestFirst(a: SeasonEntry, b: SeasonEntry): number {
  return (b.startsAt ?? -Infinity) - (a.startsAt ?? -Infinity) || b.stream - a.stream;
}

/** Whether a season with this end is past the board's retention: it is deleted, and cannot open again. */
export function hasExpired(settings: BoardSettings, endsAt: number, now: number): boolean {
  return endsAt < retainedSince(settings, now);
}

export function retainedSince(settings: BoardSettings, now: number): number {
  return now - (settings.retention_days ?? Infinity) * DAY_MS;
}

/** The season to open for a time that no season holds, if there is one to open. */
export function planSeasonAt(
  board: BoardEntry,
  seasons: readonly SeasonEntry[],
  time: number,
  now: number,
): SeasonPlan | undefined {
  const earlier = seasons.find((season) => (season.startsAt ?? -Infinity) <= time);
  const isNewest = earlier === seasons[0];
  const settings = isNewest ? (board.next ?? board.settings) : settingsAt(board, time);
  const startsAt = earlier ? endOf(earlier) : null;
  if (earlier && holds(earlier, time)) return undefined;
  if (!settings.schedule)
    return isNewest ? { label: nextNumber(seasons), startsAt, endsAt: null, settings } : undefined;

  const period = periodFollowing(settings.schedule, seasons, earlier, time);
  if (!period || seasons.some((season) => labelOf(season.seasonId) === period.label)) return undefined;
  if (hasExpired(settings, period.endsAt, now)) return undefined;
  const later = seasons.findLast((season) => (season.startsAt ?? -Infinity) > time);
  return {
    label: period.label,
    startsAt: Math.max(period.startsAt, startsAt ?? -Infinity),
    endsAt: Math.min(period.endsAt, later?.startsAt ?? Infinity),
    settings,
  };
}

/**
 * The period for a time after the season `earlier`. Where that ended under another schedule, the first period may have
 * a label that is taken: a day in UTC ends 8 hours before the same date does in Los Angeles. Those hours go to the
 * period after.
 */
function periodFollowing(
  schedule: Schedule,
  seasons: readonly SeasonEntry[],
  earlier: SeasonEntry | undefined,
  time: number,
): Period | undefined {
  const end = earlier && endOf(earlier);
  if (!earlier || !end || "windows" in schedule) return periodAt(schedule, time);
  const past = seasons.slice(seasons.indexOf(earlier));
  const isTaken = (period: Period | undefined): boolean =>
    past.some(({ seasonId }) => labelOf(seasonId) === period?.label);
  let first = periodAt(schedule, end);
  while (first && first.endsAt !== scheduledEndOf(earlier)) {
    // Across the date line, it is the second period whose label is taken.
    const second = periodAfter(schedule, first.startsAt);
    if (!isTaken(first) && !isTaken(second)) break;
    first = second;
  }
  return first && time < first.endsAt ? { ...first, startsAt: end } : periodAt(schedule, time);
}

/**
 * The season to open for a full season id that has none yet: only a scheduled one that has begun, or is about to.
 * Anyone may read a public board, so only a write opens one that ended before the board was made.
 */
export function planSeasonNamed(
  board: BoardEntry,
  seasons: readonly SeasonEntry[],
  label: string,
  now: number,
  purpose: "read" | "write",
): SeasonPlan | undefined {
  const { schedule } = board.next ?? board.settings;
  const period = schedule && periodOfLabel(schedule, label);
  if (!period || period.startsAt > now + FUTURE_MS) return undefined;
  if (purpose === "read" && period.endsAt <= board.createdAt) return undefined;
  const plan = planSeasonAt(board, seasons, period.endsAt - 1, now);
  return plan?.label === label ? plan : undefined;
}

/** The season to open so that the board has a current one. */
export function planCurrentSeason(
  board: BoardEntry,
  seasons: readonly SeasonEntry[],
  now: number,
): SeasonPlan | undefined {
  const [newest] = seasons;
  const { schedule } = board.next ?? board.settings;
  const moved = newest?.life.closing && newest.life.closing.switchAt <= now;
  const time = moved || !schedule ? Math.max(now, (newest && endOf(newest)) ?? now) : now;
  const upcoming: Period | undefined =
    !newest && schedule && !periodAt(schedule, now) ? periodAfter(schedule, now) : undefined;
  return planSeasonAt(board, seasons, upcoming?.startsAt ?? time, now);
}

export interface Current {
  readonly season: SeasonEntry;
  /** The choice stands until this time, unless the board or its seasons change. */
  readonly until: number;
}

/** The season that the board's name reads. */
export function currentSeason(board: BoardEntry, seasons: readonly SeasonEntry[], now: number): Current | undefined {
  const own = ownChoice(board, seasons, now);
  const { pointer } = board;
  const pointed =
    pointer?.instead === own?.season.seasonId && seasons.find((season) => season.seasonId === pointer?.seasonId);
  return own && pointed ? { season: pointed, until: own.until } : own;
}

/** The season that the board's name would read if no admin had set a pointer. */
export function ownChoice(board: BoardEntry, seasons: readonly SeasonEntry[], now: number): Current | undefined {
  if (seasons.length === 0) return undefined;
  const switchesAt = (i: number): number => takesOverAt(seasons[i], seasons[i + 1]);
  let index = 0;
  while (index < seasons.length - 1 && switchesAt(index) > now) index++;
  const { schedule } = board.next ?? board.settings;
  const boundaries = [index > 0 ? switchesAt(index - 1) : null, endOf(seasons[index])];
  if (index === seasons.length - 1) boundaries.push(switchesAt(index));
  if (schedule && !holds(seasons[index], now)) boundaries.push(periodAfter(schedule, now)?.startsAt ?? null);
  const until = Math.min(...boundaries.map((time) => (time !== null && time > now ? time : Infinity)));

  const awaitsApproval = (season: SeasonEntry | undefined): boolean =>
    season !== undefined && season.life.status !== "FINAL" && (endOf(season) ?? Infinity) >= board.createdAt;
  if (settingsAt(board, seasons[index].startsAt).switch_on === "approval" && seasons[index].life.status !== "FINAL") {
    while (awaitsApproval(seasons[index + 1])) index++;
  }
  return { season: seasons[index], until };
}

/** When a season begins to be read. After a close, that can be before its start: see `Closing.switchAt`. */
export function takesOverAt({ startsAt }: Pick<SeasonEntry, "startsAt">, previous: SeasonEntry | undefined): number {
  const closing = previous?.life.closing;
  return closing?.cutoff === startsAt ? closing.switchAt : (startsAt ?? -Infinity);
}

export function seasonBefore(seasons: readonly SeasonEntry[], { stream }: SeasonEntry): SeasonEntry | undefined {
  const index = seasons.findIndex((season) => season.stream === stream);
  return index < 0 ? undefined : seasons[index + 1];
}

export function isUpcoming(seasons: readonly SeasonEntry[], season: SeasonEntry, now: number): boolean {
  return (season.startsAt ?? -Infinity) > now && takesOverAt(season, seasonBefore(seasons, season)) > now;
}

export function shownStatus(seasons: readonly SeasonEntry[], season: SeasonEntry, now: number): ShownStatus {
  return !isFrozen(season.life) && isUpcoming(seasons, season, now) ? "UPCOMING" : season.life.status;
}

function nextNumber(seasons: readonly SeasonEntry[]): string {
  const numbers = seasons.map((season) => Number(/^\d+$/.exec(labelOf(season.seasonId) ?? "") ?? 0));
  return `${numbers.reduce((highest, number) => Math.max(highest, number), 0) + 1}`;
}
