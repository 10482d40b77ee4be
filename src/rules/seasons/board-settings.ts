/**
 * A board's settings over time. A season keeps the settings that it ran under, so the board remembers earlier ones:
 *
 *     seasons    | 1 | 2 | 3        | 4 (running) | 5 (not opened yet)
 *     settings     earlier[0]         settings      next
 *
 * Opening season 5 moves `settings` to `earlier`, and `next` to `settings`. That can happen before season 5 starts, so
 * what is in force goes by the clock: see `planOf`.
 */
import { isDeepStrictEqual } from "node:util";
import { type BoardSettings, rulesOf } from "../settings.ts";

/** A board as the catalog stores it. */
export interface BoardEntry {
  /** Never reused, so a deleted board's name inherits nothing. */
  readonly id: number;
  readonly name: string;
  readonly seed: readonly [number, number];
  readonly createdAt: number;
  /** The settings of the newest season. */
  readonly settings: BoardSettings;
  /** Takes over when the next season opens. */
  readonly next?: BoardSettings;
  /** Oldest first. */
  readonly earlier?: readonly EarlierSettings[];
  /** The last change took effect at once and kept `next`. A PUT of the same settings is its retry, and keeps `next` too. */
  readonly keptNext?: true;
  /** Retention has hidden a season, which must come back if `retention_days` is taken away. */
  readonly hasHidden?: true;
  /** An admin's choice of current season. It lapses when the board's own choice moves on from `instead`. */
  readonly pointer?: { readonly seasonId: string; readonly instead: string };
}

export interface EarlierSettings {
  /** The start of the last season that has them. */
  readonly through: number | null;
  /** When the next season took over, if that is what ended them. */
  readonly until?: number;
  readonly settings: BoardSettings;
}

/** A board's settings as an admin sees them. */
export interface SettingsPlan {
  readonly present: BoardSettings;
  /** What the next season will have, if that differs. */
  readonly waiting: BoardSettings | undefined;
}

type SettingName = keyof BoardSettings;

/** The settings that an ended season keeps. A change to any other, such as `auto_approve`, reaches it too. */
const KEPT_ONCE_ENDED: readonly SettingName[] = [
  "order",
  "operator",
  "ties",
  "decimals",
  "columns",
  "segments",
  "partitions",
  "max_attempts",
  "best_of",
  "window_days",
  "schedule",
  "teams",
  "league",
  "brackets",
  "prizes",
  "series",
];

/** The settings of the season that starts at this time. */
export function settingsAt({ earlier, settings }: BoardEntry, startsAt: number | null): BoardSettings {
  return earlier?.find(({ through }) => (startsAt ?? -Infinity) <= (through ?? -Infinity))?.settings ?? settings;
}

export function planOf(board: BoardEntry, now: number): SettingsPlan {
  const outgoing = outgoingOf(board, now);
  return outgoing
    ? planWith(outgoing.settings, board.next ?? board.settings)
    : { present: board.settings, waiting: board.next };
}

export function planWith(present: BoardSettings, waiting: BoardSettings | undefined): SettingsPlan {
  return { present, waiting: isDeepStrictEqual(present, waiting) ? undefined : waiting };
}

/** The board once `next` has gone to a new season, which takes over at `until` from the one that starts at `through`. */
export function promoted({ next, ...board }: BoardEntry, through: number | null, until: number): BoardEntry {
  if (!next) return board;
  return {
    ...board,
    settings: next,
    earlier: [...(board.earlier ?? []), { through, until, settings: board.settings }],
  };
}

/** The board with a new plan, and no season opened ahead. `lastEnded` is the newest season that is over. */
export function withPlan(
  board: BoardEntry,
  { present, waiting }: SettingsPlan,
  lastEnded: { readonly startsAt: number | null } | undefined,
  now: number,
): BoardEntry {
  const before = planOf(board, now).present;
  const changed = changedSettings(before, present);
  const earlier = (board.earlier ?? []).filter(({ until = -Infinity }) => until <= now);
  const endedUnderThese =
    lastEnded && settingsAt({ ...board, earlier, settings: before }, lastEnded.startsAt) === before;
  if (endedUnderThese && changed.some((name) => KEPT_ONCE_ENDED.includes(name)))
    earlier.push({ through: lastEnded.startsAt, settings: before });
  const reaching = changed.filter((name) => !KEPT_ONCE_ENDED.includes(name));
  const updated = earlier.map((past) => ({ ...past, settings: withSettings(past.settings, present, reaching) }));
  return { ...board, settings: present, next: waiting, earlier: updated.length > 0 ? updated : undefined };
}

export function changedSettings(before: BoardSettings, after: BoardSettings): SettingName[] {
  const names = Object.keys({ ...before, ...after }) as SettingName[];
  return names.filter((name) => !isDeepStrictEqual(before[name], after[name]));
}

/** Copies the named settings from `from` onto `base`. One that `from` lacks is removed. */
export function withSettings(base: BoardSettings, from: BoardSettings, names: readonly SettingName[]): BoardSettings {
  return JSON.parse(JSON.stringify({ ...base, ...Object.fromEntries(names.map((name) => [name, from[name]])) }));
}

export function ranksAlike(a: BoardSettings, b: BoardSettings): boolean {
  return isDeepStrictEqual(rulesOf(a), rulesOf(b));
}

/** The settings that are still in force, though a season that has yet to start has been opened under newer ones. */
function outgoingOf({ earlier }: BoardEntry, now: number): EarlierSettings | undefined {
  return earlier?.find(({ until = -Infinity }) => until > now);
}
