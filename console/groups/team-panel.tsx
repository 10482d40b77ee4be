import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import { countText, numberText, scoreText } from "../format/numbers.ts";
import { PAGE_SIZE } from "../standings/place-pager.tsx";
import { Ranking } from "../standings/rows/ranking.tsx";
import { useLiveTop } from "../standings/use-live-top.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { ScoreDisplay } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useStream } from "../state/use-answer.ts";
import { Figures } from "../ui/figures.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";

interface TeamPanelProps {
  /** Its segment is the team's. */
  readonly route: ConsoleRoute;
  readonly team: string;
}

/** A team's place, and its best members. */
export function TeamPanel({ route, team }: TeamPanelProps): JSX.Element {
  const { target, segment } = route;
  const displays = useContext(ScoreDisplay);
  const members = useLiveTop(api(), target, { segment, limit: PAGE_SIZE });
  const { data: place } = useStream(
    (signal) =>
      api().watch("watchTeamNeighbors", { params: { season: target, team }, query: { radius: 0 } }, { signal }),
    [target],
    POLL_MS,
  );
  const entry = place?.entries[0];
  const standings = { view: "standings", target, segment };
  return (
    <section class="card player" aria-label="Team">
      <header>
        <h2>
          <bdi>{team}</bdi>
        </h2>
        <a class="button" href={hrefOf({ ...route, segment: undefined })} aria-label="Close the team">
          ×
        </a>
      </header>
      {entry && (
        <Figures
          of={{
            Rank: numberText(entry.rank),
            Of: numberText(place.total_teams),
            Score: scoreText(entry.score, displays),
          }}
        />
      )}
      <Loaded answer={members}>
        {(list) =>
          list.total_players === 0 ? (
            <Empty>No ranked player is in a team with this id.</Empty>
          ) : (
            <>
              {place && !entry && <p class="note">This team has too few members to be ranked.</p>}
              <Ranking list={list} hrefOf={(player) => hrefOf({ ...standings, player })} />
              <a href={hrefOf(standings)}>Standings of its {countText(list.total_players, "member")}</a>
            </>
          )
        }
      </Loaded>
    </section>
  );
}
