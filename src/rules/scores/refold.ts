import type { Rules } from "../settings.ts";
import type { Adjustment } from "./commands.ts";
import { chooseEvents, readTally, writeTally } from "./counting.ts";
import { type FoldEvent, foldEventSegments, foldScoring, foldSegments, type Unfolded } from "./fold.ts";
import { lifts } from "./merging.ts";
import { isResult, type LedgerRecord } from "./record.ts";
import { compareScores, type Score } from "./score.ts";
import { emptyStanding, NEVER, type Standing } from "./standing.ts";

/** What the fold reads of a record. */
export type HistoryItem = Pick<LedgerRecord, "kind" | "status" | "id" | "time" | "score" | "extras" | "adjustment">;

type Ban = Adjustment & { readonly kind: "ban" };
type Correcting = HistoryItem & { readonly adjustment: Adjustment };

/** An id is unique only in the season where it was made, and a history may hold bans from others. */
export function keyOf({ id, adjustment }: Pick<HistoryItem, "id" | "adjustment">): string {
  return `${adjustment?.inheritedFrom ?? ""} ${id}`;
}

export function targetKeyOf({ targetId, targetFrom = "" }: Adjustment & { kind: "revert" }): string {
  return `${targetFrom} ${targetId}`;
}

/** The adjustments that stand, oldest first: not those only being tried, nor those reverted by one that stands. */
export function standingAdjustments(history: readonly HistoryItem[]): Correcting[] {
  const reverted = new Set<string>();
  const standing: Correcting[] = [];
  for (let i = history.length - 1; i >= 0; i--) {
    const item = history[i];
    if (!item.adjustment || item.status === "shadow" || (reverted.size > 0 && reverted.has(keyOf(item)))) continue;
    if (item.adjustment.kind === "revert") reverted.add(targetKeyOf(item.adjustment));
    standing.push(item as Correcting);
  }
  return standing.reverse();
}

export function eventIdsOf(adjustments: readonly Correcting[], kind: "void" | "admit"): Set<string> {
  const ids = new Set<string>();
  for (const { adjustment } of adjustments) if (adjustment.kind === kind) ids.add(adjustment.eventId);
  return ids;
}

export function isBanned(standing: readonly Correcting[]): boolean {
  return unliftedBans(standing).length > 0;
}

/** The bans that no unban has lifted. */
export function standingBans(history: readonly HistoryItem[]): Ban[] {
  return unliftedBans(standingAdjustments(history));
}

function unliftedBans(standing: readonly Correcting[]): Ban[] {
  let bans: Ban[] = [];
  for (const { adjustment } of standing) {
    if (adjustment.kind === "ban") bans.push(adjustment);
    if (adjustment.kind === "unban") bans = bans.filter((ban) => !lifts(adjustment, ban));
  }
  return bans;
}

/**
 * The sets that the score starts from, in ledger order. That is the latest one, unless merged ids were each given one
 * for the same stated moment, as carry-over does. Those count together.
 */
export function standingSets(standing: readonly Correcting[]): Correcting[] {
  const byId = new Map<string | undefined, Correcting>();
  let setAt = NEVER;
  for (const item of standing) {
    const { adjustment, time } = item;
    if (adjustment.kind !== "set" || time < setAt) continue;
    if (time > setAt || adjustment.effectiveAt === undefined) byId.clear();
    byId.delete(adjustment.mergedFrom);
    byId.set(adjustment.mergedFrom, item);
    setAt = time;
  }
  return [...byId.values()];
}

export function isAboutBans({ kind }: Adjustment): boolean {
  return kind === "ban" || kind === "unban";
}

export function mayBeAboutBans(adjustment: Adjustment): boolean {
  return isAboutBans(adjustment) || adjustment.kind === "revert";
}

/** The adjustment itself, or for a revert, the one that it comes down to among the player's earlier ones. */
export function rootOf(adjustment: Adjustment, earlier: readonly HistoryItem[]): Adjustment | undefined {
  let root = adjustment;
  for (let i = earlier.length - 1; i >= 0 && root.kind === "revert"; i--) {
    const { id, status, adjustment: candidate } = earlier[i];
    if (!candidate || id !== root.targetId || status === "shadow") continue;
    if (keyOf(earlier[i]) === targetKeyOf(root)) root = candidate;
  }
  return root.kind === "revert" ? undefined : root;
}

export function awaitsReview(item: Pick<HistoryItem, "status">): boolean {
  return item.status === "late" || item.status === "held";
}

