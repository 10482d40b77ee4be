import { z } from "zod";
import { count, nullsAbsent, text } from "./common.ts";
import { LIMITS } from "./limits.ts";
import { JSON_OK, type Operations, OWNER, WRITE } from "./operation.ts";
import { playerParams } from "./parameters.ts";

export const webUrl = text(LIMITS.urlBytes).refine(
  (value) => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value),
  "must be an http or https URL",
);

const profile = z.strictObject({
  display_name: text(LIMITS.displayNameBytes).optional(),
  avatar_url: webUrl.optional(),
  private: z.boolean().default(false).describe("Hides who the player is from the public and from other players."),
});
const playerProfile = z.object({ player_id: z.string(), ...profile.shape });

export const playerOperations = {
  putProfile: {
    ...JSON_OK,
    summary: "Replace a player's profile",
    access: { ...WRITE, allBoards: true },
    params: playerParams,
    body: nullsAbsent(profile),
    response: playerProfile,
  },
  putProfiles: {
    ...JSON_OK,
    summary: "Write many players' profiles",
    access: { ...WRITE, allBoards: true },
    body: z.strictObject({ profiles: z.array(playerProfile) }),
    response: z.object({ written: count }),
  },
  getProfile: {
    ...JSON_OK,
    summary: "Read a player's profile",
    access: { roles: ["write", "moderate"], allBoards: true },
    params: playerParams,
    response: playerProfile,
  },
  erasePlayer: {
    ...JSON_OK,
    summary: "Erase a player from everything stored",
    access: OWNER,
    params: playerParams,
    response: z.object({ erased: z.literal(true), seasons: count.describe("How many seasons knew the player.") }),
  },
} satisfies Operations;
