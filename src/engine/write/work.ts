import { type Rejection, reject } from "../../rules/refusal.ts";
import type { Adjustment, Outcome, Receipt, ScoreEvent } from "../../rules/scores/commands.ts";
import { scoreAfter } from "../../rules/scores/record.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { timeText } from "../../rules/time.ts";
import { LedgerReads } from "../decide/ledger-reads.ts";
import type { WriteOptions } from "../gateway.ts";
import type { StoredRecord } from "../ledger/history.ts";
import type { Board } from "../seasons/board.ts";

/** What one partition's writer is asked to do. It is plain JSON, so that it can be sent to another node. */
export type Work = WriteOptions &
  (
    | { readonly kind: "events"; readonly items: readonly ScoreEvent[] }
    | {
        readonly kind: "adjustments";
        readonly items: readonly Adjustment[];
        /** Spends their ids on the whole board, under this token; 0 outside a cluster. See adjustment-ids.ts. */
        readonly token?: number;
      }
  );

/** Hands work to whoever writes a lane: this node, or in a cluster another. Afterwards this node's reads show it. */
export type Dispatch = (board: Board, season: SeasonEntry, partition: number, work: Work) => Promise<Outcome[]>;

export interface Waiter<T> {
  resolve(value: T): void;
  reject(error: unknown): void;
}

export interface Repeat {
  readonly receipt: Receipt;
  readonly season: SeasonEntry;
  readonly partition: number;
  readonly record: number;
}

/** One attempt to decide a piece of work, with what it has read from the ledger so far. */
export class Case {
  #dossier: LedgerReads | undefined;
  /** Answers that repeat a record of a partitioned season, whose version has yet to be looked up. */
  repeats: Repeat[] | undefined;

  get dossier(): LedgerReads {
    this.#dossier ??= new LedgerReads();
    return this.#dossier;
  }

  get wanting(): boolean {
    return this.#dossier?.wanting ?? false;
  }

  /** The first answer to a stored record, again. */
  repeat(season: SeasonEntry, partition: number, { record, version, number }: StoredRecord): Receipt {
    const seasonRef = { seasonId: season.seasonId, columns: season.rules.columns };
    const receipt: Receipt = {
      status: "duplicate",
      season: seasonRef,
      version,
      score: scoreAfter(record),
      rank: undefined,
    };
    if (season.rules.partitions > 1) {
      this.repeats ??= [];
      this.repeats.push({ receipt, season, partition, record: number });
    }
    return receipt;
  }
}

/** Stands in for an outcome that the dossier has yet to make possible. Nobody is ever answered with it. */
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
