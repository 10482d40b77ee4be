import type { Entry, Teams } from "../query/view.ts";
import { writeScore } from "./entry-json.ts";
import { type JsonWriter, literal } from "./json-writer.ts";

const RANK = literal('"rank":');
const TEAM_ID = literal(',"team_id":');
const SCORE = literal(',"score":');
const MEMBERS = literal(',"members":');
const REACHED_AT = literal(',"reached_at":"');
const QUOTE = literal('"');

/** Writes a team's fields without the braces. A revision's `teams_sha256` covers these bytes. */
export function writeTeam(out: JsonWriter, teams: Teams, team: Entry): JsonWriter {
  out.put(RANK).integer(team.rank);
  out.put(TEAM_ID).string(team.playerId as string);
  writeScore(out.put(SCORE), teams.rules.columns, team.score);
  return out.put(MEMBERS).integer(teams.membersOf(team)).put(REACHED_AT).time(team.reachedAt).put(QUOTE);
}
