import type { JSX } from "preact";
import type { Output } from "../../src/client/index.ts";
import { boardOf } from "../format/season-id.ts";
import { hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { type PageQuery, usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Empty } from "../ui/loaded.tsx";
import { Paged } from "../ui/pager.tsx";
import { filledPage } from "./filled-page.ts";
import { RecordTable } from "./record-table.tsx";

const SEASONS_PER_PAGE = 10;

export function reviewPage(season: string, query: PageQuery, signal: AbortSignal): Promise<Output<"listReviews">> {
  return filledPage(api().pages("listReviews", { params: { season }, query }, { signal }), (page) => page.events);
}

/** What waits in a season, or under a board's name in all of them: a late result waits in the season that it missed. */
export function ReviewCard({ target }: { readonly target: string }): JSX.Element {
  const board = boardOf(target);
  const pages = usePages(
    async ({ cursor }, signal) => {
      const request = { params: { board }, query: { cursor, limit: SEASONS_PER_PAGE } };
      const listed = target === board ? await api().call("listSeasons", request, { signal }) : undefined;
      const started = listed?.seasons.filter(({ status }) => status !== "UPCOMING");
      const searched = started?.map(({ season_id }) => season_id) ?? [target];
      const firsts = await Promise.all(searched.map((season) => reviewPage(season, { limit: 1 }, signal)));
      const waiting = firsts.filter(({ events }) => events.length > 0).map(({ season_id }) => season_id);
      return { searched, waiting, next_cursor: listed?.next_cursor ?? null };
    },
    [target],
  );
  return (
    <Card title="Review queue">
      <Paged pages={pages}>
        {({ searched, waiting, next_cursor }) => (
          <>
            {waiting.map((season) => (
              <SeasonQueue key={season} season={season} />
            ))}
            {waiting.length === 0 && <Empty>No late or held result is waiting{rangeText(searched)}.</Empty>}
            {next_cursor && <p class="note">Results may also wait in older seasons, which are on the next page.</p>}
          </>
        )}
      </Paged>
    </Card>
  );
}

function rangeText(newestFirst: readonly string[]): string {
  if (newestFirst.length === 0) return "";
  return newestFirst.length === 1 ? ` in ${newestFirst[0]}` : ` from ${newestFirst.at(-1)} to ${newestFirst[0]}`;
}

function SeasonQueue({ season }: { readonly season: string }): JSX.Element {
  const pages = usePages((query, signal) => reviewPage(season, query, signal), [season]);
  return (
    <>
      <h3>
        In <a href={hrefOf({ view: "moderation", target: season })}>{season}</a>
      </h3>
      <Paged pages={pages}>
        {({ events }) => <RecordTable season={season} records={events} empty="No more results are waiting." />}
      </Paged>
    </>
  );
}
