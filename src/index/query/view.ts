import type { Segments } from "../../rules/scores/commands.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";

/** A spot in the order that names no player id, and means the same on every node. */
export interface Place {
  readonly score: Score;
  readonly reachedAt: number;
  /** The player's number in the season. */
  readonly player: number;
}

/** A ranked player, copied out of shared memory. */
export interface Entry extends Place {
  /** Null once the player is erased. */
  readonly playerId: string | null;
  readonly segments: Segments | undefined;
  /** JSON text. */
  readonly metadata: string | undefined;
  readonly scoreVersion?: number;
  /** Where the player lives in this process. Only views look inside. */
  readonly handle: number;
  /** Filled in by the queries. */
  rank: number;
}

/**
 * What a view makes its entries from. An object literal would do, but V8 goes on copying a literal's first layout after
 * some field has changed from integer to float, and then converts every copy, at twice the cost of making it.
 */
export class ListedEntry implements Entry {
  score: Score;
  reachedAt: number;
  player: number;
  playerId: string | null;
  segments: Segments | undefined = undefined;
  metadata: string | undefined = undefined;
  scoreVersion: number | undefined = undefined;
  handle: number;
  rank = 0;

  constructor(score: Score, reachedAt: number, player: number, playerId: string | null, handle: number) {
    this.score = score;
    this.reachedAt = reachedAt;
    this.player = player;
    this.playerId = playerId;
    this.handle = handle;
  }
}

/** One ranking at one version. Every call is synchronous, and throws a `Miss` if what it needs must be fetched first. */
export interface View {
  readonly rules: Rules;
  readonly total: number;
  /** The entries of these players, in the order asked. */
  find(playerIds: readonly string[]): (Entry | undefined)[];
  /** Up to `count` entries in order, from a position counted from 0. */
  slice(from: number, count: number): Entry[];
  /** How many entries are listed before this one. */
  positionOf(entry: Entry): number;
  /** How many entries are listed before a place, and how many up to and including it. */
  around(place: Place): { readonly before: number; readonly through: number } | undefined;
  /** For each entry, how many players rank above it under the season's tie rule. */
  countAbove(entries: readonly Entry[]): number[];
  /** How many players have a better score. A shorter score compares the leading columns only. */
  countBetter(score: Score): number;
  /** How many players have this score or a better one. */
  countAtLeast(score: Score): number;
  /** How many different scores are better. Dense boards only. */
  countBetterScores(score: Score): number;
  /** The score with this dense rank. Dense boards only. */
  scoreOfDenseRank(rank: number): Score | undefined;
  /** Negative when `a` is listed first. */
  compare(a: Entry, b: Entry): number;
}

/** The teams of one version. An entry's `playerId` is the team's id. */
export interface Teams extends View {
  /** How many ranked players the team has, whether or not they count towards its score. */
  membersOf(team: Entry): number;
}
