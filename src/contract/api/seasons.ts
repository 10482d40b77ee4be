import { z } from "zod";
import { count, nullsAbsent, seasonStatus, seasonTarget, time, timeText, version } from "../common.ts";
import { ADMIN, JSON_OK, LINES, type Operations, PUBLIC_READ } from "../operation.ts";
import {
  boardParams,
  nextCursor,
  pageQuery,
  revision,
  seasonParams,
  segmentQuery,
  snapshotParams,
} from "../parameters.ts";
import { brackets, graceSeconds, prizes, teamBrackets } from "../settings-fields.ts";
import { storedEntry } from "./reading.ts";

const seasonSummary = z
  .object({
    season_id: z.string(),
    status: seasonStatus,
    starts_at: timeText.nullable(),
    ends_at: timeText.nullable(),
  })
  .meta({ title: "SeasonSummary" });
export type SeasonSummary = z.output<typeof seasonSummary>;

const snapshot = z
  .object({
    revision,
    leaderboard_version: version,
    total_players: count,
    sha256: z.string().describe("The hash of the bytes that its standings stream."),
    teams_sha256: z.string().optional().describe("On a board with teams: the hash of the bytes that its teams stream."),
    approved: z.boolean(),
    brackets: brackets.describe("Those that it pays by, or that approving it would pin."),
    prizes: prizes.optional(),
    team_brackets: teamBrackets.optional(),
    withdrawn: z.literal(true).optional().describe("It was made while the clock was ahead, and cannot be approved."),
    created_at: timeText.optional(),
    erasures: z
      .array(z.object({ erased_at: timeText, sha256_before: z.string(), sha256_after: z.string() }))
      .optional(),
  })
  .meta({ title: "Snapshot" });
export type Snapshot = z.output<typeof snapshot>;

const season = seasonSummary
  .extend({
    leaderboard_version: version,
    total_players: count,
    grace_ends_at: timeText.nullable(),
    watermark: version.nullable().describe("The last version that the freeze covers."),
    snapshots: z.array(snapshot),
    needs_revision: z
      .literal(true)
      .optional()
      .describe("An adjustment came after the newest revision, or that is withdrawn."),
    mismatch: z.string().optional().describe("Where the rebuild differs from the live index, which blocks the freeze."),
  })
  .meta({ title: "Season" });
export type Season = z.output<typeof season>;

const onSeason = { ...JSON_OK, access: ADMIN, params: seasonParams };

export const seasonOperations = {
  listSeasons: {
    ...JSON_OK,
    summary: "List a board's seasons, newest first",
    access: { ...PUBLIC_READ, roles: ["read", "moderate"] },
    params: boardParams,
    query: pageQuery,
    response: z.object({ seasons: z.array(seasonSummary), next_cursor: nextCursor }),
  },
  getSeason: { ...onSeason, summary: "Read a season's status and snapshots", response: season },
  closeSeason: {
    ...onSeason,
    summary: "Close a season and open the next, or move the cutoff of one that is still running",
    body: nullsAbsent(z.strictObject({ cutoff: time.optional(), grace_seconds: graceSeconds.optional() })),
    response: season,
  },
  approveSeason: {
    ...onSeason,
    summary: "Approve a snapshot, which makes the season final",
    body: z.strictObject({ revision }),
    response: season,
  },
  createSnapshot: {
    ...onSeason,
    summary: "Gather later adjustments, or other brackets or prizes, into a new revision",
    body: nullsAbsent(
      z.strictObject({
        brackets: brackets.optional(),
        prizes: prizes.optional(),
        team_brackets: teamBrackets.optional(),
      }),
    ),
    response: snapshot,
  },
  snapshotStandings: {
    ...LINES,
    summary: "Stream a snapshot's standings",
    access: ADMIN,
    params: snapshotParams,
    query: segmentQuery,
    response: storedEntry,
  },
  movePointer: {
    ...JSON_OK,
    summary: "Choose the season that a board's name reads",
    access: ADMIN,
    params: boardParams,
    body: z.strictObject({ season_id: seasonTarget }),
    response: z.object({ board: z.string(), current_season: z.string() }),
  },
} satisfies Operations;
