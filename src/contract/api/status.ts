import { z } from "zod";
import { count, seasonStatus, timeText, version } from "../common.ts";
import { JSON_OK, MONITOR, type Operations } from "../operation.ts";
import { pageQuery } from "../parameters.ts";

const loadedSeason = z.object({
  season_id: z.string(),
  status: seasonStatus,
  total_players: count.describe("With `held_partitions`, only in those."),
  held_partitions: z.array(count).optional().describe("Set if this node has only some of the season's partitions."),
  leaderboard_version: version,
  freshness_seconds: z.number(),
  outcomes: z.record(z.string(), count).describe("Records by status, since the season was loaded."),
  queued: count.describe("Events and adjustments that wait for a commit."),
  lag_versions: count.describe("Commits in the ledger that this node has yet to apply."),
  memory_bytes: count,
  ledger_bytes: count,
});

const traffic = z.object({
  measured_at: timeText,
  events: z.record(z.string(), count).describe("Events by outcome, including `rejected`."),
  writes: z.record(z.string(), count).describe("Answers to requests that carry scores, by class of status."),
  requests: z.record(z.string(), count).describe("All answers, by class of status."),
  oldest_write_seconds: z.number().describe("How long the oldest unanswered event has waited."),
  last_failure: z.object({ at: timeText, detail: z.string() }).optional().describe("The last 5xx or full queue."),
});
export type Traffic = z.output<typeof traffic>;

const copies = z.object({
  wanted: count.describe("How many nodes should hold each partition and each plain board."),
  nodes: z.array(
    z.object({
      node: z.string(),
      share: z.number().describe("The share of all partitions and plain boards that it serves, from 0 to 1."),
      index_bytes: count.nullable().describe("Null if the node did not answer."),
      resident_bytes: count.nullable(),
    }),
  ),
  seasons: z
    .array(
      z.object({
        season_id: z.string(),
        partitions: z.array(
          z.object({
            partition: count,
            holders: z.array(z.string()).describe("The nodes that serve it, its writer first."),
            short: z.boolean().describe("It has fewer copies than are wanted."),
          }),
        ),
      }),
    )
    .describe("The seasons of 50,000 records or more that are not frozen."),
});

const status = z.object({
  node: z.string(),
  started_at: timeText,
  database: z.enum(["sqlite", "postgres"]),
  boards: count,
  loaded_seasons: count,
  writes_refused: z.string().optional().describe("Why this node refuses every write, if it does."),
  traffic: traffic.optional().describe("What this node has answered since it started."),
  memory: z.object({
    index_bytes: count,
    kept_versions_bytes: count,
    table_cache_bytes: count.describe("At most this much holds blocks of frozen seasons' tables."),
    duplicate_table_bytes: count,
    resident_bytes: count,
  }),
  sealing: z.object({
    sealed_bytes: count.describe("The size of all sealed rows as they were written."),
    block_bytes: count.describe("The size of the blocks that hold them."),
    waiting_bytes: count.describe("Rows that this node has yet to seal."),
    held: z.boolean().describe("Nothing is sealed while a node of release 0.1.0 may be in the cluster."),
  }),
  seasons: z.array(loadedSeason).describe("The loaded seasons with the most players."),
  copies: copies.optional().describe("Only in a cluster that runs with `--copies`."),
});
export type Status = z.output<typeof status>;

export const statusOperations = {
  status: {
    ...JSON_OK,
    summary: "Read this node's load, freshness and memory",
    access: MONITOR,
    query: pageQuery.pick({ limit: true }),
    response: status,
  },
} satisfies Operations;
