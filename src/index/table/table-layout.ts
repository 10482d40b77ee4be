/**
 * A table is one version of a season as ten lists, which are read a block at a time:
 *
 *     ids ───────┐                       ┌── members ◄── values
 *     (by id)    ├─► listed | unlisted ◄─┘   (by value,   (by name and text)
 *     numbers ───┘   (by rank) (the rest)    then by rank)
 *     (by number)
 *
 * An arrow is a position: a player's index among the listed, or past those, among the unlisted. The teams have the four
 * lists on the left once more. Partitions are merged, and player n of partition p has the number n × partitions + p.
 * Any change here, or to a block, needs a new `TABLE_FORMAT`.
 */
import type { Rules } from "../../rules/settings.ts";

export const TABLE_FORMAT = 1;
/** A block holds 2 to the power of this many rows. */
export const BLOCK_BITS = 8;

/** All that must be known of a table to read its blocks. */
export interface TableContents {
  readonly blockBits: number;
  /** How many rows each list has, by its id. */
  readonly counts: readonly number[];
}

export interface ListKind {
  readonly id: number;
  /** It is searched by this many of each row's first numbers, and first texts. */
  readonly keyNumbers: number;
  readonly keyTexts: number;
}

export type RankingLists = Record<"listed" | "unlisted" | "ids" | "numbers", ListKind>;

export function rankingLists({ columns }: Rules, of: "players" | "teams"): RankingLists {
  const first = of === "players" ? 0 : 4;
  return {
    listed: { id: first, keyNumbers: columns.length, keyTexts: 0 },
    unlisted: { id: first + 1, keyNumbers: 0, keyTexts: 0 },
    ids: { id: first + 2, keyNumbers: 0, keyTexts: 1 },
    numbers: { id: first + 3, keyNumbers: 0, keyTexts: 0 },
  };
}

export const MEMBERS: ListKind = { id: 8, keyNumbers: 2, keyTexts: 0 };
export const VALUES: ListKind = { id: 9, keyNumbers: 0, keyTexts: 1 };
export const LIST_COUNT = 10;

/** The numbers of a listed or unlisted row, which follow those of its score. */
export const FIELD = {
  reachedAt: 0,
  number: 1,
  /** The player's last record in their partition. */
  last: 2,
  erased: 3,
  /** -1 for none. */
  scoreVersion: 4,
  /** How many players, and how many different scores, are better. */
  better: 5,
  betterScores: 6,
  /** In a league: the `namedAt` of the player's division. */
  seatedAt: 7,
  /** For a team: its ranked players. */
  members: 8,
} as const;
/** Its texts. An erased player's id is their stand-in. There is a value for each segment name, empty for none. */
export const TEXT = { id: 0, metadata: 1, segments: 2 } as const;

/** The one number of a row of `ids` or `numbers`. A number that no player has gets -1. */
export const POSITION = 0;
/** A member's group is the index of the first member with the same value. `betterScores` counts within the group. */
export const MEMBER = { group: 0, position: 1, betterScores: 2 } as const;
/** A value's text is the index of its name, as one digit, and then the value. */
export const VALUE = { group: 0, players: 1 } as const;

/** Names a block within its table. Level 0 has the rows, and each level above the first key of each block below. */
export function blockKey(list: ListKind, level: number, index: number): number {
  return index * 256 + level * 16 + list.id;
}
