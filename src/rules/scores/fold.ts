/**
 * The one score fold. A standing is defined over a player's events in order of (time, event id), but each operator is
 * written so that any order gives the same result, and so an event usually folds into the stored standing alone.
 */

import type { CountingRules, Rules } from "../settings.ts";
import type { EventExtras } from "./commands.ts";
import { arrivalOf, compareIds, readTally, writeTally } from "./counting.ts";
import { compareScores, type Score } from "./score.ts";
import { copyStanding, type Membership, type Source, type Standing } from "./standing.ts";

export interface FoldEvent {
  readonly id: string;
  readonly score: Score;
  readonly time: number;
  readonly extras: EventExtras | undefined;
}

/** Why the stored standing is not enough: a tie needs an event id that only the history has, or a sum is inexact. */
export type Unfolded = "needs history" | "overflow";

/** Gives `standing` itself when the event leaves no trace. */
export function foldEvent(rules: Rules, standing: Standing, event: FoldEvent): Standing | Unfolded {
  return rules.counting ? foldIfCounted(rules, rules.counting, standing, event) : foldScoring(rules, standing, event);
}

function foldIfCounted(
  rules: Rules,
  counting: CountingRules,
  standing: Standing,
  event: FoldEvent,
): Standing | Unfolded {
  const before = readTally(standing.tally, rules.columns.length);
  const arrival = arrivalOf(rules.columns, counting, before, standing.setAt, event);
  if (!("tally" in arrival)) return arrival.effect === "none" ? standing : arrival.effect;
  const { effect, tally, displaced } = arrival;
  const next = copyStanding(standing);
  next.tally = writeTally(tally);
  if (displaced) next.score = standing.score?.map((value, i) => value - displaced[i]);
  if (displaced && !next.score?.every(Number.isSafeInteger)) return "needs history";
  return effect === "score" ? foldScoring(rules, next, event) : foldEventSegments(rules, next, event);
}

/** Folds an event that is known to count. */
export function foldScoring(rules: Rules, standing: Standing, event: FoldEvent): Standing | Unfolded {
  if (hasOldVersion(rules, standing, event)) return standing;
  const superseded = event.time <= standing.setAt;
  let next = superseded ? standing : foldScore(rules, standing, event);
  if (typeof next === "string" || !event.extras) return next;

  // Even a superseded event has these effects, as it would have had if it had arrived before the `set`.
  const version = versionOf(rules, event);
  if (version !== undefined) {
    next = copyStanding(next);
    next.scoreVersion = version;
  }
  return foldEventSegments(rules, next, event);
}

export function foldEventSegments(
  rules: Rules,
  standing: Standing,
  { extras, time, id }: FoldEvent,
): Standing | Unfolded {
  return extras?.segments ? foldSegments(rules, standing, extras.segments, time, id) : standing;
}

/** Takes a counted event out again. That is one step unless it is behind the standing or one of its segments. */
export function unfoldEvent(rules: Rules, standing: Standing, event: FoldEvent): Standing | Unfolded {
  const sources = [standing.source, ...standing.memberships.flatMap((held) => (held ? [held.source] : []))];
  if (sources.includes(undefined) || sources.includes(event.id)) return "needs history";
  if (rules.operator !== "sum" || event.time <= standing.setAt) return standing;
  return foldSum(standing, { ...event, score: event.score.map((value) => 0 - value) });
}

export function isStale(rules: Rules, standing: Standing, event: FoldEvent): boolean {
  if (event.time <= standing.setAt || hasOldVersion(rules, standing, event)) return true;
  if (!rules.counting) return false;
  const { attempts, latest, expiredUpTo } = readTally(standing.tally, rules.columns.length);
  return event.time <= expiredUpTo || (attempts >= (rules.counting.maxAttempts ?? Infinity) && event.time > latest);
}

/** A version states a whole standing, which means nothing where events are added up or chosen from. */
function versionOf(rules: Rules, event: FoldEvent): number | undefined {
  return rules.operator === "sum" || rules.counting ? undefined : event.extras?.scoreVersion;
}

