import { z } from "zod";
import { time, version } from "../common.ts";
import { ADMIN, LINES, type Operations, OWNER, READ, STARTED } from "../operation.ts";
import { numeric, seasonParams, segmentQuery } from "../parameters.ts";
import { auditJob } from "./jobs.ts";
import { storedEntry } from "./reading.ts";

const audit = { ...STARTED, access: ADMIN, params: seasonParams, response: auditJob };

export const auditOperations = {
  verifySeason: { ...audit, summary: "Start a job that replays the ledger and compares it with what is served" },
  rebuildSeason: { ...audit, summary: "Start a job that rebuilds the index from the ledger and swaps it in" },
  exportSeason: {
    ...LINES,
    summary: "Stream a season's standings, as they are or as they were",
    access: READ,
    params: seasonParams,
    query: segmentQuery
      .extend({ version: numeric(version).optional(), at: time.optional() })
      .refine((query) => query.version === undefined || query.at === undefined, "give version or at, not both"),
    response: storedEntry,
  },
  backup: {
    ...LINES,
    summary: "Stream a backup of everything stored, or a point for a folder of backups",
    access: OWNER,
    query: z.strictObject({
      folder: z
        .uuid()
        .optional()
        .describe("The id of a folder of backups. With it, the answer is a point for that folder."),
      since: z.uuid().optional().describe("The id of the folder's last point."),
      installation: z.string().max(64).optional().describe("The installation that the folder's points are of."),
    }),
    response: z.unknown().describe("A line that only a restore needs to understand."),
  },
} satisfies Operations;
