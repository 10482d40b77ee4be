import { z } from "zod";
import { boardPattern, count, id, score, timeText } from "../common.ts";
import { JSON_OK, LINES, type Operations, REWARDS } from "../operation.ts";
import {
  flag,
  nextCursor,
  numeric,
  pageQuery,
  playerParams,
  playerSegment,
  revision,
  seasonParams,
  seasonPlayerParams,
  segmentQuery,
  snapshotParams,
} from "../parameters.ts";
import { zone } from "./leagues.ts";

const bracket = z.string().nullable();
const prize = count.optional().describe("Present if there are prizes.");
const teamBracket = bracket.optional().describe("Present if the board has teams.");
const seat = {
  division: z.string().optional().describe("Present in a league, where ranks are those in the cohort."),
  cohort: z.string().optional(),
};
const inGroups = { team_bracket: teamBracket, ...seat, zone: zone.optional() };
const reward = z
  .object({
    player_id: z.string().nullable(),
    rank: z.int(),
    score,
    bracket,
    amount: prize,
    ...inGroups,
  })
  .meta({ title: "Reward" });
const payment = z.object({ revision, rank: z.int(), bracket, amount: count, ...inGroups });

const mergedFrom = z.string().optional().describe("The id that earned it, if that was merged into the player's.");

const claim = z
  .object({
    player_id: z.string().nullable(),
    claim_id: z.string().nullable().describe("Null, like `player_id`, once the player is erased."),
    ...payment.shape,
    claimed_at: timeText,
    author: z.string(),
    new_revision: revision.nullable().optional().describe("With `differing`: the newest approved revision."),
    new_rank: z.int().nullable().optional(),
    new_bracket: bracket.optional(),
    new_amount: count.optional(),
    new_team_bracket: teamBracket,
  })
  .meta({ title: "Claim" });

export const rewardOperations = {
  rewards: {
    ...LINES,
    summary: "Stream every player who has a bracket or a prize in an approved revision",
    access: REWARDS,
    params: snapshotParams,
    query: segmentQuery,
    response: reward,
  },
  playerReward: {
    ...JSON_OK,
    summary: "Read one player's bracket and prize in an approved revision",
    access: REWARDS,
    params: snapshotParams.extend(playerParams.shape),
    query: z.strictObject({ segment: playerSegment }),
    response: reward.extend({ season_id: z.string(), revision }),
  },
  rewardDifferences: {
    ...LINES,
    summary: "Stream the players whose bracket, prize or league zone differs from another revision's",
    access: REWARDS,
    params: snapshotParams,
    query: segmentQuery.extend({ from: numeric(revision).describe("The revision to compare with.") }),
    response: z.object({
      player_id: z.string().nullable(),
      old_bracket: bracket,
      new_bracket: bracket,
      old_rank: z.int().nullable(),
      new_rank: z.int().nullable(),
      old_amount: prize,
      new_amount: prize,
      old_team_bracket: teamBracket,
      new_team_bracket: teamBracket,
      ...seat,
      old_zone: zone.nullable().optional(),
      new_zone: zone.nullable().optional(),
    }),
  },
  claimReward: {
    ...JSON_OK,
    summary: "Claim a player's reward from the newest approved revision, once for ever",
    access: REWARDS,
    params: seasonPlayerParams,
    body: z.strictObject({ claim_id: id.describe("Send the same one again after a timeout.") }),
    response: z.object({
      status: z.enum(["claimed", "duplicate"]),
      season_id: z.string(),
      player_id: z.string(),
      merged_from: mergedFrom,
      ...payment.shape,
    }),
  },
  listClaims: {
    ...JSON_OK,
    summary: "List a season's claims",
    access: REWARDS,
    params: seasonParams,
    query: pageQuery.extend({
      differing: flag.describe("Only those that the newest approved revision would pay differently."),
    }),
    response: z.object({ season_id: z.string(), claims: z.array(claim), next_cursor: nextCursor }),
  },
  listPlayerRewards: {
    ...JSON_OK,
    summary: "List a player's rewards in all seasons, newest first",
    access: { ...REWARDS, playerToken: "own" },
    params: playerParams,
    query: pageQuery.extend({
      unclaimed: flag.describe("Only what is still owed."),
      board: boardPattern.default("*").describe("A board's name, or a prefix that ends in *."),
    }),
    response: z.object({
      rewards: z.array(
        z.object({
          season_id: z.string(),
          merged_from: mergedFrom,
          ...payment.shape,
          claimed: z.boolean(),
          claimed_at: timeText.nullable(),
        }),
      ),
      next_cursor: nextCursor,
    }),
  },
} satisfies Operations;
