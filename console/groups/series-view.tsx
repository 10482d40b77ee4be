import type { JSX } from "preact";
import { countText, numberText } from "../format/numbers.ts";
import { PlayerPanel } from "../player/player-panel.tsx";
import { EmbedCard } from "../standings/embed-card.tsx";
import { PAGE_SIZE } from "../standings/place-pager.tsx";
import { RankingCard } from "../standings/ranking-card.tsx";
import { useLiveTop } from "../standings/use-live-top.ts";
import type { BoardContext } from "../state/board-context.ts";
import type { Presentation } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { Card } from "../ui/card.tsx";

const POINTS_SHOWN = 12;

/** A championship's table, with a column for each source that has given points. */
export function SeriesView(context: BoardContext): JSX.Element {
  const { target, segment, player } = context.route;
  const top = useLiveTop(api(), target, { segment, limit: PAGE_SIZE });
  // The table has the page's whole width for its rounds, until a player is chosen.
  return (
    <div class={player === undefined ? "stack" : "split"} data-aside-first={player !== undefined}>
      <RankingCard key={target} {...context} top={top} />
      {player === undefined ? (
        <div class="split even">
          <Card title="How points are given">
            <p class="note">
              {rulesText(context.presentation as Presentation)} Choose a player to see all their rounds.
            </p>
          </Card>
          <EmbedCard {...context} />
        </div>
      ) : (
        <PlayerPanel key={player} {...context} player={player} />
      )}
    </div>
  );
}

function rulesText({ series, best_of }: Presentation): string {
  const { sources = [], points = [] } = series ?? {};
  const first = points.slice(0, POINTS_SHOWN).map(numberText).join(" · ");
  const rest = points.length > POINTS_SHOWN ? `, and so on to rank ${numberText(points.length)}` : "";
  const counted = best_of ? ` A total counts a player's best ${countText(best_of, "result")}.` : "";
  return `Each approved season of ${sources.join(", ")} is a round, which gives points by rank: ${first}${rest}.${counted}`;
}
