import type { Command } from "commander";
import { teamsLayout } from "../../files/formats/write-table.ts";
import { findShape } from "../board-lookup.ts";
import { addCommand, addOperation, show } from "../command.ts";
import { type ExportValues, exportLines, OUTPUT } from "../export.ts";
import { OFFSET, PAGE, POSITION, RADIUS, READ_REVISION, text, VERSION } from "../fields.ts";
import { showLive } from "../show-live.ts";

const COHORT_ENTRY = ["rank", "player_id", "name", "score", "zone", "reached_at"];

export function addGroupCommands(program: Command): void {
  addOperation(program, {
    usage: "segments <season> <name>",
    summary: "List the values of a segment, with how many players each has",
    examples: ["segments arena region"],
    operation: "segmentValues",
    query: { prefix: text("text", "values that start with this"), ...PAGE, ...VERSION },
  });
  addCommand<{ season: string; player: string }>(program, {
    usage: "points <season> <player>",
    summary: "Show what each source gave a player of a series",
    examples: ["points title ana"],
    fields: {},
    async run(run) {
      const { season, player } = run.values;
      const { players } = await run.client.call("seriesPoints", { params: { season }, body: { player_ids: [player] } });
      if (!players[0]) throw new Error(`the player has no standing in ${season}`);
      show(run, players[0]);
    },
  });
  addTeams(program.command("teams").description("Show the ranking of a board's teams"));
  addLeague(program.command("league").description("Show a player's division and cohort"));
}

function addTeams(teams: Command): void {
  addOperation(teams, {
    usage: "top <season>",
    summary: "Show the teams from the top",
    examples: ["teams top war --limit 20"],
    operation: "teamsTop",
    query: { ...PAGE, offset: OFFSET, ...VERSION },
  });
  addOperation(teams, {
    usage: "rank <season> <team>",
    summary: "Show a team's rank",
    operation: "teamRank",
    query: { position: POSITION, ...VERSION },
  });
  addOperation(teams, {
    usage: "neighbors <season> <team>",
    summary: "Show a team and those on either side",
    operation: "teamNeighbors",
    query: { radius: RADIUS, ...VERSION },
  });
  addCommand<{ season: string; team?: string; limit?: number; radius?: number }>(teams, {
    usage: "watch <season> [team]",
    summary: "Show the top teams, or a team's neighbors, as they change",
    fields: { limit: PAGE.limit, radius: RADIUS },
    run(run) {
      const { season, team, limit, radius } = run.values;
      return showLive(run, (signal) =>
        team === undefined
          ? run.client.watchTeamsTop(season, { limit, signal })
          : run.client.watchTeamNeighbors(season, team, { radius, signal }),
      );
    },
  });
  addCommand<ExportValues & { revision: number | "latest" }>(teams, {
    usage: "export <season> <revision>",
    summary: "Write out the teams of a closed season's snapshot",
    examples: ["teams export war.1 1 --output clans.csv", "teams export war.1 1 --format jsonl | sha256sum"],
    fields: { season: text("season", "a season id such as war.1"), revision: READ_REVISION, ...OUTPUT },
    run(run) {
      const { season, revision } = run.values;
      const lines = run.client.bytes("snapshotTeams", { params: { season, revision } });
      return exportLines(run, lines, async () => teamsLayout(await findShape(run.client, season)));
    },
  });
}

function addLeague(league: Command): void {
  addOperation(league, {
    usage: "show <season> <player>",
    summary: "Show a player's division, and their cohort with its zones",
    examples: ["league show weekly ana"],
    operation: "league",
    query: VERSION,
    columns: COHORT_ENTRY,
  });
  addCommand<{ season: string; player: string }>(league, {
    usage: "watch <season> <player>",
    summary: "Show a player's cohort as it changes",
    run(run) {
      const { season, player } = run.values;
      return showLive(run, (signal) => run.client.watchLeague(season, player, { signal }), COHORT_ENTRY);
    },
  });
}
