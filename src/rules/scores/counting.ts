/**
 * Which of a player's events count, on a board with `max_attempts`, `best_of` or `window_days`. `chooseEvents` defines
 * it over a whole history. A standing also keeps a tally of that choice, so that an event which arrives in order needs
 * no history:
 *
 *     | attempts used | latest time | earliest time in the window | expired up to | best_of: the chosen scores, best first |
 */
import type { Column, CountingRules } from "../settings.ts";
import { compareScores, type Score } from "./score.ts";

interface Dated {
  readonly id: string;
  readonly score: Score;
  readonly time: number;
}

export interface Tally {
  readonly attempts: number;
  /** Of the events that took an attempt. */
  readonly latest: number;
  /** Of whatever is behind the standing, or could take a place behind it. It is the next to expire. */
  readonly earliest: number;
  readonly expiredUpTo: number;
  readonly best: readonly Score[];
}

/** A tally is stored as JSON, which has no infinities. */
const FAR = Number.MAX_SAFE_INTEGER;
const EMPTY: Tally = { attempts: 0, latest: -FAR, earliest: FAR, expiredUpTo: -FAR, best: [] };
const BEST_AT = 4;

export function readTally(numbers: readonly number[] | undefined, width: number): Tally {
  if (!numbers) return EMPTY;
  const best: Score[] = [];
  for (let at = BEST_AT; at < numbers.length; at += width) best.push(numbers.slice(at, at + width));
  return { attempts: numbers[0], latest: numbers[1], earliest: numbers[2], expiredUpTo: numbers[3], best };
}

export function writeTally({ attempts, latest, earliest, expiredUpTo, best }: Tally): number[] {
  return [attempts, latest, earliest, expiredUpTo].concat(...best);
}

export interface Choice<Event> {
  /** In order of time. The events after these are out of attempts, and have no effect at all. */
  readonly attempts: readonly Event[];
  /** The attempts that make the score. The others can still name a segment. */
  readonly scoring: ReadonlySet<Event>;
  readonly tally: Tally;
}

/** `setAt` is the time of the `set` that stands, and `expiredUpTo` that of the last expiry. */
export function chooseEvents<Event extends Dated>(
  columns: readonly Column[],
  { maxAttempts, bestOf }: CountingRules,
  events: readonly Event[],
  setAt: number,
  expiredUpTo: number = EMPTY.expiredUpTo,
): Choice<Event> {
  const attempts = events.toSorted((a, b) => a.time - b.time || compareIds(a.id, b.id)).slice(0, maxAttempts);
  const current = attempts.filter(({ time }) => time > Math.max(setAt, expiredUpTo));
  // The sort is stable, so of equal scores the earlier is chosen.
  const best = bestOf ? current.toSorted((a, b) => compareScores(columns, a.score, b.score)).slice(0, bestOf) : [];
  const tally = {
    attempts: attempts.length,
    latest: attempts.at(-1)?.time ?? EMPTY.latest,
    earliest: setAt > expiredUpTo ? setAt : (current[0]?.time ?? EMPTY.earliest),
    expiredUpTo,
    best: best.map(({ score }) => score),
  };
  return { attempts, scoring: new Set(bestOf ? best : current), tally };
}

export function compareIds(a: string, b: string): number {
  return Buffer.compare(Buffer.from(a), Buffer.from(b));
}

/** What one more event does. A scoring one may push the worst of the best out. */
export type Arrival =
  | { readonly effect: "none" | "needs history" }
  | { readonly effect: "segments" | "score"; readonly tally: Tally; readonly displaced?: Score };

export function arrivalOf(
  columns: readonly Column[],
  { maxAttempts = Infinity, bestOf }: CountingRules,
  before: Tally,
  setAt: number,
  { score, time }: Dated,
): Arrival {
  const inOrder = time > before.latest;
  if (before.attempts >= maxAttempts) return { effect: inOrder ? "none" : "needs history" };
  const attempted = { ...before, attempts: before.attempts + 1, latest: Math.max(before.latest, time) };
  if (time <= Math.max(setAt, before.expiredUpTo)) return { effect: "segments", tally: attempted };
  const tally = { ...attempted, earliest: Math.min(before.earliest, time) };
  if (!bestOf) return { effect: "score", tally };

  const worst = before.best.length === bestOf ? before.best[bestOf - 1] : undefined;
  const comparison = worst ? compareScores(columns, score, worst) : -1;
  if (comparison > 0 || (comparison === 0 && inOrder)) return { effect: "segments", tally };
  // The one that is pushed out may be the event that the standing was reached by, unless this one takes over from it.
  if (worst && !(inOrder && score.some((value) => value !== 0))) return { effect: "needs history" };
  const best = [...before.best, score].sort((a, b) => compareScores(columns, a, b)).slice(0, bestOf);
  return { effect: "score", tally: { ...tally, best }, displaced: worst };
}
