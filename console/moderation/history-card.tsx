import type { ComponentChildren, JSX } from "preact";
import { RecordedScores } from "../player/score-history.tsx";
import { hrefOf } from "../state/route.ts";
import { useScoreText } from "../state/score-display.ts";
import { api } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Paged } from "../ui/pager.tsx";
import { ban, unban } from "./bans.tsx";
import { setScore } from "./corrections.tsx";
import { RecordTable } from "./record-table.tsx";

interface HistoryProps {
  readonly season: string;
  readonly player: string;
  readonly title: string;
  /** Links to put among the tools. */
  readonly children?: ComponentChildren;
}

export function HistoryCard({ season, player, title, children }: HistoryProps): JSX.Element {
  const scoreText = useScoreText();
  const pages = usePages(
    (query, signal) => api().call("history", { params: { season, player }, query }, { signal }),
    [season, player],
  );
  // The season on screen, even if the board has since moved on to the next.
  const shown = pages.data?.season_id;
  const tools = shown && (
    <>
      <a class="button" href={hrefOf({ view: "standings", target: season, player })}>
        On the board
      </a>
      {children}
      <button type="button" onClick={() => setScore({ season: shown, scoreText }, player)}>
        Set score
      </button>
      <button type="button" onClick={() => unban(shown, player)}>
        Unban
      </button>
      <button type="button" class="danger" onClick={() => ban(shown, player)}>
        Ban
      </button>
    </>
  );
  return (
    <Card title={title} tools={tools}>
      {shown && <RecordedScores target={shown} player={player} />}
      <Paged pages={pages}>
        {({ season_id, records }) => (
          <RecordTable
            onePlayer
            season={season_id}
            records={records}
            empty={`${season_id} has no record of this id.`}
          />
        )}
      </Paged>
    </Card>
  );
}
