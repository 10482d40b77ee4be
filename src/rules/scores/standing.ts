import type { Score } from "./score.ts";

/**
 * The id of the event behind a value, which settles a tie between two of the same millisecond. It is null for an
 * adjustment, which wins every tie, and undefined once the value has been stored: the index keeps no event ids.
 */
export type Source = string | null | undefined;

export interface Membership {
  /** Empty once the player has left the segment. */
  readonly value: string;
  readonly namedAt: number;
  readonly source?: Source;
}

/** All that the fold knows of a player. */
export interface Standing {
  /** Undefined until something counts. */
  score: Score | undefined;
  reachedAt: number;
  /** JSON text. */
  metadata: string | undefined;
  /** On a board where not every event counts: what the fold remembers of those that do. Kept as it is given. */
  tally: readonly number[] | undefined;
  source: Source;
  /** One for each segment name of the rules. */
  memberships: readonly (Membership | undefined)[];
  /** -1 for none. */
  scoreVersion: number;
  /** Events up to this time are superseded by a `set`. */
  setAt: number;
  banned: boolean;
  /** On a `sum` board: `reachedAt` is that of a non-zero event or a `set`. */
  moved: boolean;
  /** An event that has yet to arrive is void. */
  awaitsVoid: boolean;
}

export const NEVER: number = Number.NEGATIVE_INFINITY;
const NO_MEMBERSHIPS: readonly undefined[] = [];

export function emptyStanding(): Standing {
  return {
    score: undefined,
    reachedAt: 0,
    metadata: undefined,
    tally: undefined,
    source: undefined,
    memberships: NO_MEMBERSHIPS,
    scoreVersion: -1,
    setAt: NEVER,
    banned: false,
    moved: false,
    awaitsVoid: false,
  };
}

export function copyStanding(from: Standing): Standing {
  return {
    score: from.score,
    reachedAt: from.reachedAt,
    metadata: from.metadata,
    tally: from.tally,
    source: from.source,
    memberships: from.memberships,
    scoreVersion: from.scoreVersion,
    setAt: from.setAt,
    banned: from.banned,
    moved: from.moved,
    awaitsVoid: from.awaitsVoid,
  };
}

/** The score that the boards show, if any. */
export function listedScore(standing: Pick<Standing, "score" | "banned">): Score | undefined {
  return standing.banned ? undefined : standing.score;
}

export const SCORED = 1;
const BANNED = 2;
const MOVED = 4;
const AWAITS_VOID = 8;

/** A standing's booleans in four bits, as both the index and the ledger keep them. */
export function flagsOf(standing: Standing): number {
  const { score, banned, moved, awaitsVoid } = standing;
  return (score ? SCORED : 0) | (banned ? BANNED : 0) | (moved ? MOVED : 0) | (awaitsVoid ? AWAITS_VOID : 0);
}

export function standingWithFlags(flags: number): Standing {
  const standing = emptyStanding();
  standing.banned = (flags & BANNED) !== 0;
  standing.moved = (flags & MOVED) !== 0;
  standing.awaitsVoid = (flags & AWAITS_VOID) !== 0;
  return standing;
}

export function isListed(flags: number): boolean {
  return (flags & (SCORED | BANNED)) === SCORED;
}
