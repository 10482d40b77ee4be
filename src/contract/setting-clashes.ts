/** The settings that cannot go together, each with the reason. docs/competitions.md lists the pairs that can. */
import { LIMITS } from "./limits.ts";
import type { SettingsFields as Fields } from "./settings-fields.ts";

/** The segments that hold a player's seat in a league. They follow the board's own. */
export const SEAT_SEGMENTS: readonly string[] = ["division", "cohort"];

const CLASHES: readonly [clashes: (board: Fields) => unknown, reason: string][] = [
  [(board) => (board.min_score ?? -Infinity) > (board.max_score ?? Infinity), "min_score is above max_score"],
  [
    (board) => (board.review_below ?? -Infinity) > (board.review_above ?? Infinity),
    "review_below is above review_above, which would hold every event",
  ],
  [
    (board) => board.columns && (board.order !== "desc" || board.decimals !== 0),
    "with columns, give order and decimals on each column and not on the board",
  ],
  [
    (board) => board.ties === "dense" && board.partitions > 1,
    "dense ties need partitions: 1, since dense ranks do not add across partitions",
  ],
  [
    (board) => board.best_of && board.operator !== "sum",
    "best_of needs operator: sum, since it chooses the events that are added up",
  ],
  [
    (board) => board.window_days && board.max_attempts,
    "window_days cannot go with max_attempts, since a player whose attempts had expired could never be ranked again",
  ],
  [
    (board) => board.window_days && board.carry_over,
    "window_days cannot go with carry_over, since a carried total has no events that could expire",
  ],
  [
    ({ teams, segments }) => teams && !segments.includes(teams.segment),
    "teams.segment must be one of the board's segments",
  ],
  [
    (board) => board.teams && board.partitions > 1,
    "teams need partitions: 1, since a team's best members could be in any partition",
  ],
  [
    (board) => board.league && board.partitions > 1,
    "a league needs partitions: 1, since one writer gives out a cohort's seats",
  ],
  [
    (board) => board.league && board.carry_over,
    "a league cannot go with carry_over, since a carried total would seat a player who has not played",
  ],
  [
    ({ league, segments }) => league && segments.some((name) => SEAT_SEGMENTS.includes(name.toLowerCase())),
    "a league has the segments division and cohort already; give yours other names",
  ],
  [
    ({ league, segments }) => league && segments.length + SEAT_SEGMENTS.length > LIMITS.segmentNames,
    `a league can have ${LIMITS.segmentNames - SEAT_SEGMENTS.length} segments besides division and cohort`,
  ],
  [
    ({ league, brackets, prizes }) => unknownDivision(league?.divisions, { brackets, prizes }),
    "a bracket or a prize names a division that the board's league does not have",
  ],
];

/** Why these settings cannot be used together, if they cannot. */
export function clashOf(board: Fields): string | undefined {
  return CLASHES.find(([clashes]) => clashes(board))?.[1] ?? seriesProblem(board);
}

interface InDivision {
  readonly division?: string;
}

/** The first division that a bracket or a list of prizes names, and that is not one of these. */
export function unknownDivision(
  divisions: readonly string[] = [],
  { brackets = [], prizes = [] }: { brackets?: readonly InDivision[]; prizes?: readonly (number | InDivision)[] },
): string | undefined {
  const named = [...brackets, ...prizes].map((item) => (typeof item === "number" ? undefined : item.division));
  return named.find((division) => division !== undefined && !divisions.includes(division));
}

const ALTERS_POINTS = "it would hold back or refuse points that a source has awarded";
/** The settings that a series cannot have, each with the reason. */
const NOT_WITH_SERIES: Partial<Record<keyof Fields, string>> = {
  columns: "points are one number",
  window_days: "a later revision could bring back points that had expired",
  min_score: ALTERS_POINTS,
  max_score: ALTERS_POINTS,
  review_above: ALTERS_POINTS,
  review_below: ALTERS_POINTS,
  rulesets: ALTERS_POINTS,
};

function seriesProblem(board: Fields): string | undefined {
  if (!board.series) return undefined;
  if (board.operator !== "sum") return "series needs operator: sum, since it adds up points";
  const clash = Object.entries(NOT_WITH_SERIES).find(([field]) => board[field as keyof Fields] !== undefined);
  if (clash) return `series cannot go with ${clash[0]}, since ${clash[1]}`;
  const fits = (points: number): boolean =>
    Number(points.toFixed(board.decimals)) === points && points * 10 ** board.decimals <= Number.MAX_SAFE_INTEGER;
  const unfit = board.series.points.find((points) => !fits(points));
  return unfit === undefined ? undefined : `series: ${unfit} points is not a score with ${board.decimals} decimals`;
}
