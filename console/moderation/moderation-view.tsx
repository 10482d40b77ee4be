import type { JSX } from "preact";
import { LeagueSeat } from "../player/league-seat.tsx";
import type { BoardContext } from "../state/board-context.ts";
import { go } from "../state/route.ts";
import { api } from "../state/session.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Form } from "../ui/form.tsx";
import { Paged } from "../ui/pager.tsx";
import { BulkCard } from "./bulk-card.tsx";
import { HistoryCard } from "./history-card.tsx";
import { RecordTable } from "./record-table.tsx";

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
          <ReviewCard season={target} />
          <BulkCard key={target} season={target} />
          <AdjustmentCard season={target} />
        </>
      ) : (
        <>
          <HistoryCard season={target} player={player} />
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

function ReviewCard({ season }: { readonly season: string }): JSX.Element {
  const pages = usePages(
    (query, signal) => api().call("listReviews", { params: { season }, query }, { signal }),
    [season],
  );
  return (
    <Card title="Review queue">
      <Paged pages={pages}>
        {({ season_id, events, next_cursor }) => (
          <RecordTable
            season={season_id}
            records={events}
            empty={next_cursor ? "Nothing on this page, but there are more." : "No late or held result is waiting."}
          />
        )}
      </Paged>
    </Card>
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
          <RecordTable season={page.season_id} records={page.adjustments} empty="Nothing has been corrected." />
        )}
      </Paged>
    </Card>
  );
}
