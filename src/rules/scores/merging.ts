/**
 * What merging one player id into another does to their histories in a season:
 *
 *     guest   e1  e2  void e1  merge ┐                                            left, and unranked
 *     ana     e2  e7                 └► e1·guest  e2·guest  void e1·guest  merge  e9·guest  e10
 *                                       └──────────── copies ───────────┘         └ sent for guest afterwards
 *
 * An event keeps the id that it was sent for inside its event id. So an event id that both have counts for both, and the
 * fold needs to know nothing of merges.
 */
import type { Adjustment, ScoreEvent } from "./commands.ts";
import type { LedgerRecord } from "./record.ts";
import { emptyStanding, type Standing } from "./standing.ts";

/** A lone surrogate, which no id that a caller sends can hold. */
const SEPARATOR = "\ud800";

/** The id under which an event of `playerId` is kept by another id. One that has been through a merge stays as it is. */
export function mergedEventId(eventId: string, playerId: string): string {
  return eventId.includes(SEPARATOR) ? eventId : eventId + SEPARATOR + playerId;
}

/** The event id as it was sent, and the player id that it was sent for if that has been merged. */
export function splitEventId(id: string): [eventId: string, mergedFrom?: string] {
  return id.split(SEPARATOR) as [string, string?];
}

/** What an id keeps in a season once its history has gone to another. No fold gives `moved` without a score. */
export function leftStanding(): Standing {
  return { ...emptyStanding(), moved: true };
}

export function hasLeft({ moved, score }: Standing): boolean {
  return moved && score === undefined;
}

/** Whether this is the last record of an id that was merged into another. */
export function isLeaving({ adjustment }: Pick<LedgerRecord, "adjustment">): boolean {
  return adjustment?.kind === "merge" && adjustment.playerId === adjustment.from;
}

export function redirectEvent(event: ScoreEvent, into: string): ScoreEvent {
  return { ...event, playerId: into, eventId: mergedEventId(event.eventId, event.playerId) };
}

export function redirectAdjustment(adjustment: Adjustment, into: string): Adjustment {
  const from = adjustment.playerId as string;
  const redirected = { ...adjustment, playerId: into, mergedFrom: adjustment.mergedFrom ?? from };
  return "eventId" in redirected ? { ...redirected, eventId: mergedEventId(redirected.eventId, from) } : redirected;
}

/** An adjustment as its author sent it, before any merge redirected it. */
export function asSent({ mergedFrom, ...adjustment }: Adjustment): Adjustment {
  const sent = { ...adjustment, playerId: mergedFrom ?? adjustment.playerId } as Adjustment;
  return "eventId" in sent ? { ...sent, eventId: splitEventId(sent.eventId)[0] } : sent;
}

export type Copy = Pick<
  LedgerRecord,
  "kind" | "status" | "id" | "fingerprint" | "writer" | "time" | "score" | "extras" | "adjustment"
>;

/**
 * The copies that `into` gets of the records of `from`. Expiries and placements are worked out afresh, and bans that
 * came from `into` are there already. A copied event needs no fingerprint: its retries are answered from the original.
 */
export function copiesOf(history: readonly LedgerRecord[], from: string, into: string): Copy[] {
  return history.flatMap((record): Copy | [] => {
    const { kind, status, id, fingerprint, writer, time, score, extras, adjustment } = record;
    const same = { status, writer, time, score, extras };
    if (kind === "event" || kind === "copy")
      return { ...same, kind: "copy", id: mergedEventId(id, from), fingerprint: 0, adjustment: undefined };
    if (!adjustment || adjustment.kind === "expire" || isLeaving(record)) return [];
    const { copiedThrough = [] } = adjustment;
    if (copiedThrough[0] === into) return [];
    const copied = { ...redirectAdjustment(adjustment, into), copiedThrough: [from, ...copiedThrough] };
    return { ...same, kind, id, fingerprint, adjustment: copied };
  });
}

/** An unban that was copied lifts only the bans of the history that it came from. */
export function lifts({ copiedThrough: path = [] }: Adjustment, ban: Adjustment): boolean {
  return path.every((playerId, i) => playerId === ban.copiedThrough?.[i]);
}
