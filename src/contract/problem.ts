import { z } from "zod";
import { ERROR_STATUS, type ErrorCode } from "./errors.ts";

const errorCode = z.enum(Object.keys(ERROR_STATUS) as ErrorCode[]).meta({ title: "ErrorCode" });

export const problem = z
  .looseObject({
    type: z.string().optional(),
    title: z.string(),
    status: z.int(),
    code: errorCode,
    detail: z.string().describe("The cause, for a person to read."),
    season_id: z.string().optional(),
    leaderboard_version: z
      .int()
      .optional()
      .describe("The current version, or with `not_ranked` the one that was read."),
  })
  .describe("An RFC 9457 problem document. Some codes add fields of their own.")
  .meta({
    example: { title: "Not Found", status: 404, code: "board_not_found", detail: "there is no board arena" },
  });
export type Problem = z.output<typeof problem>;

export const rejected = z
  .object({ status: z.literal("rejected"), code: errorCode, detail: z.string() })
  .describe("An item of a batch that was not recorded.")
  .meta({ title: "Rejected" });
export type Rejected = z.output<typeof rejected>;
