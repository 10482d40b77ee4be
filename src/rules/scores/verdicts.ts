import type { Adjustment } from "./commands.ts";
import { isLeaving, lifts } from "./merging.ts";
import { isResult } from "./record.ts";
import { awaitsReview, type HistoryItem, keyOf, standingAdjustments, standingSets, targetKeyOf } from "./refold.ts";

/** The ids of the adjustments that bear on one record. */
export interface Verdict {
  readonly voidedBy?: string;
  readonly admittedBy?: string;
  readonly supersededBy?: string;
  readonly revertedBy?: string;
}

/** What a player's adjustments make of each of their records, as `refold` reads them. */
export class Verdicts {
  readonly #voids = new Map<string, string>();
  readonly #admits = new Map<string, string>();
  readonly #reverts = new Map<string, string>();
  /** By the key of a ban or a set. */
  readonly #successors = new Map<string, string>();
  readonly #set: HistoryItem | undefined;
  /** A merge has copied the history to another id, where it is corrected from then on. */
  readonly #hasLeft: boolean;

  /** It takes the player's records oldest first, and needs only the adjustments. */
  constructor(history: readonly HistoryItem[]) {
    const adjustments = standingAdjustments(history);
    const sets = standingSets(adjustments);
    this.#set = sets.at(-1);
    this.#hasLeft = adjustments.some(isLeaving);
    const bans = new Map<string, Adjustment>();
    for (const item of adjustments) {
      const { adjustment, id } = item;
      if (adjustment.kind === "void") this.#voids.set(adjustment.eventId, id);
      if (adjustment.kind === "admit") this.#admits.set(adjustment.eventId, id);
      if (adjustment.kind === "revert") this.#reverts.set(targetKeyOf(adjustment), id);
      if (adjustment.kind === "ban" && bans.set(keyOf(item), adjustment)) this.#successors.delete(keyOf(item));
      if (adjustment.kind === "unban")
        for (const [key, ban] of bans) if (lifts(adjustment, ban) && bans.delete(key)) this.#successors.set(key, id);
      if (adjustment.kind === "set" && this.#set && !sets.includes(item))
        this.#successors.set(keyOf(item), this.#set.id);
    }
  }

  of(item: HistoryItem): Verdict {
    const { id, time } = item;
    if (!isResult(item))
      return { revertedBy: this.#reverts.get(keyOf(item)), supersededBy: this.#successors.get(keyOf(item)) };
    const supersededBy = this.#set && time <= this.#set.time ? this.#set.id : undefined;
    return { voidedBy: this.#voids.get(id), admittedBy: this.#admits.get(id), supersededBy };
  }

  /** Whether an event still waits for a moderator. */
  isPending(event: HistoryItem): boolean {
    return awaitsReview(event) && !this.#hasLeft && !this.#voids.has(event.id) && !this.#admits.has(event.id);
  }
}
