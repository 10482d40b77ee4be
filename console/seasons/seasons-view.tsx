import type { JSX } from "preact";
import { type BoardContext, may } from "../state/board-context.ts";
import { SeasonDetail } from "./season-detail.tsx";
import { Timeline } from "./timeline.tsx";

export function SeasonsView(context: BoardContext): JSX.Element {
  if (!may(context, "admin")) return <Timeline {...context} opens="standings" />;
  const { route, board } = context;
  const season = route.target === board?.board ? board.current_season : route.target;
  return (
    <div class="split narrow-first">
      <Timeline {...context} opens="seasons" selected={season} />
      {season && <SeasonDetail key={season} season={season} revision={Number(route.revision)} />}
    </div>
  );
}
