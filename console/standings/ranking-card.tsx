import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EntryList } from "../../src/client/index.ts";
import { SEAT_SEGMENTS } from "../format/league.ts";
import { useRounds } from "../groups/use-rounds.ts";
import { PlayerSearch } from "../player/player-search.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api, session } from "../state/session.ts";
import { isRefusal, type LoadState, POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { FirstScore } from "./first-score.tsx";
import { Liveness } from "./liveness.tsx";
import { offsetOf, PAGE_SIZE, PlacePager } from "./place-pager.tsx";
import { Ranking } from "./rows/ranking.tsx";
import { useCurrentNames } from "./rows/use-current-names.ts";
import { SegmentPicker } from "./segment-picker.tsx";

interface RankingCardProps extends BoardContext {
  readonly top: LoadState<EntryList>;
}

export function RankingCard({ top, route, board, presentation }: RankingCardProps): JSX.Element {
  const { target, segment } = route;
  const offset = offsetOf(route);
  const page = `${offset} ${segment}`;
  const [pause, setPause] = useState<{ readonly page: string; readonly list?: EntryList }>();
  if (pause && pause.page !== page) setPause(undefined);
  const paused = pause?.list;
  const lower = useLowerPage(route, offset);
  const live = offset === 0 ? top : lower;
  const answer = { data: useCurrentNames(paused) ?? live.data, error: live.error };
  const rounds = useRounds(api(), route.view === "series" ? answer.data : undefined);
  const readable = !isRefusal(top.error);
  const total = top.data?.total_players ?? 0;
  const names = [...(presentation?.segments ?? []), ...(presentation?.league ? SEAT_SEGMENTS : [])];

  return (
    <section class="card" aria-label="Ranking">
      {readable && (
        <header>
          <div class="row">
            <Liveness answer={top} paused={paused !== undefined} />
            <SegmentPicker route={{ ...route, place: undefined }} names={[...new Set(names)]} />
          </div>
          <PlayerSearch route={route} />
        </header>
      )}
      <div class={total > PAGE_SIZE ? "stack full-page" : "stack"}>
        <Loaded answer={answer} refused={refusalText()}>
          {(list) => (
            <>
              <Ranking
                key={page}
                list={list}
                leader={paused && offset === 0 ? undefined : top.data?.entries[0]?.score}
                rounds={rounds}
                selected={route.player}
                hrefOf={(player) => hrefOf({ ...route, player })}
                empty={list.total_players > 0 ? "Nobody is this far down." : segment && `Nobody is in ${segment}.`}
              />
              {list.total_players === 0 && !segment && may({ board }, "write") && <FirstScore board={target} />}
            </>
          )}
        </Loaded>
      </div>
      {readable && (
        <PlacePager route={route} total={total}>
          <button type="button" onClick={() => setPause(paused ? undefined : { page, list: live.data })}>
            {paused ? "Resume" : "Pause"}
          </button>
        </PlacePager>
      )}
    </section>
  );
}

/** Polls a page below the top, which has no live stream. It reads by offset, since a cursor would pin one version. */
function useLowerPage({ target, segment }: ConsoleRoute, offset: number): LoadState<EntryList | undefined> {
  const request = { params: { season: target }, query: { segment, offset, limit: PAGE_SIZE } };
  return useAnswer(
    async (signal) => (offset > 0 ? api().call("top", request, { signal }) : undefined),
    [target, segment, offset],
    offset > 0 ? POLL_MS : undefined,
  );
}

function refusalText(): string {
  return session.value.holder
    ? "This key may not read this board, or the board does not exist."
    : "This board is private, or does not exist. Sign in to see private boards.";
}
