import type { Previous } from "../leagues/seats.ts";
import { type Rejection, reject } from "../refusal.ts";
import type { Column } from "../settings.ts";
import type { Score, SentScore } from "./score.ts";

/** Null leaves the segment. */
export type Segments = Readonly<Record<string, string | null>>;

/** One match result for one player, well-formed but not yet held against a board's rules. */
export interface ScoreEvent {
  readonly playerId: string;
  readonly eventId: string;
  readonly score: SentScore;
  /** Milliseconds since 1970, like every time in the domain. */
  readonly completedAt: number;
  readonly extras: EventExtras | undefined;
  /** `extras` as the ledger stores them, if they are in that form already. */
  readonly extrasJson?: string;
}

export interface EventExtras {
  readonly matchId?: string;
  readonly scoreVersion?: number;
  readonly ruleset?: string;
  readonly segments?: Segments;
  /** JSON text. */
  readonly metadata?: string;
}

export type BanScope = "season" | "board" | "all";

export type Correction =
  | {
      readonly kind: "set";
      readonly playerId: string;
      readonly score: SentScore;
      readonly scoreVersion?: number;
      readonly effectiveAt?: number;
      /** When the score counts as reached, if that is not `effectiveAt`. */
      readonly reachedAt?: number;
      readonly segments?: Segments;
      /** JSON text. Only carry-over gives it. */
      readonly metadata?: string;
    }
  | { readonly kind: "void" | "admit"; readonly playerId: string; readonly eventId: string }
  | { readonly kind: "ban"; readonly playerId: string; readonly scope: BanScope }
  /** With no scope, it covers the board. */
  | { readonly kind: "unban"; readonly playerId: string; readonly scope?: Exclude<BanScope, "board"> }
  | { readonly kind: "move"; readonly playerId: string; readonly segments: Segments }
  /** Takes the events up to a time out of a board's window. Only the service makes it. */
  | { readonly kind: "expire"; readonly playerId: string; readonly upTo: number }
  /** Gives the history of `from` to `into`, and is recorded for each. Only a merge of players makes it. */
  | {
      readonly kind: "merge";
      readonly playerId: string;
      readonly from: string;
      readonly into: string;
      readonly mergeId: string;
      /** Where the history ends, if it is in another partition. */
      readonly source?: { readonly partition: number; readonly last: number };
    }
  /** The ledger adds the player that the target is about, and the season that it was made in if that is another. */
  | { readonly kind: "revert"; readonly targetId: string; readonly playerId?: string; readonly targetFrom?: string };

export type Adjustment = Correction & {
  readonly adjustmentId: string;
  readonly reason: string;
  /** JSON text. */
  readonly evidence?: string;
  readonly ruleVersion?: string;
  /** The season that it was made in, when it reached this one as part of a wider ban. */
  readonly inheritedFrom?: string;
  /** The id that it was made for, when that has been merged into this player's. */
  readonly mergedFrom?: string;
  /** Set on a copy that a merge made: the ids whose histories it came through, the latest first. */
  readonly copiedThrough?: readonly string[];
};

export const EXPIRY_AUTHOR = "window_days";

/** `mark` must be unique on the board. */
export function expiryOf(playerId: string, upTo: number, mark: string): Adjustment {
  return { kind: "expire", playerId, upTo, adjustmentId: `expiry:${mark}`, reason: "older than the board's window" };
}

/** What a league's ended season hands on for a player. With no division, it only seats a player who is waiting. */
export interface Placing {
  readonly playerId: string;
  readonly division?: string;
  readonly previous?: Previous;
  /** An erasure that reaches this time voids it. */
  readonly asOf?: number;
}

/** `held` waits for a moderator; `shadow` came from an anti-cheat rule that is only being tried. */
export const RECORDED_STATUSES = ["applied", "unchanged", "stale", "late", "held", "shadow"] as const;
export type RecordedStatus = (typeof RECORDED_STATUSES)[number];

/** The season that answered a command. */
export interface SeasonRef {
  readonly seasonId: string;
  readonly columns: readonly Column[];
}

export interface Receipt {
  readonly status: RecordedStatus | "duplicate";
  readonly season: SeasonRef;
  version: number;
  /** The player's standing, if they have one. */
  readonly score: Score | undefined;
  /** Present when asked for and the player is ranked. */
  rank: number | undefined;
  readonly banned: boolean;
}

export type Outcome = Receipt | Rejection;

/** The answer for the sound events of an atomic batch in which another was rejected. */
export const BATCH_ABORTED: Rejection = reject(
  "conflict",
  "not recorded: another event of this atomic batch was rejected",
);
