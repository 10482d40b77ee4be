import type { JSX } from "preact";
import type { BoardContext } from "../state/board-context.ts";
import { type ConsoleRoute, queryOf } from "../state/route.ts";
import { Card } from "../ui/card.tsx";
import { Copyable } from "../ui/copyable.tsx";
import { showOf } from "./shown-ranking.tsx";

/** The ranking that a route's view has, as the wall and an embed are asked for it. */
export function shownOf({ view, segment, player }: ConsoleRoute): Partial<ConsoleRoute> {
  return {
    show: showOf(view),
    segment: view === "teams" ? undefined : segment,
    player: view === "league" ? player : undefined,
  };
}

export function EmbedCard({ route, board }: BoardContext): JSX.Element | null {
  if (board && !board.public) return null;
  const address = `${location.origin}/embed/${route.target}${queryOf(shownOf(route))}`;
  return (
    <Card title="On your site" tools={<a href={address}>Preview</a>}>
      <Copyable what="code" text={`<iframe src="${address}" title="Leaderboard" width="480" height="540"></iframe>`} />
    </Card>
  );
}
