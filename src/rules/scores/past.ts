import { withSeatOf } from "../leagues/seats.ts";
import type { Rules } from "../settings.ts";
import type { Adjustment } from "./commands.ts";
import { readTally } from "./counting.ts";
import { type FoldEvent, foldEvent, unfoldEvent } from "./fold.ts";
import { splitEventId } from "./merging.ts";
import { isResult } from "./record.ts";
import {
  awaitsReview,
  type HistoryItem,
  keyOf,
  outOfAttempts,
  refold,
  standingAdjustments,
  targetKeyOf,
} from "./refold.ts";
import type { Standing } from "./standing.ts";

type AboutEvent = Adjustment & { readonly kind: "void" | "admit" };

/** The voids and admissions that stand: by key, and counted for each event. */
interface EventVerdicts {
  readonly byKey: Map<string, AboutEvent>;
  readonly counts: Map<string, { void: number; admit: number }>;
}

/**
 * A player's whole history while a commit is decided. Any adjustment can be folded from the start, but one that only
 * takes an event out or lets one in is usually a single step, so that voiding all of a cheat's events is not quadratic.
 */
export class Past {
  /** The latest time of any record. */
  newest: number = Number.NEGATIVE_INFINITY;
  readonly #rules: Rules;
  readonly #items: HistoryItem[] = [];
  #events: Map<string, HistoryItem> | undefined;
  /** By the id that they were sent with, the ids of the events that came for merged players. */
  #mergedIds: Map<string, string[]> | undefined;
  #verdicts: EventVerdicts | undefined;
  /** Score versions make the order of arrival matter, so then there are no single steps. */
  #versioned = false;
  #folded = false;

  constructor(rules: Rules, items: readonly HistoryItem[]) {
    this.#rules = rules;
    for (const item of items) this.add(item);
  }

  add(item: HistoryItem): void {
    this.#items.push(item);
    this.newest = Math.max(this.newest, item.time);
    this.#versioned ||= item.extras?.scoreVersion !== undefined;
    if (isResult(item)) this.#events?.set(item.id, item);
    if (isResult(item)) this.#mergedIds = undefined;
    if (!this.#verdicts || !item.adjustment || item.status === "shadow") return;
    const change = changeOf(this.#verdicts, item.adjustment);
    if (change) record(this.#verdicts, item, change);
    else if (item.adjustment.kind === "revert") this.#verdicts = undefined;
  }

  event(eventId: string): HistoryItem | undefined {
    this.#events ??= new Map(this.#items.flatMap((item) => (isResult(item) ? [[item.id, item]] : [])));
    return this.#events.get(eventId);
  }

  /** The events that a correction may mean by an id: the player's own, or else any of the ids merged into theirs. */
  eventIdsMeant(eventId: string): readonly string[] {
    if (this.event(eventId)) return [eventId];
    if (!this.#mergedIds) {
      this.#mergedIds = new Map();
      for (const id of this.#events?.keys() ?? []) {
        const [sentId, mergedFrom] = splitEventId(id);
        if (mergedFrom !== undefined) this.#mergedIds.set(sentId, [...(this.#mergedIds.get(sentId) ?? []), id]);
      }
    }
    return this.#mergedIds.get(eventId) ?? [eventId];
  }

  /** The standing once another history is added, without any seat in a league. */
  standingWith(items: readonly HistoryItem[]): Standing | "overflow" {
    return refold(this.#rules, this.#items.concat(items));
  }

  /** Whether an event that is about to be added comes after the player's last attempt, void or not. */
  isOutOfAttempts(event: HistoryItem, before: Standing): boolean {
    const { counting, columns } = this.#rules;
    if (readTally(before.tally, columns.length).attempts < (counting?.maxAttempts ?? Infinity)) return false;
    const others = this.#items.filter(
      ({ adjustment }) => adjustment?.kind !== "void" || adjustment.eventId !== event.id,
    );
    return outOfAttempts(this.#rules, others.concat(event)).has(event.id);
  }

  /** The standing once `item` is added, given the one before it. */
  standingAfter(item: HistoryItem, before: Standing): Standing | "overflow" {
    const stepped =
      this.#folded &&
      !this.#versioned &&
      !this.#rules.counting &&
      item.adjustment &&
      this.#step(item.adjustment, before);
    this.#folded = true;
    if (stepped && typeof stepped !== "string") return stepped;
    const refolded = refold(this.#rules, this.#items.concat(item));
    return this.#rules.league && refolded !== "overflow" ? withSeatOf(this.#rules, refolded, before) : refolded;
  }

  #step(adjustment: Adjustment, before: Standing): ReturnType<typeof foldEvent> | undefined {
    this.#verdicts ??= verdictsOf(this.#items);
    const change = changeOf(this.#verdicts, adjustment);
    if (!change) return undefined;
    const { kind, eventId } = change.verdict;
    const event = this.event(eventId);
    if (!event) return change.by > 0 ? { ...before, awaitsVoid: true } : undefined;
    const counts = this.#verdicts.counts.get(eventId) ?? { void: 0, admit: 0 };
    const isCounted = (held: typeof counts): boolean => held.void === 0 && (held.admit > 0 || !awaitsReview(event));
    const willCount = isCounted({ ...counts, [kind]: counts[kind] + change.by });
    if (willCount === isCounted(counts)) return before;
    return (willCount ? foldEvent : unfoldEvent)(this.#rules, before, event as FoldEvent);
  }
}

interface Change {
  readonly verdict: AboutEvent;
  readonly by: 1 | -1;
}

/** Undefined unless the adjustment is a void or an admission, or reverts one that stands. */
function changeOf({ byKey }: EventVerdicts, adjustment: Adjustment): Change | undefined {
  if (adjustment.kind === "void" || adjustment.kind === "admit") return { verdict: adjustment, by: 1 };
  const verdict = adjustment.kind === "revert" ? byKey.get(targetKeyOf(adjustment)) : undefined;
  return verdict && { verdict, by: -1 };
}

function record({ byKey, counts }: EventVerdicts, item: HistoryItem, { verdict, by }: Change): void {
  const held = counts.get(verdict.eventId) ?? { void: 0, admit: 0 };
  counts.set(verdict.eventId, { ...held, [verdict.kind]: held[verdict.kind] + by });
  if (by > 0) byKey.set(keyOf(item), verdict);
  else byKey.delete(keyOf({ id: verdict.adjustmentId, adjustment: verdict }));
}

function verdictsOf(items: readonly HistoryItem[]): EventVerdicts {
  const verdicts: EventVerdicts = { byKey: new Map(), counts: new Map() };
  for (const item of standingAdjustments(items)) {
    const { adjustment } = item;
    if (adjustment.kind === "void" || adjustment.kind === "admit")
      record(verdicts, item, { verdict: adjustment, by: 1 });
  }
  return verdicts;
}