/** A standing from a player's whole history, given in ledger order. */
export function refold(rules: Rules, history: readonly HistoryItem[]): Standing | "overflow" {
  const adjustments = standingAdjustments(history);
  const { events, awaitsVoid } = acceptedEvents(adjustments, history);
  const expiredUpTo = lastExpiry(adjustments);
  let standing = adjustments.reduce((folded, item) => foldAdjustment(rules, folded, item), emptyStanding());
  const sets = standingSets(adjustments);
  if (sets.length > 1) standing = withSets(rules, standing, sets);
  if (standing.score?.every(Number.isSafeInteger) === false) return "overflow";
  const choice = rules.counting && chooseEvents(rules.columns, rules.counting, events, standing.setAt, expiredUpTo);
  // A score that was set expires like an event of its time.
  if (expiredUpTo !== undefined && standing.setAt <= expiredUpTo)
    standing = { ...emptyStanding(), setAt: standing.setAt, memberships: standing.memberships };
  for (const event of choice?.attempts ?? events) {
    const next = (choice?.scoring.has(event) === false ? foldEventSegments : foldScoring)(rules, standing, event);
    if (next === "overflow") return next;
    standing = known(next);
  }
  standing.tally = choice && writeTally(choice.tally);
  standing.banned = isBanned(adjustments);
  standing.awaitsVoid = awaitsVoid;
  return standing;
}

/**
 * The standing after an expiry, from the end of a history: every event after `upTo`, any void of one, and last the
 * expiry. What an expiry leaves alone comes from the standing before it. A `set` that has yet to expire, or the target
 * of a revert, may lie further back.
 */
export function refoldWindow(
  rules: Rules,
  before: Standing,
  recent: readonly HistoryItem[],
  upTo: number,
): Standing | Unfolded {
  if (before.setAt > upTo || recent.some(({ adjustment }) => adjustment?.kind === "revert")) return "needs history";
  const inWindow = refold(rules, recent);
  if (inWindow === "overflow") return inWindow;
  const { attempts, latest } = readTally(before.tally, rules.columns.length);
  const tally = writeTally({ ...readTally(inWindow.tally, rules.columns.length), attempts, latest });
  const { memberships, setAt, banned, awaitsVoid } = before;
  return { ...inWindow, tally, memberships, setAt, banned, awaitsVoid };
}

/** The ids of a player's events that came after their last attempt. */
export function outOfAttempts({ columns, counting }: Rules, history: readonly HistoryItem[]): Set<string> {
  if (!counting) return new Set();
  const { events } = acceptedEvents(standingAdjustments(history), history);
  const attempts = new Set(chooseEvents(columns, counting, events, NEVER).attempts);
  return new Set(events.filter((event) => !attempts.has(event)).map(({ id }) => id));
}

/** Those that are neither void nor waiting for a moderator, in ledger order, and whether a void names none yet. */
function acceptedEvents(
  adjustments: readonly Correcting[],
  history: readonly HistoryItem[],
): { events: FoldEvent[]; awaitsVoid: boolean } {
  const voided = eventIdsOf(adjustments, "void");
  const admitted = eventIdsOf(adjustments, "admit");
  const events = history.filter(
    (item) => isResult(item) && !voided.delete(item.id) && (!awaitsReview(item) || admitted.has(item.id)),
  );
  return { events: events as FoldEvent[], awaitsVoid: voided.size > 0 };
}

/** The last one holds, and not the latest, so that one made by a clock that was ahead can be taken back. */
function lastExpiry(adjustments: readonly Correcting[]): number | undefined {
  const last = adjustments.findLast(({ adjustment }) => adjustment.kind === "expire")?.adjustment;
  return last?.kind === "expire" ? last.upTo : undefined;
}

function foldAdjustment(rules: Rules, standing: Standing, item: Correcting): Standing {
  const { adjustment } = item;
  if (adjustment.kind === "set") {
    standing.scoreVersion = Math.max(standing.scoreVersion, adjustment.scoreVersion ?? -1);
    if (item.time >= standing.setAt) {
      standing.score = item.score;
      standing.setAt = item.time;
      standing.reachedAt = Math.min(adjustment.reachedAt ?? item.time, item.time);
      standing.metadata = adjustment.metadata;
      standing.source = null;
      standing.moved = true;
    }
  }
  const segments = "segments" in adjustment ? adjustment.segments : undefined;
  return segments ? known(foldSegments(rules, standing, segments, item.time, null)) : standing;
}

/** The standing that several sets of one moment give under the board's operator. */
function withSets(rules: Rules, standing: Standing, sets: readonly Correcting[]): Standing {
  const { columns, operator } = rules;
  const each = sets.map((item) => foldAdjustment(rules, emptyStanding(), item) as Standing & { score: Score });
  each.sort((a, b) => a.reachedAt - b.reachedAt);
  const best = each.toSorted((a, b) => compareScores(columns, a.score, b.score))[0];
  const { score, reachedAt, metadata } = operator === "best" ? best : each[each.length - 1];
  const total = score.map((_, column) => each.reduce((sum, one) => sum + one.score[column], 0));
  return { ...standing, score: operator === "sum" ? total : score, reachedAt, metadata };
}

function known(folded: Standing | string): Standing {
  if (typeof folded === "string") throw new Error(`a fold over a whole history ended in: ${folded}`);
  return folded;
}
