import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EntryList } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { PlayerSearch } from "../player/player-search.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { type ConsoleRoute, hrefOf } from "../state/route.ts";
import { api, session } from "../state/session.ts";
import { type LoadState, POLL_MS, useAnswer } from "../state/use-answer.ts";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Pager } from "../ui/pager.tsx";
import { FirstScore } from "./first-score.tsx";
import { Liveness } from "./liveness.tsx";
import { Ranking } from "./ranking.tsx";
import { SegmentPicker } from "./segment-picker.tsx";
import { useCurrentNames } from "./use-current-names.ts";

export const PAGE_SIZE = 15;

interface ShownPage {
  readonly segment: string | undefined;
  readonly offset: number;
  /** The page as it was when the viewer paused it. */
  readonly paused?: EntryList;
}

export function RankingCard({ top, route, board }: BoardContext & { readonly top: LoadState<EntryList> }): JSX.Element {
  const { target, segment } = route;
  const [place, setPlace] = useState<ShownPage>({ segment, offset: 0 });
  const { offset, paused } = place.segment === segment ? place : { offset: 0, paused: undefined };
  const lower = useLowerPage(route, offset);
  const live = offset === 0 ? top : lower;
  const answer = { data: useCurrentNames(paused) ?? live.data, error: live.error };
  const readable = top.data !== undefined || !top.error;
  const total = top.data?.total_players ?? 0;
  const turnTo = (to: number): void => setPlace({ segment, offset: Math.max(0, Math.min(to, total - 1)) });

  return (
    <section class="card" aria-label="Ranking">
      {readable && (
        <header>
          <div class="row">
            <Liveness answer={top} paused={paused !== undefined} />
            {board?.segments.length !== 0 && <SegmentPicker route={route} />}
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
      {readable && (total > 0 || offset > 0) && (
        <Pager
          previous={offset > 0 ? () => turnTo(offset - PAGE_SIZE) : undefined}
          next={offset + PAGE_SIZE < total ? () => turnTo(offset + PAGE_SIZE) : undefined}
        >
          <span class="note">{total > offset && rangeText(offset, total)}</span>
          <Form inline onSubmit={(values) => turnTo((values.number("place") ?? 1) - 1)}>
            <input name="place" type="number" min={1} aria-label="Go to place" placeholder="Go to" />
          </Form>
          <button type="button" onClick={() => setPlace({ segment, offset, paused: paused ? undefined : live.data })}>
            {paused ? "Resume" : "Pause"}
          </button>
        </Pager>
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

function rangeText(offset: number, total: number): string {
  return `${numberText(offset + 1)}–${numberText(Math.min(offset + PAGE_SIZE, total))} of ${numberText(total)}`;
}

function refusalText(): string {
  return session.value.holder
    ? "This key may not read this board, or the board does not exist."
    : "This board is private, or does not exist. Sign in to see private boards.";
}
