import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { LIMITS } from "../../src/client/index.ts";
import { countText, numberText } from "../format/numbers.ts";
import { PlayerPanel } from "../player/player-panel.tsx";
import { PlayerSearch } from "../player/player-search.tsx";
import { Liveness } from "../standings/liveness.tsx";
import { Ranking } from "../standings/ranking.tsx";
import { useLive } from "../standings/use-live-top.ts";
import type { BoardContext } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import type { Presentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Card } from "../ui/card.tsx";
import { DataTable } from "../ui/data-table.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";

type LeagueRules = NonNullable<Presentation["league"]>;

/** One cohort with its zones: that of the route's player, or else that of the leader of the route's segment. */
export function LeagueView(context: BoardContext): JSX.Element {
  const { route } = context;
  const { target, segment, player } = route;
  return (
    <div class="split">
      <section class="card" aria-label="Cohort">
        {player === undefined ? (
          <LeadersCohort key={`${target} ${segment}`} route={route} />
        ) : (
          <Cohort route={route} player={player} />
        )}
      </section>
      <div class="stack">
        {player !== undefined && <PlayerPanel key={player} {...context} player={player} />}
        <DivisionsCard target={target} rules={context.presentation?.league as LeagueRules} />
      </div>
    </div>
  );
}

/** A cohort is read through one of its players. The first who is found is kept, so a new leader changes no view. */
function LeadersCohort({ route }: { readonly route: ConsoleRoute }): JSX.Element {
  const { target, segment } = route;
  const found = useRef<string>(undefined);
  const top = useAnswer(() => api().top(target, { segment }), [], found.current === undefined ? POLL_MS : undefined);
  found.current ??= top.data?.entries.find(({ player_id }) => player_id !== null)?.player_id ?? undefined;
  if (found.current !== undefined) return <Cohort route={route} player={found.current} />;
  return <Loaded answer={top}>{() => <Empty>Nobody is seated here yet.</Empty>}</Loaded>;
}

function Cohort({ route, player }: { readonly route: ConsoleRoute; readonly player: string }): JSX.Element {
  const { target } = route;
  const request = { params: { season: target, player } };
  const league = useLive(
    (signal) => api().watch("watchLeague", request, { signal }),
    (signal) => api().call("league", request, { signal }),
    [target, player],
  );
  return (
    <>
      <header>
        <div class="row">
          <Liveness answer={league} />
          <h2>{league.data?.cohort ?? league.data?.division}</h2>
        </div>
        <PlayerSearch route={{ view: "league", target }} />
      </header>
      <Loaded answer={league}>
        {(list) =>
          list.cohort === null ? (
            <Empty>The player's first result of the season will seat them in a cohort of {list.division}.</Empty>
          ) : (
            <>
              <p class="zones note">
                <span data-zone="promote">Promotion zone</span>
                <span data-zone="demote">Demotion zone</span>
              </p>
              <Ranking
                key={list.cohort}
                list={list}
                selected={route.player}
                hrefOf={(id) => hrefOf({ view: "league", target, player: id })}
              />
            </>
          )
        }
      </Loaded>
    </>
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
