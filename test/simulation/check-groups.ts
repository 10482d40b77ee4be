// Teams and segment values: which boards have teams, what a reader sees of them, and what the model says they are.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import type { Reading } from "../../src/engine/gateway.ts";
import type { SeasonCommit } from "../../src/engine/ledger/season-log.ts";
import { json } from "../../src/index/json/json-writer.ts";
import { writeTeam } from "../../src/index/json/team-json.ts";
import { rankedSlice } from "../../src/index/query/queries.ts";
import type { SeasonModel } from "../support/model.ts";
import { type Groups, insist } from "./history.ts";
import type { World } from "./world.ts";

const SEGMENT = "region";

/** Every board that can have teams has them. */
export function withTeams(settings) {
  if (settings.partitions > 1 || !settings.segments.includes(SEGMENT)) return settings;
  const best = settings.auto_approve ? undefined : 1 + settings.grace_seconds;
  return { ...settings, teams: { segment: SEGMENT, best } };
}

export function groupsIn({ view, rankings }: Reading): Groups | undefined {
  if (!view.rules.segments.includes(SEGMENT)) return undefined;
  const teams = view.rules.teams && rankings.teams();
  const shown = (team) => JSON.parse(`{${writeTeam(json.clear(), teams!, team).toBytes()}}`);
  return {
    values: rankings.values(SEGMENT, "", 100),
    teams: teams && rankedSlice(teams, 0, 100).map(shown),
  };
}

export function checkGroups(world: World, model: SeasonModel, seen: Groups, where: string) {
  const expected = { values: model.values(SEGMENT), teams: model.settings.teams && model.teams() };
  insist(isDeepStrictEqual(seen, expected), `${where} has other teams or values than the model`, seen, expected);
  if (seen.teams?.length) world.count("teams read");
}

/** With the model at `version`, checks the teams' hash of each revision that froze that version. */
export function checkFrozenTeams(world: World, model: SeasonModel, version: number, commits: SeasonCommit[]) {
  for (const { note } of commits.map(({ main }) => main)) {
    if (note?.type !== "freeze" || note.version !== version) continue;
    const lines = model.settings.teams && model.teams().map((team) => `${JSON.stringify(team)}\n`);
    const expected = lines && hash("sha256", lines.join(""));
    insist(note.teamsSha256 === expected, "a revision's teams are not the model's", note, lines);
    if (lines?.length) world.count("teams frozen");
  }
}
