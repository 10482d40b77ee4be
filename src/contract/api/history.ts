import { z } from "zod";
import { idText, playerIdText, score, timeText, version } from "../common.ts";
import { JSON_OK, MODERATE, type Operations } from "../operation.ts";
import { nextCursor, pageQuery, seasonParams, seasonPlayerParams } from "../parameters.ts";
import { adjustmentKind, banScope } from "./adjustments.ts";
import { recordedStatus } from "./writing.ts";

const recorded = z.object({
  player_id: z.string().nullable(),
  status: recordedStatus,
  leaderboard_version: version,
  committed_at: timeText,
  author: z.string().describe("The key or token that sent it."),
  standing: score.nullable().describe("The player's score afterwards, or null if they were unranked."),
  merged_from: z.string().optional().describe("The id that it was made for, if that was merged into another."),
  score_version: version.optional(),
  segments: z.record(z.string(), z.string().nullable()).optional().describe("Null left the segment."),
  superseded_by: z
    .string()
    .optional()
    .describe("The `set` that replaces this score, or the `unban` that lifts this ban."),
});

const eventRecord = recorded
  .extend({
    kind: z.literal("event"),
    event_id: z.string(),
    score,
    completed_at: timeText,
    match_id: z.string().optional(),
    ruleset: z.string().optional(),
    metadata: z.unknown().optional(),
    voided_by: z.string().optional().describe("The adjustment that takes it out of the standing now."),
    admitted_by: z.string().optional().describe("The adjustment that lets a late or held event count."),
  })
  .meta({ title: "EventRecord" });
export type EventRecord = z.output<typeof eventRecord>;

const adjustmentRecord = recorded
  .extend({
    kind: adjustmentKind,
    adjustment_id: z.string(),
    reason: z.string(),
    evidence: z.unknown().optional(),
    rule_version: z.string().optional(),
    score: score.optional(),
    effective_at: timeText.optional(),
    reached_at: timeText.optional(),
    event_id: z.string().optional(),
    scope: banScope.optional(),
    target_id: z.string().optional(),
    up_to: timeText.optional().describe("Of an expiry: events completed up to this time no longer count."),
    merge_id: z.string().optional(),
    merged_into: z.string().optional(),
    reverted_by: z.string().optional().describe("The adjustment that undoes this one now."),
    inherited_from: z
      .string()
      .optional()
      .describe("The season that it was made in, if it reached this one from there."),
  })
  .meta({ title: "AdjustmentRecord" });
export type AdjustmentRecord = z.output<typeof adjustmentRecord>;

const page = z.object({ season_id: z.string(), next_cursor: nextCursor });

export const historyOperations = {
  history: {
    ...JSON_OK,
    summary: "List a player's events and adjustments, newest first",
    access: MODERATE,
    params: seasonPlayerParams,
    query: pageQuery,
    response: page.extend({ records: z.array(z.union([eventRecord, adjustmentRecord])) }),
  },
  listAdjustments: {
    ...JSON_OK,
    summary: "List a season's adjustments, newest first",
    access: MODERATE,
    params: seasonParams,
    query: pageQuery.extend({
      kind: adjustmentKind.optional(),
      player_id: playerIdText.optional(),
      rule_version: idText.optional(),
      author: z.string().optional(),
    }),
    response: page.extend({ adjustments: z.array(adjustmentRecord) }),
  },
  listReviews: {
    ...JSON_OK,
    summary: "List the late and held events that nobody has admitted or voided, newest first",
    access: MODERATE,
    params: seasonParams,
    query: pageQuery.extend({ status: z.enum(["late", "held"]).optional() }),
    response: page.extend({ events: z.array(eventRecord) }),
  },
} satisfies Operations;
