import { z } from "zod";
import { count, idText, name, score, timeText } from "../common.ts";
import { LIMITS } from "../limits.ts";
import { ADMIN, JSON_OK, LINES, LIVE, type Operations, PUBLIC_READ } from "../operation.ts";
import { nextCursor, numeric, numericOr, pageQuery, seasonParams, snapshotParams, viewQuery } from "../parameters.ts";
import { askPosition, position, reading } from "./reading.ts";

const team = z
  .object({
    rank: z.int(),
    team_id: z.string(),
    score,
    members: count.describe("All its ranked players."),
    reached_at: timeText,
  })
  .meta({ title: "TeamEntry" });
export type TeamEntry = z.output<typeof team>;

const teamReading = reading.extend({ total_teams: count });
const teamList = teamReading.extend({ entries: z.array(team) }).meta({ title: "TeamList" });
export type TeamList = z.output<typeof teamList>;

const teamParams = seasonParams.extend({ team: idText });
const versionQuery = viewQuery.omit({ segment: true });
const radius = numericOr(10, z.int().min(0).max(LIMITS.radius));
const onTeams = { ...JSON_OK, access: PUBLIC_READ, params: seasonParams };

export const groupOperations = {
  segmentValues: {
    ...JSON_OK,
    summary: "List the values of a segment that have ranked players",
    access: PUBLIC_READ,
    params: seasonParams.extend({ name }),
    query: versionQuery.extend({
      ...pageQuery.shape,
      prefix: idText.optional().describe("Only values that start with this, in the same case."),
    }),
    response: reading.extend({
      values: z.array(z.object({ value: z.string(), players: count })),
      next_cursor: nextCursor,
      relocated: z.boolean().optional(),
    }),
  },
  teamsTop: {
    ...onTeams,
    summary: "Read a page of the teams' ranking",
    query: versionQuery
      .extend({ ...pageQuery.shape, offset: numeric(count).optional() })
      .refine((query) => query.cursor === undefined || query.offset === undefined, "give cursor or offset, not both"),
    response: teamList.extend({
      next_cursor: nextCursor,
      prev_cursor: z.string().nullable(),
      relocated: z.boolean().optional(),
    }),
  },
  teamRank: {
    ...onTeams,
    summary: "Read a team's rank",
    params: teamParams,
    query: versionQuery.extend({ position: askPosition }),
    response: teamReading.extend(team.shape).extend({ position }),
  },
  teamNeighbors: {
    ...onTeams,
    summary: "Read a team and those on either side",
    params: teamParams,
    query: versionQuery.extend({ radius }),
    response: teamList,
  },
  watchTeamsTop: {
    ...onTeams,
    ...LIVE,
    summary: "Receive the top of the teams' ranking whenever it changes",
    query: z.strictObject({ limit: numericOr(10, z.int().min(1).max(LIMITS.liveEntries)) }),
    response: teamList,
  },
  watchTeamNeighbors: {
    ...onTeams,
    ...LIVE,
    summary: "Receive a team's window whenever it changes; it is empty while the team is unranked",
    params: teamParams,
    query: z.strictObject({ radius }),
    response: teamList,
  },
  snapshotTeams: {
    ...LINES,
    summary: "Stream a snapshot's teams",
    access: ADMIN,
    params: snapshotParams,
    response: team,
  },
} satisfies Operations;
