import { z } from "zod";
import { boardPattern, id, list, nullsAbsent, playerId, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, WRITE } from "../operation.ts";
import { playerParams } from "../parameters.ts";

const boards = list(boardPattern, 1, LIMITS.boardsPerToken);
const lifetime = z.int().min(1).max(LIMITS.tokenSeconds).default(3600);
const token = z.object({ token: z.string(), expires_at: timeText }).meta({ title: "Token" });

export const tokenOperations = {
  mintPlayerToken: {
    ...JSON_OK,
    summary: "Mint a token with which one player's game reads rankings",
    access: WRITE,
    params: playerParams,
    body: nullsAbsent(
      z.strictObject({ boards: boards.optional().describe("By default, those of the key."), ttl_seconds: lifetime }),
    ),
    response: token,
  },
  mintMatchToken: {
    ...JSON_OK,
    summary: "Mint a token that can write only one match's results",
    access: WRITE,
    body: nullsAbsent(
      z.strictObject({
        match_id: id,
        player_ids: list(playerId, 1, LIMITS.playersPerMatch),
        boards,
        ttl_seconds: lifetime,
      }),
    ),
    response: token,
  },
} satisfies Operations;
