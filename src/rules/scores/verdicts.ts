import { awaitsReview, type HistoryItem, keyOf, standingAdjustments, targetKeyOf } from "./refold.ts";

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

  /** It takes the player's records oldest first, and needs only the adjustments. */
  constructor(history: readonly HistoryItem[]) {
    const sets: string[] = [];
    const bans: string[] = [];
    for (const item of standingAdjustments(history)) {
      const { adjustment, id } = item;
      if (adjustment.kind === "void") this.#voids.set(adjustment.eventId, id);
      if (adjustment.kind === "admit") this.#admits.set(adjustment.eventId, id);
      if (adjustment.kind === "revert") this.#reverts.set(targetKeyOf(adjustment), id);
      if (adjustment.kind === "ban") bans.push(keyOf(item));
      if (adjustment.kind === "unban") for (const ban of bans.splice(0)) this.#successors.set(ban, id);
      if (adjustment.kind === "set") sets.push(keyOf(item));
      if (adjustment.kind === "set" && item.time >= (this.#set?.time ?? item.time)) this.#set = item;
    }
    for (const key of sets) if (this.#set && key !== keyOf(this.#set)) this.#successors.set(key, this.#set.id);
  }

  of(item: HistoryItem): Verdict {
    const { kind, id, time } = item;
    if (kind !== "event")
      return { revertedBy: this.#reverts.get(keyOf(item)), supersededBy: this.#successors.get(keyOf(item)) };
    const supersededBy = this.#set && time <= this.#set.time ? this.#set.id : undefined;
    return { voidedBy: this.#voids.get(id), admittedBy: this.#admits.get(id), supersededBy };
  }

  /** Whether an event still waits for a moderator. */
  isPending(event: HistoryItem): boolean {
    return awaitsReview(event) && !this.#voids.has(event.id) && !this.#admits.has(event.id);
  }
}
