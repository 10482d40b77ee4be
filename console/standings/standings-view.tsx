import type { JSX } from "preact";
import { StandingsDownloads } from "../files/standings-downloads.tsx";
import { PlayerPanel } from "../player/player-panel.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { api } from "../state/session.ts";
import { isRefusal } from "../state/use-answer.ts";
import { EmbedCard } from "./embed-card.tsx";
import { HistogramCard } from "./histogram-card.tsx";
import { PAGE_SIZE } from "./place-pager.tsx";
import { RankingCard } from "./ranking-card.tsx";
import { Summary } from "./summary.tsx";
import { useLiveTop } from "./use-live-top.ts";

export function StandingsView(context: BoardContext): JSX.Element {
  const { target, segment, player } = context.route;
  const top = useLiveTop(api(), target, { segment, limit: PAGE_SIZE });
  const refused = isRefusal(top.error);
  const overview = player === undefined ? top.data : undefined;
  return (
    <div class={refused ? undefined : "split"} data-aside-first={player !== undefined}>
      <RankingCard key={target} {...context} top={top} />
      <div class="stack">
        {overview && <Summary top={overview} />}
        {player !== undefined && !refused && (
          <PlayerPanel key={player} {...context} player={player} leader={top.data?.entries[0]?.score} />
        )}
        {may(context, "read") && <HistogramCard target={target} segment={segment} />}
        {overview && may(context, "read") && <StandingsDownloads target={target} segment={segment} />}
        {overview && <EmbedCard {...context} />}
      </div>
    </div>
  );
}
