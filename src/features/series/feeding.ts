/**
 * Brings one feed level with its source. Each pass compares the events that the series holds with those that it should,
 * and writes the difference, until a pass has nothing to write:
 *
 *     held, not wanted      void
 *     wanted, not held      a new event
 *     held, but late        admit, since a source may be approved after the series' season has closed
 */

import { isDeepStrictEqual } from "node:util";
import { type Board, type Engine, fetching } from "../../engine/index.ts";
import { countReaching } from "../../index/query/bands.ts";
import type { Entry } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Adjustment, ScoreEvent } from "../../rules/scores/commands.ts";
import { leadingValue } from "../../rules/scores/score.ts";
import { FUTURE_MS } from "../../rules/seasons/board.ts";
import { holds, isFrozen } from "../../rules/seasons/lifecycle.ts";
import { SERIES_AUTHOR } from "../../rules/seasons/series.ts";
import { revise } from "../closing/snapshots.ts";
import { Handover, RECORDS_PER_STEP } from "../handover.ts";
import { caughtUp, type LiveSeason } from "../holders/live-season.ts";
import { snapshotOf } from "../standings/past-versions.ts";
import { rankedPages } from "../standings/standings.ts";
import { holdReadable } from "../standings/stored-seasons.ts";
import { type Award, type DueFeed, FEED, type Feed, feedChange } from "./feeds.ts";
import { type GivenEvent, givenPoints } from "./given-points.ts";

export class Feeding {
  readonly #engine: Engine;
  readonly #series: Board;
  readonly #due: DueFeed;
  readonly #stopping: AbortSignal;
  readonly #handover: Handover;

  constructor(engine: Engine, series: Board, due: DueFeed, stopping: AbortSignal) {
    this.#engine = engine;
    this.#series = series;
    this.#due = due;
    this.#stopping = stopping;
    this.#handover = new Handover(engine, due.into, SERIES_AUTHOR, stopping);
  }

  async run(): Promise<void> {
    const { documents } = this.#engine.context.store;
    const { key, into, stored, award: _, revision: expected, ...source } = this.#due;
    // Every try has new event ids, since an earlier one's events may have been voided.
    const generation = (stored?.generation ?? 0) + 1;
    const since = stored?.since ?? (await caughtUp(this.#series, into)).version;
    const series = this.#series.name;
    const feed: Feed = { series, into: into.stream, ...source, generation, since, done: false };
    const [revision] = (await documents.write([feedChange(key, feed, expected)])) ?? [];
    if (revision === undefined) return;
    while ((await documents.get(FEED, key))?.revision === revision) {
      if ((await this.#pass(feed)) > 0) continue;
      if (await documents.write([feedChange(key, { ...feed, done: true }, revision)])) return;
    }
    // Another node has taken over, and may have looked before this one's last writes. Its owner looks again.
    const taken = await documents.get(FEED, key);
    if (taken) await documents.write([feedChange(key, { ...JSON.parse(taken.body as string), done: false })]);
  }

  /** Gives how many records it added. The pass that adds none makes a frozen season's new revision. */
  async #pass(feed: Feed): Promise<number> {
    const season = await caughtUp(this.#series, this.#due.into);
    const { events, version } = await givenPoints(this.#engine.context, season, feed);
    const unwanted = new Set(events);
    const newest = new Map(events.map((event) => [event.playerId, event]));
    let added = 0;
    for await (const wanted of this.#wantedEvents(feed)) {
      const held = wanted.map((event) => ifSame(season, newest.get(event.playerId), event));
      for (const event of held) if (event) unwanted.delete(event);
      // A player's old event goes just before the new one comes, so that few are without points at any moment.
      const replaced = wanted.flatMap(({ playerId }, i) => (held[i] ? [] : (newest.get(playerId) ?? [])));
      for (const event of replaced) unwanted.delete(event);
      added += await this.#adjust("void", replaced);
      added += await this.#handover.submit(wanted.filter((_, i) => !held[i]));
      added += await this.#adjust(
        "admit",
        held.flatMap((event) => (event?.waits ? event : [])),
      );
    }
    for (const rest = [...unwanted]; rest.length > 0; )
      added += await this.#adjust("void", rest.splice(-RECORDS_PER_STEP));
    const { life } = season.entry;
    if (added === 0 && isFrozen(life) && version > life.snapshots[life.snapshots.length - 1].version)
      await revise(this.#engine, this.#series, season, this.#stopping);
    return added;
  }

  async *#wantedEvents(feed: Feed): AsyncGenerator<ScoreEvent[]> {
    const { award } = this.#due;
    if (!award) return;
    const eventOf = this.#eventMaker(feed, award);
    const source = await caughtUp(award.board, award.season);
    const hold = await holdReadable(this.#engine, source, snapshotOf(source, award.revision).version);
    try {
      let left = await fetching(() => countReaching(hold.view(), { max_rank: award.points.length }));
      for await (const page of rankedPages(hold)) {
        yield page.slice(0, left).flatMap((entry) => (entry.playerId === null ? [] : eventOf(entry)));
        left -= page.length;
        if (left <= 0) return;
      }
    } finally {
      hold.release();
    }
  }

  #eventMaker(
    { into, sourceId, sourceEnd: end, generation }: Feed,
    { season, revision, points }: Award,
  ): (entry: Entry) => ScoreEvent {
    const completedAt = holds(this.#due.into, end) ? end : end - 1;
    if (completedAt > this.#engine.context.clock() + FUTURE_MS)
      throw new Refusal("unavailable", `${sourceId} ends later than this node's clock says that it is`);
    const eventId = `series:${into}:${season.stream}:${generation}`;
    return ({ playerId, rank, segments = {} }) => ({
      playerId: playerId as string,
      eventId,
      score: points[rank - 1],
      completedAt,
      extras: {
        matchId: sourceId,
        segments: this.#handover.declared(Object.entries(segments) as [string, string][]),
        metadata: JSON.stringify({ source: sourceId, revision, rank }),
      },
    });
  }

  #adjust(kind: "void" | "admit", events: readonly GivenEvent[]): Promise<number> {
    const { players } = this.#engine.context;
    const { sourceId, award } = this.#due;
    const reason = award ? `revision ${award.revision} of ${sourceId}` : `${sourceId} no longer counts`;
    // A void of a player who has just been erased would bring their id back.
    const living = events.filter(({ playerId, time }) => !players.isErased(playerId, time));
    return this.#handover.adjust(
      living.map(
        ({ playerId, eventId, name }): Adjustment => ({
          kind,
          playerId,
          eventId,
          adjustmentId: `${name}:${kind}`,
          reason,
        }),
      ),
    );
  }
}

/** The event that the series holds, if a new revision changes nothing about it but the revision's number. */
function ifSame({ columns }: LiveSeason, held: GivenEvent | undefined, wanted: ScoreEvent): GivenEvent | undefined {
  if (!held || held.eventId === wanted.eventId) return held;
  const facts = ({ extras }: Pick<ScoreEvent, "extras">): unknown => [
    JSON.parse(extras?.metadata ?? "{}").rank,
    { ...extras?.segments },
  ];
  const sameScore = leadingValue(columns, held.score) === wanted.score;
  // The time differs by a millisecond if the series' season has since been closed at the source's end.
  const sameTime = Math.abs(held.time - wanted.completedAt) <= 1;
  return sameScore && sameTime && isDeepStrictEqual(facts(held), facts(wanted)) ? held : undefined;
}
