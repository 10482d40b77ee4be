/**
 * Keeps each series level with its sources. Every node notes which sources may have changed, and the node that owns a
 * series acts on its notes. All are noted at the start, so nothing is lost with a process.
 */
import { type Board, type Engine, SEASON } from "../../engine/index.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { circleThrough, namesSource, type SeriesSources } from "../../rules/seasons/series.ts";
import type { Document } from "../../store/store.ts";
import type { Feature, Parts } from "../feature.ts";
import type { Placement } from "../placement.ts";
import { Feeding } from "./feeding.ts";
import { dueFeeds, FEED, type Feed, sourceNames } from "./feeds.ts";
import { seriesBoardsOf } from "./series-boards.ts";

/** In place of a source's name: any of them. No board has this name. */
const EVERY_SOURCE = "*";
const RETRY_MS = 5000;

export function seriesFeature({ engine, placement, stopping }: Parts): Feature {
  const feeder = new Feeder(engine, placement, stopping);
  return { chores: [{ name: "feed series", everyMs: 250, run: () => feeder.run() }] };
}

class Feeder {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #stopping: AbortSignal;
  readonly #series: SeriesSources;
  /** By series board, the sources to look at, each with the uptime to wait for after a failure. */
  readonly #noted = new Map<string, Map<string, number>>();
  /** The boards that have been a series while this node ran. One that stops being one has its points taken back. */
  readonly #known = new Set<string>();
  /** The names of the sources that this node has looked at, by id. A deleted season's document tells only the id. */
  readonly #sourcesById = new Map<number, string>();
  #started = false;

  constructor(engine: Engine, placement: Placement, stopping: AbortSignal) {
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
    this.#series = seriesBoardsOf(engine);
    const { catalog } = engine.context;
    catalog.listen(engine.boards.entries.kind, (documents) => {
      for (const { key } of documents) if (this.#series.has(key) || this.#known.has(key)) this.#note(key, EVERY_SOURCE);
    });
    catalog.listen(SEASON, (documents) => this.#hearSeasons(documents));
    catalog.listen(FEED, (documents) => {
      for (const feed of feedsIn(documents)) if (!feed.done) this.#note(feed.series, boardOf(feed.sourceId));
    });
  }

  async run(): Promise<void> {
    const { boards, context } = this.#engine;
    if (!this.#started) {
      for (const name of this.#series.keys()) this.#note(name, EVERY_SOURCE);
      for await (const page of context.catalog.pages(FEED))
        for (const feed of feedsIn(page)) this.#note(feed.series, EVERY_SOURCE);
      this.#started = true;
    }
    for (const [name, sources] of [...this.#noted]) {
      const entry = boards.entries.get(name);
      if (entry && (await this.#placement.ownsBoard(entry.id))) await this.#tend(await boards.get(name), sources);
      if (!entry || sources.size === 0) this.#noted.delete(name);
    }
  }

  /** A source that fails holds up no other. */
  async #tend(series: Board, sources: Map<string, number>): Promise<void> {
    const { uptime, log } = this.#engine.context;
    const { name } = series;
    const ready = (): string[] => [...sources].flatMap(([source, at]) => (at <= uptime() ? source : []));
    const attempt = async (source: string, run: () => Promise<void>): Promise<void> => {
      sources.delete(source);
      await run().catch((error) => {
        if (this.#stopping.aborted) return;
        sources.set(source, uptime() + RETRY_MS);
        log.warn({ board: name, source }, `feeding a series will be tried again: ${error.message}`);
      });
    };
    if (ready().includes(EVERY_SOURCE)) {
      await attempt(EVERY_SOURCE, async () => {
        for (const source of await sourceNames(this.#engine, series, this.#series.get(name) ?? []))
          sources.set(source, 0);
      });
    }
    for (const source of ready().filter((one) => one !== EVERY_SOURCE && !this.#stopping.aborted))
      await attempt(source, () => this.#feed(series, source));
  }

  async #feed(series: Board, source: string): Promise<void> {
    const id = this.#engine.boards.entries.get(source)?.id;
    if (id !== undefined) this.#sourcesById.set(id, source);
    for (const due of await dueFeeds(this.#engine, series, source)) {
      // Two changes that each passed the check for a circle can still make one together.
      const circle = due.award && circleThrough(this.#series, series.name);
      if (circle) throw new Error(`the sources make a circle: ${circle.join(" is fed by ")}`);
      await new Feeding(this.#engine, series, due, this.#stopping).run();
    }
  }

  #hearSeasons(documents: readonly Document[]): void {
    if (this.#series.size === 0) return;
    for (const { key, body } of documents) {
      const entry = body === null ? undefined : (JSON.parse(body) as SeasonEntry);
      const name = entry ? boardOf(entry.seasonId) : this.#sourcesById.get(Number.parseInt(key, 10));
      if (name === undefined) continue;
      // A series' own season may have been given another end, and so other sources.
      if (this.#series.has(name)) this.#note(name, EVERY_SOURCE);
      if (entry?.life.snapshots.length === 0) continue;
      for (const [series, patterns] of this.#series) if (namesSource(patterns, name)) this.#note(series, name);
    }
  }

  #note(series: string, source: string): void {
    this.#known.add(series);
    const sources = this.#noted.get(series) ?? new Map<string, number>();
    this.#noted.set(series, sources.set(source, sources.get(source) ?? 0));
  }
}

function feedsIn(documents: readonly Document[]): Feed[] {
  return documents.flatMap(({ body }) => (body === null ? [] : (JSON.parse(body) as Feed)));
}
