import { SEAT_SEGMENTS } from "../contract/setting-clashes.ts";
import type { Settings } from "../contract/settings.ts";

export type Direction = "desc" | "asc";
export type Operator = "best" | "latest" | "sum";
export type Ties = "shared" | "earliest" | "dense";

export type Display = "number" | "time";

export interface Column {
  readonly name: string;
  readonly order: Direction;
  readonly decimals: number;
}

export type Schedule = { readonly timezone: string } & (
  | { readonly every: "day" | "week" | "month" }
  | { readonly cron: string }
  | { readonly windows: readonly { readonly label: string; readonly starts_at: string; readonly ends_at: string }[] }
);

/** A line across the standings. Exactly one of `max_rank`, `top_percent` and `score` is given. */
export interface Band {
  readonly name: string;
  readonly max_rank?: number;
  readonly top_percent?: number;
  /** Reached by this score or a better one, in the first column. */
  readonly score?: number;
}

/** Ranks the values of a segment by the sum of their best members' scores. */
export interface TeamRules {
  readonly segment: string;
  /** Without it, all members count. */
  readonly best?: number;
  readonly minMembers: number;
}

type Frozen<T> = T extends object ? { readonly [K in keyof T]: Frozen<T[K]> } : T;

/** A board as its owner wrote it, with defaults filled in. */
export type BoardSettings = Frozen<Settings>;

export type LeagueRules = NonNullable<BoardSettings["league"]>;

export type ReviewLimits = Pick<BoardSettings, "review_above" | "review_below">;

/** Whether an event with this value in its first column waits for a moderator. */
export function needsReview({ review_above, review_below }: ReviewLimits, value: number): boolean {
  return value > (review_above ?? value) || value < (review_below ?? value);
}

/** How a season is ranked. Fixed once the season has a score. */
export interface Rules {
  readonly columns: readonly Column[];
  readonly operator: Operator;
  readonly ties: Ties;
  readonly segments: readonly string[];
  readonly partitions: number;
  readonly counting?: CountingRules;
  readonly teams?: TeamRules;
  readonly league?: LeagueRules;
}

/** Which of a player's events count, where not all do. */
export interface CountingRules {
  readonly maxAttempts?: number;
  readonly bestOf?: number;
  readonly windowDays?: number;
}

/** A rule that a board does not have is left out, so that these equal their stored form. */
export function rulesOf(settings: BoardSettings): Rules {
  const { order, decimals, operator, ties, segments, partitions } = settings;
  const columns = settings.columns?.map(({ display: _, ...column }) => column) ?? [{ name: "score", order, decimals }];
  const { max_attempts: maxAttempts, best_of: bestOf, window_days: windowDays, teams, league } = settings;
  const counting = (maxAttempts ?? bestOf ?? windowDays) ? { maxAttempts, bestOf, windowDays } : undefined;
  // Where lower is better, a team would otherwise gain by fielding fewer.
  const minMembers = teams?.min_members ?? (columns[0].order === "asc" ? teams?.best : undefined) ?? 1;
  const rules: Rules = {
    columns,
    operator,
    ties,
    segments: league ? [...segments, ...SEAT_SEGMENTS] : segments,
    partitions,
    counting,
    teams: teams && { segment: teams.segment, best: teams.best, minMembers },
    league,
  };
  return JSON.parse(JSON.stringify(rules));
}
