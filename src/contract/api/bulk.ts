import { z } from "zod";
import { id, jsonText, nullsAbsent, reason, score, text, time, version } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, MODERATE, type Operations } from "../operation.ts";
import { seasonParams } from "../parameters.ts";
import { bulkJob, bulkResult } from "./jobs.ts";

const common = z.strictObject({
  bulk_id: id.describe("Makes a retry safe: the same id answers with the same job."),
  reason,
  evidence: jsonText(LIMITS.evidenceBytes),
  version: version.optional().describe("The `leaderboard_version` of a dry run: covers only what that run saw."),
  dry_run: z.boolean().default(false).describe("Records nothing, and shows who would move."),
});

const voidEvents = common
  .extend({
    action: z.literal("void"),
    match_id: id.optional(),
    ruleset: id.optional(),
    writer: text(LIMITS.reasonBytes).optional(),
    from: time.optional().describe("Completed at or after this."),
    to: time.optional().describe("Completed before this."),
  })
  .refine(
    ({ match_id, ruleset, writer, from, to }) => (match_id ?? ruleset ?? writer ?? from ?? to) !== undefined,
    "a void needs match_id, ruleset, writer, from or to",
  )
  .refine(({ from = -Infinity, to = Infinity }) => from < to, "from must be before to")
  .describe("Voids the events that match every filter given.");

const preview = bulkResult
  .extend({
    dry_run: z.literal(true),
    season_id: z.string(),
    leaderboard_version: version,
    moves: z
      .array(
        z.object({
          player_id: z.string(),
          old_score: score.nullable(),
          new_score: score.nullable(),
          old_rank: z.int().nullable(),
          new_rank: z.int().nullable(),
        }),
      )
      .describe(`Up to ${LIMITS.dryRunMoves} of the players whose standing would change. Null means unranked.`),
  })
  .meta({ title: "BulkPreview" });
export type BulkPreview = z.output<typeof preview>;

export const bulkOperations = {
  bulk: {
    ...JSON_OK,
    summary: "Start a job that voids, reverts or admits many records, or preview it",
    access: MODERATE,
    params: seasonParams,
    body: nullsAbsent(
      z.discriminatedUnion("action", [
        voidEvents,
        common.extend({ action: z.literal("revert"), rule_version: id }),
        common.extend({ action: z.literal("admit_late") }),
      ]),
    ),
    response: z.union([bulkJob, preview]),
  },
} satisfies Operations;
