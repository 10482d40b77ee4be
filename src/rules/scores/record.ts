import type { Adjustment, EventExtras, RecordedStatus } from "./commands.ts";
import type { Score } from "./score.ts";
import type { Standing } from "./standing.ts";

/** A `copy` is an event that a merge brought from another id's history. */
export const RECORD_KINDS = ["event", "adjustment", "erasure", "placement", "copy"] as const;
export const NO_RECORD = -1;

/** What a record does to the index. Applying it takes no rules, so that changing those cannot change history. */
export interface Effect {
  /** The player's number in the season, given in order of arrival. */
  readonly player: number;
  /** Where the writer found the player in the index, which spares it a second search. It is never stored. */
  readonly handle?: number;
  /** The same player's record before this one. */
  readonly previous: number;
  /** The id, on a player's first record. */
  readonly newPlayerId: string | undefined;
  /** The player is erased. `newPlayerId` is then a stand-in, which keeps their place among ties. */
  readonly erased: boolean;
  /** On an erasure: the stand-in that replaces the id from here on. */
  readonly standIn: string | undefined;
  /** When the event was completed, or the adjustment takes effect. */
  readonly time: number;
  /** Undefined when nothing changed. */
  readonly after: Standing | undefined;
}

/** One decided event or adjustment. */
export interface LedgerRecord extends Effect {
  readonly kind: (typeof RECORD_KINDS)[number];
  readonly status: RecordedStatus;
  /** The event id or adjustment id. */
  readonly id: string;
  /** 52 bits of a keyed hash: of the player id and event id, or of the adjustment id. */
  readonly fingerprint: number;
  readonly writer: string;
  /** What the event or the `set` carried. */
  readonly score: Score | undefined;
  readonly before: Pick<Standing, "score" | "banned">;
  readonly extras: EventExtras | undefined;
  /** `extras` as JSON, where the writer has that at hand. */
  readonly extrasJson?: string;
  readonly adjustment: Adjustment | undefined;
  /** The stand-in as rows spell it, if that is without its padding. */
  readonly unpaddedStandIn?: string;
}

/** Whether a record is a match result, first-hand or copied. */
export function isResult({ kind }: Pick<LedgerRecord, "kind">): boolean {
  return kind === "event" || kind === "copy";
}

export function storedStandIn(record: Pick<LedgerRecord, "standIn" | "unpaddedStandIn">): string | undefined {
  return record.unpaddedStandIn ?? record.standIn;
}

/** The player's score once the record was made. */
export function scoreAfter(record: LedgerRecord): Score | undefined {
  return (record.after ?? record.before).score;
}

export function bannedAfter(record: LedgerRecord): boolean {
  return (record.after ?? record.before).banned;
}
