import type { JSX } from "preact";
import { boardOf } from "../format/season-id.ts";
import type { BoardContext } from "../state/board-context.ts";
import { hrefOf } from "../state/route.ts";
import { api } from "../state/session.ts";
import { POLL_MS } from "../state/use-answer.ts";
import { usePages } from "../state/use-pages.ts";
import { Card } from "../ui/card.tsx";
import { Paged } from "../ui/pager.tsx";
import { Tag, toneOf } from "../ui/tag.tsx";
import { Time } from "../ui/time.tsx";

interface TimelineProps extends BoardContext {
  /** The view that a season's link leads to. */
  readonly opens: string;
  readonly selected?: string | null;
}

function openEnd(status: string): string {
  return status === "UPCOMING" ? "no set end" : "now";
}

export function Timeline({ route, opens, selected }: TimelineProps): JSX.Element {
  const board = boardOf(route.target);
  const pages = usePages(
    (query, signal) => api().call("listSeasons", { params: { board }, query }, { signal }),
    [board],
    POLL_MS,
  );
  return (
    <Card title="Timeline">
      <Paged pages={pages}>
        {({ seasons }) => (
          <ol class="timeline">
            {seasons.map(({ season_id, status, starts_at, ends_at }) => (
              <li key={season_id} data-tone={toneOf(status)}>
                <a href={hrefOf({ view: opens, target: season_id })} aria-current={season_id === selected || undefined}>
                  <strong>{season_id}</strong> <Tag word={status} />
                  <small>
                    {starts_at ? <Time at={starts_at} /> : "The beginning"} to{" "}
                    {ends_at ? <Time at={ends_at} /> : openEnd(status)}
                  </small>
                </a>
              </li>
            ))}
          </ol>
        )}
      </Paged>
    </Card>
  );
}
