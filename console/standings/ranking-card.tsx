import type { JSX } from "preact";
import { useState } from "preact/hooks";
import type { EntryList } from "../../src/client/index.ts";
import { numberText } from "../format/numbers.ts";
import { PlayerSearch } from "../player/player-search.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { hrefOf } from "../state/route.ts";
import { api, session } from "../state/session.ts";
import { Form } from "../ui/form.tsx";
import { Loaded } from "../ui/loaded.tsx";
import { Pager } from "../ui/pager.tsx";
import { FirstScore } from "./first-score.tsx";
import { Liveness } from "./liveness.tsx";
import { Ranking } from "./ranking.tsx";
import { SegmentPicker } from "./segment-picker.tsx";
import { useLiveTop } from "./use-live-top.ts";

const PAGE_SIZE = 15;

interface Place {
  readonly segment: string | undefined;
  readonly offset: number;
  /** The page as it was when the viewer paused it. */
  readonly paused?: EntryList;
}

export function RankingCard(context: BoardContext): JSX.Element {
  const { route, board } = context;
  const { target, segment } = route;
  const [place, setPlace] = useState<Place>({ segment, offset: 0 });
  const { offset, paused } = place.segment === segment ? place : { offset: 0, paused: undefined };
  const live = useLiveTop(api(), target, { segment, limit: PAGE_SIZE, offset });
  const answer = { data: paused ?? live.data, error: live.error };
  const total = answer.data?.total_players ?? 0;
  const turnTo = (to: number): void => setPlace({ segment, offset: Math.max(0, Math.min(to, total - 1)) });

  return (
    <section class="card" aria-label="Ranking">
      <header>
        <div class="row">
          <Liveness answer={answer} paused={paused !== undefined} />
          {answer.data && <SegmentPicker route={route} />}
        </div>
        {answer.data && <PlayerSearch route={route} />}
      </header>
      {board?.columns && <p class="columns">{board.columns.map(({ name }) => name).join(" · ")}</p>}
      <Loaded answer={answer} refused={<Refusal />}>
        {(list) => (
          <>
            <Ranking list={list} selected={route.player} hrefOf={(player) => hrefOf({ ...route, player })} />
            {total === 0 && !segment && may(context, "write") && <FirstScore board={target} />}
          </>
        )}
      </Loaded>
      {(total > 0 || offset > 0) && (
        <Pager
          previous={offset > 0 ? () => setPlace({ segment, offset: Math.max(0, offset - PAGE_SIZE) }) : undefined}
          next={offset + PAGE_SIZE < total ? () => turnTo(offset + PAGE_SIZE) : undefined}
        >
          <span class="note">
            {total > offset &&
              `${numberText(offset + 1)}–${numberText(Math.min(offset + PAGE_SIZE, total))} of ${numberText(total)}`}
          </span>
          <Form inline onSubmit={(values) => turnTo((values.number("place") ?? 1) - 1)}>
            <input name="place" type="number" min={1} aria-label="Go to place" placeholder="Go to place" />
          </Form>
          <button type="button" onClick={() => setPlace({ segment, offset, paused: paused ? undefined : live.data })}>
            {paused ? "Resume" : "Pause"}
          </button>
        </Pager>
      )}
    </section>
  );
}

function Refusal(): JSX.Element {
  if (session.value.holder) return <>This key may not read this board, or the board does not exist.</>;
  return <>This board is private, or does not exist. Sign in to see private boards.</>;
}
