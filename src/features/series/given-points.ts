/** Reads from a series' own ledger what one source has given so far. Nothing else has to record a feed's progress. */

import { type Context, positionAt, seasonCommits } from "../../engine/index.ts";
import type { EventExtras } from "../../rules/scores/commands.ts";
import { splitEventId } from "../../rules/scores/merging.ts";
import { awaitsReview } from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import { SERIES_AUTHOR } from "../../rules/seasons/series.ts";
import { playerIdsIn } from "../holders/gathered-season.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import type { Feed } from "./feeds.ts";

/** An event of the feed that the series has not voided. A moderator's void is not the feed's business. */
export interface GivenEvent {
  readonly playerId: string;
  readonly eventId: string;
  /** Tells it from every other event of the season. */
  readonly name: string;
  readonly score: Score;
  readonly time: number;
  readonly extras: EventExtras | undefined;
  /** It came after the season's grace, and has yet to be admitted. */
  waits: boolean;
}

export interface GivenPoints {
  readonly events: readonly GivenEvent[];
  /** The last version with a record of the feed, or 0. */
  readonly version: number;
}

export async function givenPoints({ ledger, pacer }: Context, season: LiveSeason, feed: Feed): Promise<GivenPoints> {
  const { entry, position } = season;
  const events = new Map<string, GivenEvent>();
  const pause = pacer.start();
  let version = 0;
  for await (const { main, batches } of seasonCommits(
    ledger,
    entry,
    await positionAt(ledger, entry, feed.since, position),
  )) {
    if (main.version > position.version) break;
    for (const { partition, commit } of batches) {
      const own = [...commit.records.entries()].filter(
        ([, { writer, erased, kind, adjustment }]) =>
          writer === SERIES_AUTHOR && !erased && kind !== "copy" && !adjustment?.copiedThrough,
      );
      const playerIds = await playerIdsIn(
        season,
        own.map(([, { player }]) => ({ partition, player })),
      );
      for (const [place, [i, record]] of own.entries()) {
        const { player, id, adjustment, score, time, extras } = record;
        // An event goes by the id that it was given to, whatever that has been merged into.
        const [eventId, mergedFrom] = splitEventId(adjustment && "eventId" in adjustment ? adjustment.eventId : id);
        const playerId = mergedFrom ?? playerIds[place];
        const key = `${eventId} ${playerId}`;
        const name = `${eventId}:${partition}:${player}${mergedFrom === undefined ? "" : `:${commit.first + i}`}`;
        const given = events.get(key);
        if (adjustment ? !given : extras?.matchId !== feed.sourceId) continue;
        version = main.version;
        if (adjustment?.kind === "void" || playerId === null) events.delete(key);
        else if (given) given.waits = false;
        else
          events.set(key, {
            playerId,
            eventId,
            name,
            score: score as Score,
            time,
            extras,
            waits: awaitsReview(record),
          });
      }
    }
    await pause();
  }
  return { events: [...events.values()], version };
}
