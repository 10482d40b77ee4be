/** What one node asks of another, as JSON. */
import type { Work } from "../../engine/write/work.ts";
import type { Caller } from "../../rules/access.ts";
import type { Failure, Rejection } from "../../rules/refusal.ts";
import type { Outcome, Receipt, SeasonRef } from "../../rules/scores/commands.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Beat } from "../../store/cluster.ts";
import type { DocumentChange } from "../../store/store.ts";

export const TICKET_HEADER = "rankledger-ticket";

export interface PartitionAddress {
  readonly board: string;
  readonly stream: number;
  readonly partition: number;
}

export type PeerRequest =
  | ({ readonly type: "work"; readonly work: Work } & PartitionAddress)
  /** Answered with a loan's number once the lane stands still. */
  | ({ readonly type: "borrow" } & PartitionAddress)
  | { readonly type: "give back"; readonly loan: number }
  | { readonly type: "call"; readonly operation: string; readonly input: unknown; readonly caller: Caller }
  | { readonly type: "documents"; readonly changes: readonly DocumentChange[] }
  | { readonly type: "ids"; readonly count: number };

export interface PeerMessage {
  /** The sender's catalog is this new, so the recipient's must be. */
  readonly revision: number;
  readonly errands: readonly PeerRequest[];
}

export interface PeerReply {
  readonly results: readonly { readonly value?: unknown; readonly failure?: Failure }[];
  /** Once the sender has followed this beat, it can show what was done. */
  readonly beat: Beat | undefined;
}

type ShortReceipt = [status: Receipt["status"], season: number, version: number, score: Score | null, rank: number];

/** Each season is named once. */
export interface ShortOutcomes {
  readonly seasons: readonly SeasonRef[];
  readonly outcomes: readonly (ShortReceipt | Rejection)[];
}

export function shorten(outcomes: readonly Outcome[]): ShortOutcomes {
  const seasons: SeasonRef[] = [];
  const short = outcomes.map((outcome): ShortReceipt | Rejection => {
    if (outcome.status === "rejected") return outcome;
    const { seasonId, columns } = outcome.season;
    let season = seasons.findIndex((known) => known.seasonId === seasonId);
    if (season < 0) season = seasons.push({ seasonId, columns }) - 1;
    return [outcome.status, season, outcome.version, outcome.score ?? null, outcome.rank ?? 0];
  });
  return { seasons, outcomes: short };
}

export function lengthen({ seasons, outcomes }: ShortOutcomes): Outcome[] {
  return outcomes.map((outcome) => {
    if (!Array.isArray(outcome)) return outcome;
    const [status, season, version, score, rank] = outcome;
    return { status, season: seasons[season], version, score: score ?? undefined, rank: rank || undefined };
  });
}
