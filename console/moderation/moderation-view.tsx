import type { JSX } from "preact";
import { LeagueSeat } from "../player/league-seat.tsx";
import type { BoardContext } from "../state/board-context.ts";
import { go, hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Form } from "../ui/form.tsx";
import { Paged } from "../ui/pager.tsx";
import { BulkCard } from "./bulk-card.tsx";
import { HistoryCard } from "./history-card.tsx";
import { RecordTable } from "./record-table.tsx";
import { ReviewCard } from "./review-card.tsx";

// Nothing here refreshes by itself: a row must not move as a moderator reaches for its button.
export function ModerationView({ route, presentation }: BoardContext): JSX.Element {
  const { target, player } = route;
  return (
    <div class="stack">
      <Form inline onSubmit={(values) => go({ ...route, player: values.required("player") })}>
        <input name="player" type="search" required aria-label="Player id" placeholder="Player id" />
        <button type="submit">Show history</button>
      </Form>
      {player === undefined ? (
        <>
          <ReviewCard target={target} />
          <BulkCard key={target} season={target} />
          <AdjustmentCard season={target} />
        </>
      ) : (
        <>
          <HistoryCard season={target} player={player} title={`History of ${player}`}>
            <a class="button" href={hrefOf({ view: "players", player })}>
              On all boards
            </a>
          </HistoryCard>
          {presentation?.league && (
            <Card title="Place in the league">
              <LeagueSeat target={target} player={player} />
            </Card>
          )}
        </>
      )}
    </div>
  );
}

function AdjustmentCard({ season }: { readonly season: string }): JSX.Element {
  const pages = usePages(
    (query, signal) => api().call("listAdjustments", { params: { season }, query }, { signal }),
    [season],
  );
  return (
    <Card title="Adjustments">
      <Paged pages={pages}>
        {(page) => (
          <RecordTable
            season={page.season_id}
            records={page.adjustments}
            empty={`Nothing has been corrected in ${page.season_id}.`}
          />
        )}
      </Paged>
    </Card>
  );
}
