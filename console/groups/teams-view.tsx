import type { JSX } from "preact";
import { countText } from "../format/numbers.ts";
import { EmbedCard } from "../standings/embed-card.tsx";
import { findValues, namedBy } from "../standings/find-values.ts";
import { Liveness } from "../standings/liveness.tsx";
import { offsetOf, PAGE_SIZE, PlacePager, placeOf } from "../standings/place-pager.tsx";
import { Ranking } from "../standings/rows/ranking.tsx";
import { useLive } from "../standings/use-live-top.ts";
import type { BoardContext } from "../state/board-context.ts";
import { type ConsoleRoute, go, hrefOf } from "../state/route.ts";
import type { Presentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { type Found, type Match, Search } from "../ui/search.tsx";
import { teamRows, topTeams } from "./team-list.ts";
import { TeamPanel } from "./team-panel.tsx";

const MOST_MATCHES = 20;

type Teams = NonNullable<Presentation["teams"]>;

/** The teams' ranking, beside the members of the team whose segment the route names. */
export function TeamsView(context: BoardContext): JSX.Element {
  const { route, presentation } = context;
  const { target } = route;
  const teams = presentation?.teams as Teams;
  const prefix = `${teams.segment}:`;
  const team = route.segment?.startsWith(prefix) ? route.segment.slice(prefix.length) : undefined;
  return (
    <div class="split" data-aside-first={team !== undefined}>
      <TeamsCard key={target} route={route} name={teams.segment} selected={team} />
      <div class="stack">
        {team === undefined ? (
          <Card title="How teams are ranked">
            <p class="note">{rulesText(teams)} Choose a team to see its members.</p>
          </Card>
        ) : (
          <TeamPanel key={team} route={route} team={team} />
        )}
        {team === undefined && <EmbedCard {...context} />}
      </div>
    </div>
  );
}

interface TeamsCardProps {
  readonly route: ConsoleRoute;
  /** The segment whose values are the teams. */
  readonly name: string;
  readonly selected: string | undefined;
}

function TeamsCard({ route, name, selected }: TeamsCardProps): JSX.Element {
  const season = route.target;
  const offset = offsetOf(route);
  const top = useLive(topTeams(api(), season, PAGE_SIZE), []);
  const page = { params: { season }, query: { offset, limit: PAGE_SIZE } };
  const lower = useAnswer(
    async (signal) => (offset > 0 ? teamRows(await api().call("teamsTop", page, { signal })) : undefined),
    [offset],
    offset > 0 ? POLL_MS : undefined,
  );
  const total = top.data?.total_teams ?? 0;
  const routeTo = (team: string): ConsoleRoute => ({ ...route, segment: `${name}:${team}` });

  async function find(text: string): Promise<Found> {
    const { values, next_cursor } = await findValues({ season, name }, text, { limit: MOST_MATCHES });
    const named = namedBy(text, values);
    const matches = (named ? [named] : values).map(({ value, players }) => ({
      id: value,
      name: value,
      detail: countText(players, "member"),
    }));
    if (matches.length === 0) return { matches, remark: "No team's id starts so." };
    return { matches, remark: !named && next_cursor && "More ids start so. Type more of it." };
  }

  async function open({ id }: Match): Promise<void> {
    go({ ...routeTo(id), place: placeOf((await api().teamRank(season, id, { position: true }))?.position) });
  }

  return (
    <section class="card" aria-label="Teams">
      <header>
        <div class="row">
          <Liveness answer={top} />
        </div>
        <Search label="Find a team" find={find} open={open} />
      </header>
      <div class={total > PAGE_SIZE ? "stack full-page" : "stack"}>
        <Loaded answer={offset === 0 ? top : lower}>
          {(list) =>
            list && (
              <Ranking
                key={offset}
                list={list}
                leader={top.data?.entries[0]?.score}
                selected={selected}
                hrefOf={(team) => hrefOf(routeTo(team))}
                empty={total > 0 ? "No team is this far down." : "No team is ranked yet."}
              />
            )
          }
        </Loaded>
      </div>
      <PlacePager route={route} total={total} />
    </section>
  );
}

function rulesText({ segment, best, min_members }: Teams): string {
  const counted = best ? `its best ${countText(best, "member")}` : "all its members";
  const needed = min_members && min_members > 1 ? ` It needs ${countText(min_members, "member")} to be ranked.` : "";
  return `Each ${segment} is a team, and scores the sum of ${counted}.${needed}`;
}
