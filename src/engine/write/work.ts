import { type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment, Placing } from "../../rules/scores/commands.ts";
import { timeText } from "../../rules/time.ts";
import type { WriteOptions } from "../gateway.ts";
import type { EventList } from "./event-batch.ts";

/** What one partition's writer is asked to do. */
export type Work = WriteOptions &
  (
    | {
        readonly kind: "events";
        readonly items: EventList;
        /** The segment names that the request's boards declare. A board passes over those that it does not. */
        readonly sharedSegments?: readonly string[];
        /** An atomic batch for several partitions, which the node that writes the first commits: see cross-partition.ts. */
        readonly spansPartitions?: boolean;
      }
    | {
        readonly kind: "adjustments";
        readonly items: readonly Adjustment[];
        /** Spends their ids on the whole board, under this token; 0 outside a cluster. See adjustment-ids.ts. */
        readonly token?: number;
      }
    | { readonly kind: "placements"; readonly items: readonly Placing[] }
  );

export type EventWork = Extract<Work, { kind: "events" }>;

/** One waiter can wait for many things, and tells them apart by `slot`. Only the first answer for each counts. */
export interface Waiter<T> {
  resolve(value: T, slot: number): void;
  reject(error: unknown, slot: number): void;
}

/** Stands in for an outcome that must wait for a read of the ledger. Nobody is ever answered with it. */
export const UNDECIDED: Rejection = reject("internal", "the command was not decided");

/** The season was discarded after the command was routed to it. The writer routes it again, or answers 503. */
export const SEASON_REPLACED: Rejection = reject("unavailable", "the season has just been replaced");

export const PLAYER_ERASED: Rejection = reject("player_erased", "the player was erased after this happened");

export function datedAhead(code: "invalid_event" | "invalid_adjustment", field: string, time: number): Rejection {
  return reject(code, `${field} ${timeText(time)} is more than five minutes ahead of the server's clock`);
}

export function idTaken({ adjustmentId }: Adjustment): Rejection {
  return reject("adjustment_conflict", `adjustment ${JSON.stringify(adjustmentId)} was recorded with other contents`);
}

export function playerIdsOf(work: Work): string[] {
  return work.kind === "events" ? work.items.playerIds() : work.items.map((item) => item.playerId ?? "");
}
