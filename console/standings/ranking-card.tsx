import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EntryList } from "../../src/client/index.ts";
import { SEAT_SEGMENTS } from "../format/league.ts";
import { PlayerSearch } from "../player/player-search.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api, session } from "../state/session.ts";
import { type LoadState, POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Loaded } from "../ui/loaded.tsx";
import { FirstScore } from "./first-score.tsx";
import { Liveness } from "./liveness.tsx";
import { PAGE_SIZE, PlacePager } from "./place-pager.tsx";
import { Ranking } from "./ranking.tsx";
import { SegmentPicker } from "./segment-picker.tsx";
import { useCurrentNames } from "./use-current-names.ts";

interface ShownPage {
  readonly segment: string | undefined;
  readonly offset: number;
  /** The page as it was when the viewer paused it. */
  readonly paused?: EntryList;
}

export function RankingCard({
  top,
  route,
  board,
  presentation,
}: BoardContext & { readonly top: LoadState<EntryList> }): JSX.Element {
  const { target, segment } = route;
  const [place, setPlace] = useState<ShownPage>({ segment, offset: 0 });
  const { offset, paused } = place.segment === segment ? place : { offset: 0, paused: undefined };
  const lower = useLowerPage(route, offset);
  const live = offset === 0 ? top : lower;
  const answer = { data: useCurrentNames(paused) ?? live.data, error: live.error };
  const readable = top.data !== undefined || !top.error;
  const total = top.data?.total_players ?? 0;
  const names = [...(presentation?.segments ?? []), ...(presentation?.league ? SEAT_SEGMENTS : [])];

  return (
    <section class="card" aria-label="Ranking">
      {readable && (
        <header>
          <div class="row">
            <Liveness answer={top} paused={paused !== undefined} />
            {names.length > 0 && <SegmentPicker route={route} names={[...new Set(names)]} />}
          </div>
          <PlayerSearch route={route} />
        </header>
      )}
      {board?.columns && <p class="columns">{board.columns.map(({ name }) => name).join(" · ")}</p>}
      <div class={total > PAGE_SIZE ? "stack full-page" : "stack"}>
        <Loaded answer={answer} refused={refusalText()}>
          {(list) => (
            <>
              <Ranking list={list} selected={route.player} hrefOf={(player) => hrefOf({ ...route, player })} />
              {total === 0 && !segment && may({ board }, "write") && <FirstScore board={target} />}
            </>
          )}
        </Loaded>
      </div>
      {readable && (
        <PlacePager offset={offset} total={total} onTurn={(to) => setPlace({ segment, offset: to })}>
          <button type="button" onClick={() => setPlace({ segment, offset, paused: paused ? undefined : live.data })}>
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
