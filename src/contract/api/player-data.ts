/** Everything about one player: where they stand, their export, and erasing many at once. */
import { z } from "zod";
import { count, playerId, score, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, LINES, MODERATE, type Operations, OWNER, STARTED } from "../operation.ts";
import { nextCursor, pageQuery, playerParams } from "../parameters.ts";
import { adjustmentKind, banScope } from "./adjustments.ts";
import { erasureJob } from "./jobs.ts";

const seasonStanding = z.object({
  season_id: z.string(),
  status: z.enum(["OPEN", "CLOSING", "FROZEN", "FINAL"]),
  player_id: z
    .string()
    .describe("The id that the season knows, which may be one that was merged into the one asked for."),
  rank: z.int().nullable().describe("Null if the player is banned, or has no result that counts."),
  total_players: count,
  score: score.nullable().describe("A banned player keeps theirs."),
  banned: z.boolean(),
  segments: z.record(z.string(), z.string()).optional().describe("In a league, also the division and the cohort."),
});
export type SeasonStanding = z.output<typeof seasonStanding>;

const wideBan = z.object({
  adjustment_kind: adjustmentKind.describe("A ban, or the unban or revert that lifts one."),
  adjustment_id: z.string(),
  player_id: z.string(),
  scope: banScope,
  board: z.string().nullable().describe("Null for every board."),
  target_id: z.string().optional(),
  reason: z.string(),
  evidence: z.unknown().optional(),
  author: z.string(),
});
export type ShownWideBan = z.output<typeof wideBan>;

const LINE_KINDS = [
  "profile",
  "merge",
  "wide_ban",
  "standing",
  "event",
  "adjustment",
  "seat",
  "reward",
  "claim",
] as const;
export type LineKind = (typeof LINE_KINDS)[number];

export const playerDataOperations = {
  listPlayerSeasons: {
    ...JSON_OK,
    summary: "List the seasons that know a player, with their rank or ban in each, and their wide bans",
    access: MODERATE,
    params: playerParams,
    query: pageQuery,
    response: z.object({
      player_id: z.string(),
      seasons: z.array(seasonStanding).describe("The last opened come first."),
      wide_bans: z.array(wideBan).describe("Oldest first, and the same on every page."),
      next_cursor: nextCursor,
    }),
  },
  exportPlayer: {
    ...LINES,
    summary: "Stream everything stored about a player",
    access: OWNER,
    params: playerParams,
    response: z.looseObject({
      kind: z.enum(LINE_KINDS),
      player_id: z.string(),
      season_id: z.string().optional(),
      committed_at: timeText.optional(),
    }),
  },
  erasePlayers: {
    ...STARTED,
    summary: "Start a job that erases many players from everything stored",
    access: OWNER,
    body: z.strictObject({ player_ids: z.array(playerId).min(1).max(LIMITS.playersPerErasure) }),
    response: erasureJob,
  },
} satisfies Operations;
