import type { Client, TeamList } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import type { RankingList } from "../standings/rows/ranking.tsx";
import type { LiveSource } from "../standings/use-live-top.ts";

/** Teams in the rows that players have. */
export interface TeamRows extends RankingList {
  readonly total_teams: number;
}

export function teamRows({ entries, ...list }: TeamList): TeamRows {
  const rows = entries.map(({ team_id, members, ...rest }) => ({
    ...rest,
    player_id: team_id,
    label: countText(members, "member"),
  }));
  return { ...list, entries: rows };
}

export function topTeams(client: Client, season: string, limit: number): LiveSource<TeamRows> {
  const request = { params: { season }, query: { limit } };
  return {
    async *watch(signal) {
      for await (const list of client.watch("watchTeamsTop", request, { signal })) yield teamRows(list);
    },
    read: (signal) => client.call("teamsTop", request, { signal }).then(teamRows),
  };
}
