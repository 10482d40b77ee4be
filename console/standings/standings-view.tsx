import type { JSX } from "preact";
import { PlayerPanel } from "../player/player-panel.tsx";
import { type BoardContext, may } from "../state/board-context.ts";
import { HistogramCard } from "./histogram-card.tsx";
import { RankingCard } from "./ranking-card.tsx";
import { SummaryCard } from "./summary-card.tsx";

export function StandingsView(context: BoardContext): JSX.Element {
  const { target, segment, player } = context.route;
  return (
    <div class="split" data-aside-first={player !== undefined}>
      <RankingCard key={target} {...context} />
      <div class="stack">
        {player === undefined ? (
          <SummaryCard {...context} />
        ) : (
          <PlayerPanel key={player} {...context} player={player} />
        )}
        {may(context, "read") && <HistogramCard target={target} segment={segment} />}
      </div>
    </div>
  );
}
