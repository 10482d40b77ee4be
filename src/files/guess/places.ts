/** Ranks a file's rows as a board would, and compares that with the places that the file lists. */

import { groupBy } from "../../contract/group-by.ts";
import type { BoardShape } from "../columns.ts";
import type { ResultRow } from "../results.ts";

export interface RankedRow {
  /** The row that gave the player their score, or on a `sum` board the last that added to it. */
  readonly result: ResultRow;
  readonly score: readonly number[];
  readonly rank: number;
}

export interface PlaceCheck {
  readonly listed: number;
  readonly agreeing: number;
  /** Places that differ only in how equal scores are ranked. */
  readonly withinTies: number;
  /** Of neighbouring rows that differ in place and score, the share in which the better score has the worse place. */
  readonly reversed: number | undefined;
  /** The best-ranked row that disagrees by more than a tie. */
  readonly example: RankedRow | undefined;
}

function valuesOf({ score }: ResultRow): number[] {
  return Array.isArray(score) ? score.map(Number) : [Number(score)];
}

function compare(board: BoardShape, a: readonly number[], b: readonly number[]): number {
  const i = a.findIndex((value, column) => value !== b[column]);
  if (i < 0) return 0;
  return a[i] < b[i] === (board.columns[i].order === "asc") ? -1 : 1;
}

/** Orders rows by time. Undated rows come last, in the order that they are given in. */
function byTime(a: ResultRow, b: ResultRow): number {
  return (a.time ?? Number.MAX_VALUE) - (b.time ?? Number.MAX_VALUE);
}

/** The ranking that these rows alone would make. */
export function rankResults(results: readonly ResultRow[], board: BoardShape): RankedRow[] {
  const standings = new Map<string, Omit<RankedRow, "rank">>();
  for (const result of results.toSorted(byTime)) {
    const before = standings.get(result.playerId);
    let score = valuesOf(result);
    if (before && board.operator === "best" && compare(board, score, before.score) >= 0) continue;
    if (before && board.operator === "sum") {
      if (score.every((value) => value === 0)) continue;
      score = score.map((value, i) => Number((value + before.score[i]).toFixed(board.columns[i].decimals)));
    }
    // A Map keeps the order of insertion, which is then the order in which the scores were reached.
    standings.delete(result.playerId);
    standings.set(result.playerId, { result, score });
  }
  const sorted = [...standings.values()].sort((a, b) => compare(board, a.score, b.score));
  let rank = 0;
  return sorted.map(({ result, score }, i) => {
    const isTied = i > 0 && board.ties !== "earliest" && compare(board, score, sorted[i - 1].score) === 0;
    if (!isTied) rank = board.ties === "dense" ? rank + 1 : i + 1;
    return { result, score, rank };
  });
}

/** Whether the rows list places, one row a player. The places in a log are those of many matches. */
export function listsPlaces(results: readonly ResultRow[]): boolean {
  return (
    results.some((result) => result.listedRank !== undefined) &&
    groupBy(results, (result) => result.playerId).size === results.length
  );
}

/** Sorts rows by the place that the file lists. Rows without one go last. */
export function inListedOrder(results: readonly ResultRow[]): ResultRow[] {
  return results.toSorted((a, b) => (a.listedRank ?? Number.MAX_VALUE) - (b.listedRank ?? Number.MAX_VALUE));
}

export function checkPlaces(results: readonly ResultRow[], board: BoardShape): PlaceCheck {
  const ranking = rankResults(inListedOrder(results), board);
  const isNearby = ({ score, result: { listedRank = 0 } }: RankedRow): boolean =>
    listedRank <= ranking.length && compare(board, score, ranking[listedRank - 1].score) === 0;
  const listed = ranking.filter(({ result }) => result.listedRank !== undefined);
  const differing = listed.filter(({ result, rank }) => result.listedRank !== rank);
  return {
    listed: listed.length,
    agreeing: listed.length - differing.length,
    withinTies: differing.filter(isNearby).length,
    reversed: reversedShare(results, board),
    example: differing.find((ranked) => !isNearby(ranked)),
  };
}

/**
 * The share of neighbouring rows in which the better score has the worse place. Comparing neighbours also works for one
 * page of a table, or a table for each division.
 */
export function reversedShare(results: readonly ResultRow[], board: BoardShape): number | undefined {
  const listed = results.filter((result) => result.listedRank !== undefined);
  const signs = listed
    .slice(1)
    .map(
      (b, i) =>
        compare(board, valuesOf(listed[i]), valuesOf(b)) * (Number(listed[i].listedRank) - Number(b.listedRank)),
    )
    .filter((sign) => sign !== 0);
  return signs.length === 0 ? undefined : signs.filter((sign) => sign < 0).length / signs.length;
}

/**
 * Whether the score column or the order must be wrong. An unrelated column reverses half of the neighbouring rows, the
 * wrong order all of them, and penalties only a few.
 */
export function disagreesWholesale({ listed, agreeing, withinTies, reversed = 0 }: PlaceCheck): boolean {
  return reversed > 0.8 || (reversed > 0.4 && agreeing + withinTies < listed / 2);
}
