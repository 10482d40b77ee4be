import type { Board, Engine } from "../../engine/index.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { namesSource } from "../../rules/seasons/series.ts";
import { dueFeeds, feedsInto, sourceBoard, sourceNames } from "./feeds.ts";

/**
 * A source whose points have yet to reach a season of a series, which must not be approved without them. An automatic
 * approval also waits for sources that will approve themselves, as the last race does when it ends with the series.
 */
export async function awaitedSource(
  engine: Engine,
  series: Board,
  entry: SeasonEntry,
  automatic: boolean,
): Promise<string | undefined> {
  const patterns = series.settingsOf(entry).series?.sources;
  if (!patterns) return undefined;
  if (engine.context.store.shared) await engine.context.catalog.refresh();
  for (const name of await sourceNames(engine, series, patterns)) {
    // This comes first: a source that is approved in between is then found by the second check.
    const board = automatic && namesSource(patterns, name) ? await sourceBoard(engine, name) : undefined;
    const unapproved = board?.seasons.find(
      (season) =>
        feedsInto(season, entry) && board.settingsOf(season).auto_approve && !season.life.snapshots.at(-1)?.approval,
    );
    if (unapproved) return unapproved.seasonId;
    const due = (await dueFeeds(engine, series, name)).find(({ into }) => into.stream === entry.stream);
    if (due) return due.sourceId;
  }
  return undefined;
}
