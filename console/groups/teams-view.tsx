import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { TeamList } from "../../src/client/index.ts";
import { countText } from "../format/numbers.ts";
import { Liveness } from "../standings/liveness.tsx";
import { PAGE_SIZE, PlacePager } from "../standings/place-pager.tsx";
import { Ranking } from "../standings/ranking.tsx";
import type { RankingEntry } from "../standings/ranking-row.tsx";
import { useLive } from "../standings/use-live-top.ts";
import type { BoardContext } from "../state/board-context.ts";
import { go, hrefOf } from "../state/route.ts";
import type { Presentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { Form } from "../ui/form.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";
import { TeamPanel } from "./team-panel.tsx";

type Teams = NonNullable<Presentation["teams"]>;

/** The teams' ranking, beside the members of the team whose segment the route names. */
export function TeamsView({ route, presentation }: BoardContext): JSX.Element {
  const { target } = route;
  const teams = presentation?.teams as Teams;
  const prefix = `${teams.segment}:`;
  const team = route.segment?.startsWith(prefix) ? route.segment.slice(prefix.length) : undefined;
  return (
    <div class="split" data-aside-first={team !== undefined}>
      <TeamsCard key={target} target={target} prefix={prefix} selected={team} />
      <div class="stack">
        {team === undefined ? (
          <Card title="How teams are ranked">
            <p class="note">{rulesText(teams)} Choose a team to see its members.</p>
          </Card>
        ) : (
          <TeamPanel key={team} target={target} team={team} segment={prefix + team} />
        )}
      </div>
    </div>
  );
}

interface TeamsCardProps {
  readonly target: string;
  /** What makes a segment of a team's id. */
  readonly prefix: string;
  readonly selected: string | undefined;
}

function TeamsCard({ target, prefix, selected }: TeamsCardProps): JSX.Element {
  const [offset, setOffset] = useState(0);
  const params = { season: target };
  const read = (from: number, signal: AbortSignal): Promise<TeamList> =>
    api().call("teamsTop", { params, query: { offset: from, limit: PAGE_SIZE } }, { signal });
  const top = useLive(
    (signal) => api().watch("watchTeamsTop", { params, query: { limit: PAGE_SIZE } }, { signal }),
    (signal) => read(0, signal),
    [],
  );
  const lower = useAnswer(
    async (signal) => (offset > 0 ? read(offset, signal) : undefined),
    [offset],
    offset > 0 ? POLL_MS : undefined,
  );
  const total = top.data?.total_teams ?? 0;
  const routeTo = (team: string) => ({ view: "teams", target, segment: prefix + team });
  return (
    <section class="card" aria-label="Teams">
      <header>
        <Liveness answer={top} />
        <Form inline onSubmit={(values) => go(routeTo(values.required("team")))}>
          <input name="team" type="search" required aria-label="Find a team" placeholder="Find a team" />
        </Form>
      </header>
      <div class={total > PAGE_SIZE ? "stack full-page" : "stack"}>
        <Loaded answer={offset === 0 ? top : lower}>
          {(list) =>
            list?.total_teams ? (
              <TeamRanking list={list} selected={selected} hrefOf={(team) => hrefOf(routeTo(team))} />
            ) : (
              <Empty>No team is ranked yet.</Empty>
            )
          }
        </Loaded>
      </div>
      <PlacePager offset={offset} total={total} onTurn={setOffset} />
    </section>
  );
}

interface TeamRankingProps {
  readonly list: TeamList;
  readonly selected: string | undefined;
  readonly hrefOf: (team: string) => string;
}

/** Shows teams in the rows that players have. */
function TeamRanking({ list, ...links }: TeamRankingProps): JSX.Element {
  const entries = useMemo(
    () =>
      list.entries.map(
        ({ team_id, members, ...rest }): RankingEntry => ({
          ...rest,
          player_id: team_id,
          label: countText(members, "member"),
        }),
      ),
    [list],
  );
  return <Ranking list={{ ...list, entries }} {...links} />;
}

function rulesText({ segment, best, min_members }: Teams): string {
  const counted = best ? `its best ${countText(best, "member")}` : "all its members";
  const needed = min_members && min_members > 1 ? ` It needs ${countText(min_members, "member")} to be ranked.` : "";
  return `Each ${segment} is a team, and scores the sum of ${counted}.${needed}`;
}
