/** Tells a table in which two entrants share a name from a log in which a player has many rows. */
import { groupBy } from "../../contract/group-by.ts";
import type { BoardShape, Columns } from "../columns.ts";
import type { ResultRow } from "../results.ts";
import { HEADINGS, isHeading } from "./vocabulary.ts";

export interface Namesakes {
  /** Two rows that seem to be two people. */
  readonly rows: readonly [ResultRow, ResultRow];
  /** Whether the entrant column tells everyone apart. */
  readonly haveNumbers: boolean;
}

export function findNamesakes(
  results: readonly ResultRow[],
  header: readonly string[],
  columns: Columns,
  board: BoardShape,
): Namesakes | undefined {
  const heading = header[columns.player[0]];
  const isName = isHeading(heading, [...HEADINGS.playerName, ...HEADINGS.firstName]);
  const hasBibs = columns.entrant !== undefined && isHeading(header[columns.entrant], HEADINGS.entrant);
  if (/id$/i.test(heading) || !(isName || hasBibs || columns.place !== undefined)) return undefined;

  const byNumber = groupBy(results, (result) => result.entrant);
  const haveNumbers =
    !byNumber.has(undefined) &&
    [...byNumber.values()].every((rows) => rows.every((row) => row.playerId === rows[0].playerId));
  const byName = groupBy(results, (result) => result.playerId);
  const pair = (areTwo: (a: ResultRow, b: ResultRow) => boolean): Namesakes | undefined => {
    for (const [first, ...others] of byName.values()) {
      const second = others.find((other) => areTwo(first, other));
      if (second) return { rows: [first, second], haveNumbers };
    }
    return undefined;
  };
  if (hasBibs && haveNumbers) return pair((a, b) => a.entrant !== b.entrant && a.matchId === b.matchId);

  // Boards that add or replace scores expect many rows a player, unless each row has a place of its own.
  const isOneTable = columns.place !== undefined && results.filter((row) => row.listedRank === 1).length === 1;
  if (isLog(byName, results.length) || (board.operator !== "best" && !isOneTable)) return undefined;
  const isOneOccasion = (a: ResultRow, b: ResultRow): boolean =>
    a.time === b.time && a.matchId === b.matchId && a.eventId === undefined && a.scoreVersion === b.scoreVersion;
  const differ = (a: ResultRow, b: ResultRow): boolean =>
    `${a.score}` !== `${b.score}` || a.entrant !== b.entrant || a.listedRank !== b.listedRank;
  return pair((a, b) => (isOneTable || isOneOccasion(a, b)) && differ(a, b));
}

/** Whether repeated names mean a log and not namesakes: two rows a name on average, or one name on many rows. */
function isLog(byName: ReadonlyMap<string, readonly ResultRow[]>, rowCount: number): boolean {
  const mostNamesakes = Math.max(3, byName.size / 100);
  return rowCount >= 2 * byName.size || [...byName.values()].some((rows) => rows.length > mostNamesakes);
}
