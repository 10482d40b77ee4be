import { z } from "zod";
import { JSON_OK, LIVE, type Operations, PUBLIC_READ } from "../operation.ts";
import { seasonPlayerParams, viewQuery } from "../parameters.ts";
import { entry, reading } from "./reading.ts";

export const zone = z.enum(["promote", "stay", "demote"]).meta({ title: "Zone" });

const league = reading
  .extend({
    division: z.string(),
    cohort: z.string().nullable().describe("Null until the player is seated."),
    entries: z.array(entry.extend({ zone })).describe("The cohort, by rank."),
    previous: z.object({ season_id: z.string(), division: z.string(), rank: z.int(), zone }).nullable(),
  })
  .meta({ title: "League" });
export type League = z.output<typeof league>;

export const leagueOperations = {
  league: {
    ...JSON_OK,
    summary: "Read a player's division and cohort",
    access: PUBLIC_READ,
    params: seasonPlayerParams,
    query: viewQuery.omit({ segment: true }),
    response: league,
  },
  watchLeague: {
    ...LIVE,
    summary: "Receive a player's cohort whenever it changes",
    access: PUBLIC_READ,
    params: seasonPlayerParams,
    response: league,
  },
} satisfies Operations;