function hasOldVersion(rules: Rules, standing: Standing, event: FoldEvent): boolean {
  const version = versionOf(rules, event);
  return version !== undefined && version <= standing.scoreVersion;
}

function foldScore(rules: Rules, standing: Standing, event: FoldEvent): Standing | Unfolded {
  if (rules.operator === "sum") return foldSum(standing, event);
  if (!standing.score) return reach(standing, event, event.score);
  const comparison = compareScores(rules.columns, event.score, standing.score);
  const declared = versionOf(rules, event) !== undefined;
  if (rules.operator === "latest") {
    return declared ? reach(standing, event, event.score) : keepOne("last", standing, event, event.score, !comparison);
  }
  if (comparison === 0) return keepOne("first", standing, event, event.score, true);
  return comparison < 0 || declared ? reach(standing, event, event.score) : standing;
}

function foldSum(standing: Standing, event: FoldEvent): Standing | Unfolded {
  const total = standing.score;
  if (event.score.every((value) => value === 0)) {
    if (!total) return reach(standing, event, event.score);
    return standing.moved ? standing : keepOne("first", standing, event, total, true);
  }
  const sum = total ? total.map((value, i) => value + event.score[i]) : event.score;
  if (!sum.every(Number.isSafeInteger)) return "overflow";
  let next = standing.moved ? keepOne("last", standing, event, sum, true) : reach(standing, event, sum);
  if (typeof next === "string") return next;
  if (next === standing) next = copyStanding(standing);
  next.score = sum;
  next.moved = true;
  return next;
}

/** Keeps the first or last of two: the event behind the standing, and this one. */
function keepOne(
  which: "first" | "last",
  standing: Standing,
  event: FoldEvent,
  score: Score,
  sameScore: boolean,
): Standing | Unfolded {
  const order = event.time - standing.reachedAt || compareSources(event.id, standing.source);
  if (order === undefined)
    return sameScore && event.extras?.metadata === standing.metadata ? standing : "needs history";
  const wins = which === "last" ? order > 0 : order < 0;
  return wins ? reach(standing, event, score) : standing;
}

function reach(standing: Standing, event: FoldEvent, score: Score): Standing {
  const next = copyStanding(standing);
  next.score = score;
  next.reachedAt = event.time;
  next.metadata = event.extras?.metadata;
  next.source = event.id;
  return next;
}

/** For each name, the last record that names it wins. Null leaves the segment, which is kept as an empty value. */
export function foldSegments(
  rules: Rules,
  standing: Standing,
  segments: Readonly<Record<string, string | null>>,
  namedAt: number,
  source: string | null,
): Standing | Unfolded {
  const memberships: (Membership | undefined)[] = [];
  let changed = false;
  for (const [i, name] of rules.segments.entries()) {
    const held = standing.memberships[i];
    memberships.push(held);
    if (!Object.hasOwn(segments, name)) continue;
    const value = segments[name] ?? "";
    const order = held ? namedAt - held.namedAt || compareSources(source, held.source) : 1;
    if (order === undefined && held?.value !== value) return "needs history";
    if (order === undefined || order < 0) continue;
    memberships[i] = { value, namedAt, source };
    changed = true;
  }
  if (!changed) return standing;
  const next = copyStanding(standing);
  next.memberships = memberships;
  return next;
}

function compareSources(arriving: string | null, held: Source): number | undefined {
  if (arriving === null) return 1;
  if (held === undefined) return undefined;
  return held === null ? -1 : compareIds(arriving, held);
}

/** Whether a player would notice a difference. */
export function looksTheSame(rules: Rules, a: Standing, b: Standing): boolean {
  if (a === b) return true;
  if (a.banned !== b.banned || !a.score !== !b.score) return false;
  if (a.score && b.score && (a.reachedAt !== b.reachedAt || compareScores(rules.columns, a.score, b.score)))
    return false;
  return rules.segments.every((_, i) => (a.memberships[i]?.value ?? "") === (b.memberships[i]?.value ?? ""));
}
