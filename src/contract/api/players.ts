import { z } from "zod";
import { count, nullsAbsent, playerId, text } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, OWNER, WRITE } from "../operation.ts";
import { playerParams } from "../parameters.ts";

export const webUrl = text(LIMITS.urlBytes).refine(
  (value) => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value),
  "must be an http or https URL",
);

const PROFILES_PER_BATCH = 10_000;

const displayName = text(LIMITS.displayNameBytes);
const isPrivate = z.boolean().describe("Hides who the player is from the public and from other players.");
const profile = z.strictObject({
  display_name: displayName.optional(),
  avatar_url: webUrl.optional(),
  private: isPrivate.optional(),
});
const playerProfile = z.object({ player_id: z.string(), ...profile.shape, private: isPrivate });

export const profileChange = z.strictObject({
  player_id: playerId,
  display_name: displayName.nullish().describe("Null removes it."),
  avatar_url: webUrl.nullish().describe("Null removes it."),
  private: isPrivate.nullish(),
});
export type SentProfileChange = z.input<typeof profileChange>;
export type ProfileChange = z.output<typeof profileChange>;

export const playerOperations = {
  putProfile: {
    ...JSON_OK,
    summary: "Replace a player's name and avatar; `private` changes only if it is named",
    access: { ...WRITE, allBoards: true },
    params: playerParams,
    body: nullsAbsent(profile),
    response: playerProfile,
  },
  putProfiles: {
    ...JSON_OK,
    summary: "Change the named fields of many profiles, all or none",
    access: { ...WRITE, allBoards: true },
    body: z.strictObject({ profiles: z.array(profileChange).max(PROFILES_PER_BATCH) }),
    batch: { field: "profiles", item: profileChange, limit: PROFILES_PER_BATCH, code: "invalid_request" },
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
