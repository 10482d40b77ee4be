import { z } from "zod";
import { list, playerId, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, PUBLIC_READ } from "../operation.ts";
import { seasonParams } from "../parameters.ts";

const round = z.object({
  source: z.string().describe("The season that gave the points."),
  rank: z.int().describe("The player's rank there."),
  points: z.number(),
  completed_at: timeText,
});
export type SeriesRound = z.output<typeof round>;

const playerRounds = z.object({
  player_id: z.string(),
  rounds: z.array(round).describe("Oldest first."),
  more: z.boolean().describe("The player has older records, which were not read."),
});

export const seriesOperations = {
  seriesPoints: {
    ...JSON_OK,
    summary: "Read what each source gave some players of a series, in the order asked",
    access: PUBLIC_READ,
    params: seasonParams,
    body: z.strictObject({ player_ids: list(playerId, 0, LIMITS.seriesPlayers) }),
    response: z.object({
      season_id: z.string(),
      players: z.array(playerRounds.nullable().describe("Null if unranked.")),
    }),
  },
} satisfies Operations;
