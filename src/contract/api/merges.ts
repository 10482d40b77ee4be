import { z } from "zod";
import { id, nullsAbsent, playerId, score, text } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, OWNER } from "../operation.ts";
import { playerParams } from "../parameters.ts";

const place = z.object({ rank: z.int(), score }).nullable();

const merge = z.strictObject({
  into: playerId.describe("The id that stays. If it is unknown, the player is renamed."),
  merge_id: id.describe("Send the same one again after a timeout."),
  reason: text(LIMITS.reasonBytes),
  dry_run: z.boolean().optional().describe("Shows the standings before and after, and changes nothing."),
});
export type SentMerge = z.input<typeof merge>;

export const mergeOperations = {
  mergePlayer: {
    ...JSON_OK,
    summary: "Merge a player's id into another, such as a guest's into their account's",
    access: OWNER,
    params: playerParams,
    body: nullsAbsent(merge),
    response: z.object({
      status: z.enum(["merged", "duplicate", "dry_run"]),
      player_id: z.string(),
      into: z.string().describe("The id that has the history now: the one asked for, unless that was merged too."),
      seasons: z
        .array(z.object({ season_id: z.string(), before: z.object({ player: place, into: place }), after: place }))
        .describe("The seasons whose history this request moved. A place is null for an id that is not ranked."),
    }),
  },
} satisfies Operations;
