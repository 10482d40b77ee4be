import type { JSX } from "preact";
import { LIMITS } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { PlayerPanel } from "../player/player-panel.tsx";
import { PlayerSearch } from "../player/player-search.tsx";
import { EmbedCard } from "../standings/embed-card.tsx";
import { Liveness } from "../standings/liveness.tsx";
import { Ranking } from "../standings/rows/ranking.tsx";
import type { BoardContext } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import type { Presentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { emptyCohortText, useCohort } from "./use-cohort.ts";
import { Zones } from "./zones.tsx";

type LeagueRules = NonNullable<Presentation["league"]>;

/** One cohort with its zones: that of the route's player, or else that of the leader of the route's segment. */
export function LeagueView(context: BoardContext): JSX.Element {
  const { route } = context;
  const { target, player } = route;
  return (
    <div class="split">
      <CohortCard route={route} />
      <div class="stack">
        {player !== undefined && <PlayerPanel key={player} {...context} player={player} />}
        <DivisionsCard target={target} rules={context.presentation?.league as LeagueRules} />
        <EmbedCard {...context} />
      </div>
    </div>
  );
}

function CohortCard({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target } = route;
  const league = useCohort(api(), route);
  return (
    <section class="card" aria-label="Cohort">
      <header>
        <div class="row">
          <Liveness answer={league} />
          <h2>{league.data?.cohort ?? league.data?.division ?? "Cohort"}</h2>
        </div>
        <PlayerSearch route={{ view: "league", target }} />
      </header>
      <Loaded answer={league}>
        {(list) => (
          <>
            {list.cohort && <Zones />}
            <Ranking
              key={list.cohort}
              list={list}
              selected={route.player}
              hrefOf={(id) => hrefOf({ view: "league", target, player: id })}
              empty={emptyCohortText(list)}
            />
          </>
        )}
      </Loaded>
    </section>
  );
}

function DivisionsCard({ target, rules }: { readonly target: string; readonly rules: LeagueRules }): JSX.Element {
  const request = { params: { season: target, name: "division" }, query: { limit: LIMITS.divisions } };
  const answer = useAnswer((signal) => api().call("segmentValues", request, { signal }), [target], POLL_MS);
  const link = (division: string): JSX.Element => (
    <a href={hrefOf({ view: "league", target, segment: `division:${division}` })}>{division}</a>
  );
  return (
    <Card title="Divisions">
      <Loaded answer={answer}>
        {({ values }) => (
          <DataTable
            rows={rules.divisions.toReversed()}
            keyOf={(division) => division}
            empty="There are no divisions."
            columns={[
              { title: "Division", cell: link },
              {
                title: "Players",
                kind: "number",
                cell: (division) => numberText(values.find(({ value }) => value === division)?.players ?? 0),
              },
            ]}
          />
        )}
      </Loaded>
      <p class="note">
        Of a cohort of {countText(rules.size, "player")}, {rules.promote} go up and {rules.demote} go down when the
        season freezes. A smaller cohort moves the same share.
      </p>
    </Card>
  );
}
