/**
 * A feed is one source season counted in one season of a series. Its catalog document says what the series was last
 * asked to hold, and whether it does. The work to do is found by comparing those documents with the sources, so a source
 * that was approved before the series was made, a crash and a withdrawn revision all need nothing of their own.
 */
import { hash } from "node:crypto";
import { type Board, type Engine, seasonPrefix } from "../../engine/index.ts";
import { FUTURE_MS, planSeasonAt } from "../../rules/seasons/board.ts";
import { endOf, holds, newestApproved, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { namesSource } from "../../rules/seasons/series.ts";
import type { DocumentChange } from "../../store/store.ts";

export const FEED = "feed";

export interface Feed {
  /** The name of the series board. */
  readonly series: string;
  /** The stream of its season. */
  readonly into: number;
  readonly sourceId: string;
  readonly sourceStream: number;
  readonly sourceEnd: number;
  /** Stands for the source's revision and the points. Null when the source gives nothing. */
  readonly goal: string | null;
  /** Rises with each try, so that its events have ids of their own. */
  readonly generation: number;
  /** The series season had no record of this feed at this version. */
  readonly since: number;
  readonly done: boolean;
}

/** What a source gives: the points for the ranks of one revision. */
export interface Award {
  readonly board: Board;
  readonly season: SeasonEntry;
  readonly revision: number;
  readonly points: readonly number[];
}

/** A feed that is behind its source. */
export interface DueFeed extends Pick<Feed, "sourceId" | "sourceStream" | "sourceEnd" | "goal"> {
  readonly key: string;
  readonly into: SeasonEntry;
  readonly award: Award | undefined;
  readonly stored: Feed | undefined;
  /** Of the document, for a compare-and-swap. 0 if there is none. */
  readonly revision: number;
}

export function feedChange(key: string, feed: Feed | undefined, expect?: number): DocumentChange {
  return { kind: FEED, key, body: feed ? JSON.stringify(feed) : null, expect };
}

/** The boards that a series' patterns name now, and those that have fed it before. */
export async function sourceNames(
  { boards, context }: Engine,
  series: Board,
  patterns: readonly string[],
): Promise<string[]> {
  const all = patterns.some((pattern) => pattern.endsWith("*"))
    ? boards.entries.values().map(({ name }) => name)
    : patterns;
  const names = new Set(all.filter((name) => namesSource(patterns, name)));
  for await (const page of context.catalog.pages(FEED, seasonPrefix(series.id)))
    for (const { body } of page) names.add(boardOf((JSON.parse(body as string) as Feed).sourceId));
  return [...names];
}

export async function sourceBoard({ boards }: Engine, name: string): Promise<Board | undefined> {
  return boards.entries.get(name) && boards.get(name);
}

/** The feeds from one board that are behind. It opens the series' seasons that they need. */
export async function dueFeeds(engine: Engine, series: Board, sourceName: string): Promise<DueFeed[]> {
  const { catalog, clock, store } = engine.context;
  const stored = new Map<string, { stored: Feed; revision: number }>();
  for await (const page of catalog.pages(FEED, `${seasonPrefix(series.id)}${sourceName}.`))
    for (const { key, body, revision } of page) stored.set(key, { stored: JSON.parse(body as string), revision });
  // A feed that another node has stored must not be judged by an older copy of its source.
  if (store.shared) await catalog.refresh();

  const board = await sourceBoard(engine, sourceName);
  const sources = board?.seasons ?? [];
  const feeds = new Map<string, DueFeed>();
  for (const season of sources.toReversed()) {
    const revision = newestApproved(season.life)?.revision;
    const into = revision && (await seasonToFeed(engine, series, season));
    const points = into && pointsFor(series, into, sourceName);
    if (!board || !points) continue;
    const { seasonId: sourceId, stream: sourceStream } = season;
    const key = `${seasonPrefix(series.id)}${sourceId}/${into.stream}`;
    const goal = hash("sha256", JSON.stringify([sourceStream, revision, points]), "base64url").slice(0, 22);
    const award = { board, season, revision, points };
    const unfed = { stored: undefined, revision: 0 };
    const sourceEnd = endOf(season) as number;
    feeds.set(key, { key, into, sourceId, sourceStream, sourceEnd, goal, award, ...(stored.get(key) ?? unfed) });
  }
  for (const [key, known] of stored) {
    const { sourceId, sourceStream, sourceEnd } = known.stored;
    const into = series.seasonOfStream(known.stored.into);
    if (!into) await catalog.documents.write([feedChange(key, undefined)]);
    if (!into || into.life.expired || feeds.has(key)) continue;
    // A source that was deleted, by retention too, leaves its points for as long as the series names it. One that
    // is gone before its end was only opened by a clock that was ahead.
    const deleted = !sources.some(({ stream }) => stream === sourceStream) && sourceEnd <= clock() + FUTURE_MS;
    if (deleted && known.stored.goal !== null && pointsFor(series, into, sourceName)) continue;
    feeds.set(key, { key, into, sourceId, sourceStream, sourceEnd, goal: null, award: undefined, ...known });
  }
  return [...feeds.values()].filter(({ goal, stored: feed }) => !feed?.done || feed.goal !== goal);
}

function pointsFor(series: Board, into: SeasonEntry, sourceName: string): readonly number[] | undefined {
  const rules = series.settingsOf(into).series;
  return rules && namesSource(rules.sources, sourceName) ? rules.points : undefined;
}

/** A source belongs to the season that holds its last moment, so the last day of a month counts in that month. */
export function feedsInto(source: SeasonEntry, into: SeasonEntry): boolean {
  return endOf(source) !== null && holds(into, (endOf(source) as number) - 1);
}

/** A period that ended before the series board was made is not opened, since it could pay prizes that nobody offered. */
async function seasonToFeed({ context }: Engine, series: Board, source: SeasonEntry): Promise<SeasonEntry | undefined> {
  const last = (endOf(source) as number) - 1;
  const plan = series.holding(last) ? undefined : planSeasonAt(series.entry, series.seasons, last, context.clock());
  if (plan && (plan.endsAt ?? Infinity) > series.entry.createdAt) await series.openHolding(last);
  const into = series.holding(last);
  return into?.life.expired ? undefined : into;
}
