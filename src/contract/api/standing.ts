import { z } from "zod";
import { count, score } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, READ } from "../operation.ts";
import { numeric, numericOr, seasonParams, viewQuery } from "../parameters.ts";
import { exactlyOne, topPercent } from "../settings-fields.ts";
import { percentile, reading } from "./reading.ts";

export const standingOperations = {
  rankOfScore: {
    ...JSON_OK,
    summary: "Find the rank that a score would have",
    access: READ,
    params: seasonParams,
    query: viewQuery.extend({
      score: z
        .string()
        .max(LIMITS.scoreTextBytes * LIMITS.columns)
        .describe("Decimal text. On a board with columns, one for each, joined by commas.")
        .transform((value) => (value.includes(",") ? value.split(",") : value)),
    }),
    response: reading.extend({ score, rank: z.int(), percentile, tier: z.string().optional() }),
  },
  scoreForRank: {
    ...JSON_OK,
    summary: "Find the score at a rank, or at the edge of a top percent",
    access: READ,
    params: seasonParams,
    query: viewQuery
      .extend({ rank: numeric(z.int().min(1)).optional(), top_percent: numeric(topPercent).optional() })
      .refine(...exactlyOne("rank", "top_percent")),
    response: reading.extend({
      rank: z.int(),
      score: score.nullable().describe("Null when too few are ranked, so that any score would do."),
    }),
  },
  histogram: {
    ...JSON_OK,
    summary: "Count players by score, in buckets of equal width",
    access: READ,
    params: seasonParams,
    query: viewQuery.extend({ buckets: numericOr(20, z.int().min(1).max(LIMITS.histogramBuckets)) }),
    response: reading.extend({
      buckets: z
        .array(z.object({ from: z.number(), to: z.number(), count }))
        .describe("Lowest first, over the first column. Both ends are included."),
    }),
  },
} satisfies Operations;
