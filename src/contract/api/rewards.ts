import { z } from "zod";
import { score } from "../common.ts";
import { JSON_OK, LINES, type Operations, REWARDS } from "../operation.ts";
import { numeric, playerParams, revision, segmentQuery, snapshotParams } from "../parameters.ts";

const reward = z.object({ player_id: z.string().nullable(), rank: z.int(), score, bracket: z.string() });

export const rewardOperations = {
  rewards: {
    ...LINES,
    summary: "Stream every player who reaches a bracket in an approved revision",
    access: REWARDS,
    params: snapshotParams,
    query: segmentQuery,
    response: reward,
  },
  playerReward: {
    ...JSON_OK,
    summary: "Read one player's bracket in an approved revision",
    access: REWARDS,
    params: snapshotParams.extend(playerParams.shape),
    query: segmentQuery,
    response: reward.extend({ season_id: z.string(), revision, bracket: z.string().nullable() }),
  },
  rewardDifferences: {
    ...LINES,
    summary: "Stream the players whose bracket differs from another revision's",
    access: REWARDS,
    params: snapshotParams,
    query: segmentQuery.extend({ from: numeric(revision).describe("The revision to compare with.") }),
    response: z.object({
      player_id: z.string().nullable(),
      old_bracket: z.string().nullable(),
      new_bracket: z.string().nullable(),
      old_rank: z.int().nullable(),
      new_rank: z.int().nullable(),
    }),
  },
} satisfies Operations;
