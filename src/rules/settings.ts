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

/** A board as its owner wrote it, with defaults filled in. The field names are those of the API. */
export interface BoardSettings {
  readonly order: Direction;
  readonly operator: Operator;
  readonly ties: Ties;
  readonly decimals: number;
  readonly display?: Display;
  /** Two to five columns, compared as one tuple. They replace `order` and `decimals`. */
  readonly columns?: readonly (Column & { readonly display?: Display })[];
  readonly segments: readonly string[];
  readonly partitions: number;
  readonly max_attempts?: number;
  readonly best_of?: number;
  readonly window_days?: number;
  /** Bounds and review limits apply to the first column. */
  readonly min_score?: number;
  readonly max_score?: number;
  readonly review_above?: number;
  readonly review_below?: number;
  readonly rulesets?: readonly string[];
  readonly public: boolean;
  readonly schedule?: Schedule;
  readonly grace_seconds: number;
  readonly auto_approve: boolean;
  /** When the bare board name starts to read the next season. */
  readonly switch_on: "cutoff" | "approval";
  readonly carry_over: boolean;
  readonly retention_days?: number;
  /** Reward brackets and display tiers, best first. A player is in the first that they reach. */
  readonly brackets: readonly Band[];
  readonly tiers: readonly Band[];
  /** Whole amounts, by place. */
  readonly prizes?: readonly number[];
  /** Makes the board a championship: the approved results of other boards are worth these points, by rank. */
  readonly series?: { readonly sources: readonly string[]; readonly points: readonly number[] };
}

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
  const { max_attempts: maxAttempts, best_of: bestOf, window_days: windowDays } = settings;
  const counting = Object.entries({ maxAttempts, bestOf, windowDays }).filter(([, value]) => value !== undefined);
  const rules = { columns, operator, ties, segments, partitions };
  return counting.length > 0 ? { ...rules, counting: Object.fromEntries(counting) } : rules;
}
