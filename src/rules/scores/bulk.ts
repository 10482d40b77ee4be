/** Which of a player's records a bulk action is about, and the correction that it makes to each. */

import { type Column, needsReview } from "../settings.ts";
import type { Correction } from "./commands.ts";
import { isLeaving } from "./merging.ts";
import { isResult, type LedgerRecord } from "./record.ts";
import { keyOf, standingAdjustments } from "./refold.ts";
import { leadingValue, type Score } from "./score.ts";
import { Verdicts } from "./verdicts.ts";

export interface EventFilter {
  readonly matchId?: string;
  readonly ruleset?: string;
  readonly writer?: string;
  readonly from?: number;
  readonly to?: number;
}

export type BulkAction =
  | ({ readonly kind: "void" } & EventFilter)
  | { readonly kind: "revert"; readonly ruleVersion: string }
  /** An event that would have been held had it come in time stays in the review queue. */
  | { readonly kind: "admit"; readonly reviewAbove?: number; readonly reviewBelow?: number };

export function isInPeriod({ from = -Infinity, to = Infinity }: EventFilter, time: number): boolean {
  return time >= from && time < to;
}

/** Whether the action names a record, whatever has been done about it since. */
export function names(action: BulkAction, columns: readonly Column[], record: LedgerRecord): boolean {
  if (record.erased) return false;
  if (action.kind === "revert") return record.adjustment?.ruleVersion === action.ruleVersion;
  if (action.kind === "admit") {
    const limits = { review_above: action.reviewAbove, review_below: action.reviewBelow };
    return record.status === "late" && !needsReview(limits, leadingValue(columns, record.score as Score));
  }
  const { matchId, ruleset, writer } = action;
  return (
    isResult(record) &&
    isInPeriod(action, record.time) &&
    (matchId === undefined || matchId === record.extras?.matchId) &&
    (ruleset === undefined || ruleset === record.extras?.ruleset) &&
    (writer === undefined || writer === record.writer)
  );
}

/** The records of a history, given oldest first, that the action names and has yet to be done to. */
export function targetsOf(
  action: BulkAction,
  columns: readonly Column[],
  history: readonly LedgerRecord[],
): Set<LedgerRecord> {
  // The copies that a merge made are corrected in its place.
  if (history.some(isLeaving)) return new Set();
  const named = history.filter((record) => names(action, columns, record));
  if (action.kind === "revert") {
    const keys = keysToRevert(action.ruleVersion, history);
    return new Set(named.filter((record) => keys.has(keyOf(record))));
  }
  const verdicts = new Verdicts(history);
  const isOpen = (record: LedgerRecord): boolean =>
    action.kind === "admit" ? verdicts.isPending(record) : verdicts.of(record).voidedBy === undefined;
  return new Set(named.filter(isOpen));
}

export function correctionFor(action: BulkAction, playerId: string, target: LedgerRecord): Correction {
  const { kind } = action;
  return kind === "revert"
    ? { kind, playerId, targetId: target.id, targetFrom: target.adjustment?.inheritedFrom }
    : { kind, playerId, eventId: target.id };
}

/** The rule's own reverts are about to fall, so what they undid counts as standing. */
function keysToRevert(ruleVersion: string, history: readonly LedgerRecord[]): Set<string> {
  const disarmed = history.map((record) =>
    record.adjustment?.kind === "revert" && record.adjustment.ruleVersion === ruleVersion
      ? { ...record, adjustment: { ...record.adjustment, targetId: "" } }
      : record,
  );
  return new Set(standingAdjustments(disarmed).map(keyOf));
}
