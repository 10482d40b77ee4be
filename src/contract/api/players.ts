import { z } from "zod";
import { count, nullsAbsent, optionalText, playerId, text } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { JSON_OK, type Operations, OWNER, PUBLIC_READ, WRITE } from "../operation.ts";
import { nextCursor, numericOr, pageQuery, playerParams, seasonParams, segmentQuery } from "../parameters.ts";
import { entry, reading } from "./reading.ts";

export const webUrl = text(LIMITS.urlBytes).refine(
  (value) => /^https?:\/\/\S+$/i.test(value) && URL.canParse(value),
  "must be an http or https URL",
);

const PROFILES_PER_BATCH = 10_000;
const MATCHES_PER_SEARCH = 100;

const displayName = text(LIMITS.displayNameBytes);
const nameStart = displayName
  .refine((name) => name.trim() !== "", "must not be blank")
  .describe("The start of a display name, in any case.");
const isPrivate = z.boolean().describe("Hides who the player is from the public and from other players.");
const profile = z
  .strictObject({
    display_name: optionalText(displayName),
    avatar_url: optionalText(webUrl),
    private: isPrivate.optional(),
  })
  .meta({ title: "Profile", example: { display_name: "Ana" } });
const playerProfile = z.object({ player_id: z.string(), ...profile.shape, private: isPrivate });

export const profileChange = z.strictObject({
  player_id: playerId,
  display_name: optionalText(displayName.nullable()).describe("Null removes it."),
  avatar_url: optionalText(webUrl.nullable()).describe("Null removes it."),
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
  findPlayers: {
    ...JSON_OK,
    summary: "Find players by the start of their name, in the order of their names",
    access: { roles: ["write", "moderate"], allBoards: true },
    query: pageQuery.extend({ name: nameStart }),
    response: z.object({ players: z.array(playerProfile), next_cursor: nextCursor }),
  },
  searchSeason: {
    ...JSON_OK,
    summary: "Find ranked players by the start of their name, in the order of their names",
    access: PUBLIC_READ,
    params: seasonParams,
    query: segmentQuery.extend({
      name: nameStart.trim(),
      limit: numericOr(10, z.int().min(1).max(MATCHES_PER_SEARCH)),
    }),
    response: reading.extend({
      entries: z.array(entry),
      more: z.boolean().describe("There may be other matches. A longer `name` reaches them."),
    }),
  },
  erasePlayer: {
    ...JSON_OK,
    summary: "Erase a player from everything stored",
    access: OWNER,
    params: playerParams,
    response: z.object({ erased: z.literal(true), seasons: count.describe("How many seasons knew the player.") }),
  },
} satisfies Operations;
