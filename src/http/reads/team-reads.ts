/** The reads that start from a team's id. A team has no profile and cannot be private, so every reader sees the same. */
import type { Gateway, Reading } from "../../engine/gateway.ts";
import { type JsonWriter, json, literal } from "../../index/json/json-writer.ts";
import { writeTeam } from "../../index/json/team-json.ts";
import { neighbors, ranks } from "../../index/query/queries.ts";
import type { Entry, Teams } from "../../index/query/view.ts";
import type { Handlers } from "../handler.ts";
import { type Listing, type Ranking, writePosition } from "./listing.ts";
import { answerRead, notRanked } from "./reads.ts";

const [TOTAL, ENTRIES, END] = ['"total_teams":', ',"entries":[', "]"].map(literal);
const [OPEN, NEXT, CLOSE, COMMA] = ["{", ",{", "}", ","].map(literal);

class TeamPresenter implements Listing {
  readonly reading: Reading;
  readonly view: Teams;
  readonly audience = "everyone";

  constructor(reading: Reading) {
    this.reading = reading;
    this.view = reading.rankings.teams();
  }

  list(teams: readonly Entry[]): JsonWriter {
    json.put(TOTAL).integer(this.view.total).put(ENTRIES);
    for (let i = 0; i < teams.length; i++) writeTeam(json.put(i === 0 ? OPEN : NEXT), this.view, teams[i]).put(CLOSE);
    return json.put(END);
  }

  entry(team: Entry): void {
    writeTeam(json.put(TOTAL).integer(this.view.total).put(COMMA), this.view, team);
  }
}

export const TEAMS: Ranking<TeamPresenter> = { name: "teams", show: (_, __, reading) => new TeamPresenter(reading) };

export function teamReadHandlers(gateway: Gateway): Handlers {
  return {
    teamRank: (call) =>
      answerRead(gateway, call, TEAMS, (shown) => {
        const team = ranks(shown.view, [call.input.params.team])[0] ?? unranked(shown);
        shown.entry(team);
        if (call.input.query.position) writePosition(shown, team);
      }),
    teamNeighbors: (call) =>
      answerRead(gateway, call, TEAMS, (shown) =>
        shown.list(neighbors(shown.view, call.input.params.team, call.input.query.radius) ?? unranked(shown)),
      ),
  };
}

function unranked({ reading }: Listing): never {
  const needed = reading.view.rules.teams?.minMembers ?? 1;
  return notRanked(reading, `the team has ${needed > 1 ? `fewer than ${needed}` : "no"} ranked players`);
}
