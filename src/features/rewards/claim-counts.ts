/**
 * The trace by which `verify` sees that a claim is gone. The write that stores a claim also counts it, in one of many
 * counters chosen by the player's number, so that claims seldom race for one. A counter holds no id, and erasure leaves it.
 *
 *     {stream}/{counter}   how many claims it has counted, and the sum of their players' numbers
 */
import type { Context } from "../../engine/index.ts";
import type { DocumentChange } from "../../store/store.ts";
import { type Claim, claimPrefix } from "./claim-documents.ts";

export const CLAIM_COUNT = "claim count";
const COUNTERS = 4096;

export interface ClaimCount {
  readonly claims: number;
  readonly playerSum: number;
}

export interface CountedClaim extends Claim {
  /** Its place among the claims of its counter, from 1. */
  readonly serial: number;
}

export const NO_CLAIMS: ClaimCount = { claims: 0, playerSum: 0 };

export function counterKey(stream: number, player: number): string {
  return claimPrefix(stream) + (player % COUNTERS);
}

export function withClaim({ claims, playerSum }: ClaimCount, player: number): ClaimCount {
  return { claims: claims + 1, playerSum: playerSum + player };
}

/** The claim as it is to be stored, and the change that must go with it. */
export async function countClaim(
  { store }: Context,
  stream: number,
  claim: Claim,
): Promise<[CountedClaim, DocumentChange]> {
  const key = counterKey(stream, claim.player);
  const stored = await store.documents.get(CLAIM_COUNT, key);
  const count = withClaim(stored ? JSON.parse(stored.body as string) : NO_CLAIMS, claim.player);
  const change = { kind: CLAIM_COUNT, key, body: JSON.stringify(count), expect: stored?.revision ?? 0 };
  return [{ ...claim, serial: count.claims }, change];
}

export async function readCounts({ catalog }: Context, stream: number): Promise<Map<string, ClaimCount>> {
  const counts = new Map<string, ClaimCount>();
  for await (const page of catalog.pages(CLAIM_COUNT, claimPrefix(stream)))
    for (const { key, body } of page) counts.set(key, JSON.parse(body as string));
  return counts;
}
