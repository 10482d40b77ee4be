import type { Zone } from "../leagues/zones.ts";

/** What a reward or a claim comes to. */
export interface Payment {
  readonly bracket?: string;
  readonly amount?: number;
  /** Null if the player's team reached no bracket, and undefined if the season has no teams. */
  readonly teamBracket?: string | null;
}

/** Where a player finished in a league. */
export interface Finish {
  readonly division: string;
  readonly cohort: string;
  readonly zone: Zone;
}

export function isOwed(payment: Payment | undefined): boolean {
  return !paysAlike(payment, undefined);
}

export function paysAlike(a: Payment | undefined, b: Payment | undefined): boolean {
  return (
    a?.bracket === b?.bracket &&
    (a?.amount ?? 0) === (b?.amount ?? 0) &&
    (a?.teamBracket ?? null) === (b?.teamBracket ?? null)
  );
}
