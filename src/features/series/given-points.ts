/** Reads from a series' own ledger what one source has given so far. Nothing else has to record a feed's progress. */
import { type Context, positionAt, type Season, seasonCommits } from "../../engine/index.ts";
import type { EventExtras } from "../../rules/scores/commands.ts";
import { awaitsReview } from "../../rules/scores/refold.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Feed } from "./feeds.ts";

export const SERIES_AUTHOR = "series";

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

export async function givenPoints({ ledger, pacer }: Context, season: Season, feed: Feed): Promise<GivenPoints> {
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
      for (const record of commit.records) {
        const { writer, player, id, adjustment, score, time, extras } = record;
        if (writer !== SERIES_AUTHOR || record.erased) continue;
        const eventId = adjustment && "eventId" in adjustment ? adjustment.eventId : id;
        const name = `${eventId}:${partition}:${player}`;
        const given = events.get(name);
        if (adjustment ? !given : extras?.matchId !== feed.sourceId) continue;
        version = main.version;
        const playerId = season.playerId(partition, player);
        if (adjustment?.kind === "void" || playerId === null) events.delete(name);
        else if (given) given.waits = false;
        else
          events.set(name, {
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
