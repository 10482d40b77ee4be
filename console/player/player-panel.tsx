import type { JSX } from "preact";
import { useContext, useEffect, useRef } from "preact/hooks";
import type { Entry, Score } from "../../src/client/index.ts";
import { nameOf } from "../format/names.ts";
import { columnTexts, gapText, numberText } from "../format/numbers.ts";
import { Monogram } from "../standings/rows/monogram.tsx";
import { Ranking } from "../standings/rows/ranking.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { hrefOf } from "../state/route.ts";
import { ScoreDisplay } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { POLL_MS, useStream } from "../state/use-answer.ts";
import { Figures } from "../ui/figures.tsx";
import { Empty, Loaded } from "../ui/loaded.tsx";
import { LeagueSeat } from "./league-seat.tsx";
import { PlayerRounds } from "./player-rounds.tsx";
import { RecordedScores, WatchedScores } from "./score-history.tsx";

const RADIUS = 2;

interface PlayerPanelProps extends BoardContext {
  readonly player: string;
  /** The best score of the ranking that the route names. */
  readonly leader?: Score;
}

export function PlayerPanel({ player, leader, ...context }: PlayerPanelProps): JSX.Element {
  const { route } = context;
  const { target, segment } = route;
  const around = useStream(
    (signal) => api().watchNeighbors(target, player, { segment, radius: RADIUS, signal }),
    [target, segment],
    POLL_MS,
  );
  const entry = around.data?.entries.find(({ player_id }) => player_id === player);
  const moderator = may(context, "moderate");
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);

  return (
    <section class="card player" aria-label="Player">
      <header>
        {entry && <Monogram entry={entry} />}
        <h2 ref={heading} tabIndex={-1}>
          <bdi>{entry ? nameOf(entry) : player}</bdi>
          {entry?.profile?.display_name && <small>{player}</small>}
        </h2>
        {moderator && (
          <a class="button" href={hrefOf({ view: "moderation", target, player })}>
            Moderate
          </a>
        )}
        <a class="button" href={hrefOf({ ...route, player: undefined })} aria-label="Close the player">
          ×
        </a>
      </header>
      <Loaded answer={around}>
        {(list) =>
          entry ? (
            <>
              <Standing entry={entry} total={list.total_players} leader={leader} />
              <Ranking
                key={segment}
                list={list}
                leader={leader}
                selected={player}
                hrefOf={(id) => hrefOf({ ...route, player: id })}
              />
              {!moderator && <WatchedScores key={list.season_id} entry={entry} asOf={list.as_of} />}
            </>
          ) : (
            <Empty>
              Nobody with this id is ranked {segment ? `in ${segment}` : "here"}.{" "}
              {segment && (
                <a href={hrefOf({ ...route, segment: undefined, place: undefined })}>Look on the whole board</a>
              )}
            </Empty>
          )
        }
      </Loaded>
      {context.presentation?.league && <LeagueSeat target={target} player={player} />}
      {context.presentation?.series && entry && <PlayerRounds target={target} entry={entry} />}
      {moderator && <RecordedScores target={target} player={player} />}
    </section>
  );
}

function Standing({
  entry,
  total,
  leader = entry.score,
}: {
  readonly entry: Entry;
  readonly total: number;
  readonly leader?: Score;
}): JSX.Element {
  const displays = useContext(ScoreDisplay);
  const gap = gapText(entry.score, leader, displays);
  const scores = columnTexts(entry.score, displays).map((text, i) => [displays[i]?.name ?? "Score", text]);
  return (
    <Figures
      of={{
        Rank: numberText(entry.rank),
        Of: numberText(total),
        ...Object.fromEntries(scores),
        ...(gap && { Gap: gap }),
      }}
    />
  );
}
