import { z } from "zod";
import { count, list, playerId, score, seasonStatus, seasonTarget, segments, timeText, version } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, LIVE, type Operations, PUBLIC_READ, READ } from "../operation.ts";
import {
  flag,
  nextCursor,
  numeric,
  numericOr,
  pageQuery,
  playerParams,
  playerSegment,
  seasonParams,
  seasonPlayerParams,
  segmentQuery,
  viewQuery,
} from "../parameters.ts";
import { rejected } from "../problem.ts";

/** What every read says about the version that it saw. */
export const reading = z.object({
  season_id: z.string(),
  status: seasonStatus,
  leaderboard_version: version,
  as_of: timeText,
  freshness_seconds: z.number().describe("How far this node may be behind the ledger."),
  stale: z.boolean(),
  total_players: count,
});
export type Reading = z.output<typeof reading>;

export const storedEntry = z
  .object({
    rank: z.int(),
    player_id: z.string().nullable().describe("Null for a private or erased player."),
    score,
    reached_at: timeText,
    segments: segments.optional(),
    metadata: z.unknown().optional(),
  })
  .meta({ title: "StoredEntry" });
export type StoredEntry = z.output<typeof storedEntry>;

export const entry = storedEntry
  .extend({
    score_version: z.int().optional().describe("The highest that the player's events have carried."),
    profile: z
      .object({ display_name: z.string().optional(), avatar_url: z.string().optional() })
      .meta({ title: "ShownProfile" })
      .optional(),
    tier: z.string().optional(),
  })
  .meta({ title: "Entry" });
export type Entry = z.output<typeof entry>;

export const percentile = z.number().describe("The share of players who are not ranked above, from 0 to 100.");
const playerRank = reading.extend({ ...entry.shape, percentile }).meta({ title: "PlayerRank" });
export type PlayerRank = z.output<typeof playerRank>;

const entryList = reading.extend({ entries: z.array(entry) }).meta({ title: "EntryList" });
export type EntryList = z.output<typeof entryList>;

const change = z
  .object({
    leaderboard_version: version,
    player_id: z.string().nullable(),
    old_score: score.nullable(),
    new_score: score.nullable().describe("Null when the player left the ranking."),
    old_segments: segments.nullable().optional().describe("On a board with segments. Null when `old_score` is."),
    new_segments: segments.nullable().optional().describe("On a board with segments. Null when `new_score` is."),
    score_version: version.nullable(),
    event_id: z.string().nullable().describe("The id of the event or adjustment."),
    committed_at: timeText,
  })
  .meta({ title: "Change" });
export type Change = z.output<typeof change>;

export const askPosition = flag.describe("Adds `position`.");
export const position = count
  .optional()
  .describe("How many are listed earlier, tied or not. It is the `offset` of the page that starts here.");

const playerViewQuery = viewQuery.extend({ segment: playerSegment });
const radius = numericOr(10, z.int().min(0).max(LIMITS.radius));

export const readingOperations = {
  top: {
    ...JSON_OK,
    summary: "Read a page of the ranking",
    access: PUBLIC_READ,
    params: seasonParams,
    query: viewQuery
      .extend({ ...pageQuery.shape, offset: numeric(count).optional() })
      .refine((query) => query.cursor === undefined || query.offset === undefined, "give cursor or offset, not both"),
    response: entryList.extend({
      next_cursor: nextCursor,
      prev_cursor: z.string().nullable(),
      relocated: z.boolean().optional().describe("The cursor's version had expired, so this is the current one."),
    }),
  },
  rank: {
    ...JSON_OK,
    summary: "Read a player's rank",
    access: PUBLIC_READ,
    params: seasonPlayerParams,
    query: playerViewQuery.extend({ position: askPosition }),
    response: playerRank.extend({ position }),
  },
  neighbors: {
    ...JSON_OK,
    summary: "Read a player and those on either side",
    access: PUBLIC_READ,
    params: seasonPlayerParams,
    query: playerViewQuery.extend({ radius }),
    response: entryList,
  },
  ranks: {
    ...JSON_OK,
    summary: "Read many players' ranks, in the order asked",
    access: PUBLIC_READ,
    params: seasonParams,
    query: viewQuery.extend({ percentile: flag.describe("Adds `percentile` to each entry.") }),
    body: z.strictObject({ player_ids: list(playerId, 0, LIMITS.playersPerLookup) }),
    response: reading.extend({ entries: z.array(entry.extend({ percentile: percentile.optional() }).nullable()) }),
  },
  friends: {
    ...JSON_OK,
    summary: "Rank a player among their friends",
    access: { ...READ, playerToken: "own" },
    params: seasonPlayerParams,
    query: playerViewQuery,
    body: z.strictObject({ friend_ids: list(playerId, 0, LIMITS.friends) }),
    response: reading.extend({ entries: z.array(entry.extend({ global_rank: z.int() })) }),
  },
  playerRanks: {
    ...JSON_OK,
    summary: "Read one player's rank on many boards, in the order asked",
    access: PUBLIC_READ,
    params: playerParams,
    query: z.strictObject({ segment: playerSegment }),
    body: z.strictObject({ boards: list(seasonTarget, 0, LIMITS.boardsPerLookup) }),
    response: z.object({ results: z.array(z.union([playerRank, rejected]).nullable().describe("Null if unranked.")) }),
  },
  changes: {
    ...JSON_OK,
    summary: "Follow the changes of standing after a version",
    access: READ,
    params: seasonParams,
    query: z.strictObject({
      after: numeric(version).optional().describe("Needs a full season id. By default, from the start."),
      limit: numericOr(LIMITS.pageSize, z.int().min(1).max(LIMITS.pageSize)).describe(
        "A page may run on to end a version.",
      ),
    }),
    response: reading.extend({
      changes: z.array(change),
      next_after: version.describe("The `after` of the next page. It equals `leaderboard_version` once caught up."),
    }),
  },
  watchTop: {
    ...LIVE,
    summary: "Receive the top of the ranking whenever it changes",
    access: PUBLIC_READ,
    params: seasonParams,
    query: segmentQuery.extend({ limit: numericOr(10, z.int().min(1).max(LIMITS.liveEntries)) }),
    response: entryList,
  },
  watchNeighbors: {
    ...LIVE,
    summary: "Receive a player's window whenever it changes; it is empty while they are unranked",
    access: PUBLIC_READ,
    params: seasonPlayerParams,
    query: z.strictObject({ segment: playerSegment, radius }),
    response: entryList,
  },
} satisfies Operations;
