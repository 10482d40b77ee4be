import { z } from "zod";
import { count, seasonTarget, timeText, version } from "../common.ts";
import { JSON_OK, MODERATE, type Operations } from "../operation.ts";
import { idParams, nextCursor, pageQuery } from "../parameters.ts";

export const bulkResult = z.object({ records: count, players: count });

const auditResult = z.object({
  ok: z.boolean(),
  leaderboard_version: version,
  commits: count,
  total_players: count,
  differences: z.array(z.string()).describe("Where the ledger, the live index and the snapshots disagree."),
});

const common = z.object({
  job_id: z.string(),
  season_id: z.string(),
  state: z.enum(["running", "done", "failed"]),
  progress: z.object({ done: count, total: count }),
  author: z.string(),
  started_at: timeText,
  finished_at: timeText.optional(),
  error: z.string().optional().describe("Why it failed."),
});

export const bulkJob = common
  .extend({ kind: z.literal("bulk"), result: bulkResult.optional() })
  .meta({ title: "BulkJob" });
export const auditJob = common
  .extend({ kind: z.enum(["verify", "rebuild"]), result: auditResult.optional() })
  .meta({ title: "AuditJob" });
export const erasureJob = common
  .extend({
    kind: z.literal("erasure"),
    season_id: z.never().optional(),
    error: z.string().optional().describe("Why the last try did not end. It is tried again."),
    result: z.object({ players: count, seasons: count.describe("How many seasons knew any of them.") }).optional(),
  })
  .meta({ title: "ErasureJob" });
const job = z.union([bulkJob, auditJob, erasureJob]).meta({ title: "Job" });
export type Job = z.output<typeof job>;

export const jobOperations = {
  getJob: {
    ...JSON_OK,
    summary: "Read a job's progress and result",
    access: MODERATE,
    params: idParams,
    response: job,
  },
  listJobs: {
    ...JSON_OK,
    summary: "List jobs, newest first",
    access: MODERATE,
    query: pageQuery.extend({ season: seasonTarget.optional(), state: common.shape.state.optional() }),
    response: z.object({ jobs: z.array(job), next_cursor: nextCursor }),
  },
} satisfies Operations;
