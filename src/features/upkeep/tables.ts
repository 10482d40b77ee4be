/** Sees that every frozen season that is worth it has a table which stands for its ledger's head. */

import {
  type Engine,
  PRELOAD,
  PRELOAD_RECORDS,
  SEASON,
  type Season,
  streamsOf,
  writeTable,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { tableOrigin } from "../holders/gathered-table.ts";
import { isDivided } from "../holders/live-season.ts";
import { placingFrom } from "../leagues/placing.ts";
import type { Placement } from "../placement.ts";
import { REMAINDER } from "../players/erasure/season-erasure.ts";
import { yieldToStart } from "./sweeps.ts";
import { IDLE_MS, unloadIfUnusedSince } from "./unloading.ts";

/** Corrections come in bursts, so a table is written a second time only once its season has been quiet this long. */
const QUIET_MS = 30_000;

export class TableKeeper {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #stopping: AbortSignal;
  /** For a loaded season, the version that its table was last seen to stand for, and when. */
  readonly #standing = new WeakMap<Season, { version: number; build: number; since: number }>();
  readonly #written = new WeakSet<Season>();
  readonly #busy = new Set<number>();

  constructor(engine: Engine, placement: Placement, stopping: AbortSignal) {
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
  }

  /** Writes the tables that loaded seasons lack. Reads keep no season in memory for long once it has one. */
  async keepLoaded(): Promise<void> {
    const { loadedSeasons, home, clock } = this.#engine.context;
    const { leastRecords } = loadedSeasons.tables;
    const frozen = [...home.accounting.frozen].filter(
      ({ entry, records }) => isFrozen(entry.life) && records >= leastRecords,
    );
    for (const season of frozen) {
      const standing = this.#standing.get(season);
      if (
        standing?.version !== season.version ||
        loadedSeasons.tables.isPassedOver(season.entry.stream, standing.build)
      )
        await this.#attempt(season.entry, () => this.#keep(season));
      else if (clock() - standing.since > IDLE_MS) await unloadIfUnusedSince(this.#engine, season, clock() - QUIET_MS);
    }
  }

  /** Goes through all seasons, for those that were frozen by an older release, restored, or whose table was lost. */
  async keepAll(): Promise<void> {
    const { store, catalog, loadedSeasons, pacer } = this.#engine.context;
    const unwanted = new Set(await store.tables.streams());
    const pause = pacer.start();
    let seen = 0;
    for await (const page of catalog.pages(SEASON)) {
      seen += page.length;
      await yieldToStart(this.#engine.context, seen, this.#stopping);
      if (this.#stopping.aborted) return;
      const entries = page.map(({ body }) => JSON.parse(body as string) as SeasonEntry);
      const frozen = entries.filter(({ life }) => isFrozen(life));
      for (const { stream } of frozen) unwanted.delete(stream);
      const heads = await store.ledger.heads(frozen.flatMap(streamsOf));
      for (const entry of frozen) {
        const records = heads.splice(0, streamsOf(entry).length).reduce((sum, head) => sum + (head?.first ?? 0) + 1, 0);
        if (records >= loadedSeasons.tables.leastRecords && !entry.life.expired)
          await this.#attempt(entry, () => this.#keepStored(entry));
        await pause();
      }
    }
    if (this.#stopping.aborted) return;
    // Their seasons have been reopened, or were deleted by a node that knows nothing of tables.
    if (unwanted.size > 0 && (await this.#placement.ownsChore("trash")))
      for (const stream of unwanted) await store.tables.drop(stream);
  }

  /** A season that is damaged, or does not fit in memory, holds up no other. */
  async #attempt({ stream, seasonId }: SeasonEntry, run: () => Promise<void>): Promise<void> {
    if (this.#busy.has(stream) || this.#stopping.aborted) return;
    this.#busy.add(stream);
    try {
      await run();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#engine.context.log.info({ season: seasonId }, `its table will be written later: ${error.message}`);
    } finally {
      this.#busy.delete(stream);
    }
  }

  async #keepStored(entry: SeasonEntry): Promise<void> {
    const { boards, context } = this.#engine;
    const stored = boards.entries.get(boardOf(entry.seasonId));
    if (stored?.id !== entry.boardId || !(await this.#placement.ownsBoard(entry.boardId))) return;
    if (await context.loadedSeasons.tables.read(entry, stored.seed)) return;
    if (await context.store.tables.hasOldWriter()) return;
    const wasLoaded = context.loadedSeasons.peekPart(entry.stream) !== undefined;
    const board = await boards.get(stored.name);
    if (!board.seasonOfStream(entry.stream)) return;
    const season = await (isDivided(this.#engine, entry) ? board.loadPart(entry, [0]) : board.load(entry));
    const loadedAt = season.usedAt;
    await this.#keep(season);
    if (!wasLoaded) await unloadIfUnusedSince(this.#engine, season, loadedAt);
  }

  async #keep(season: Season): Promise<void> {
    const { context } = this.#engine;
    const { store, loadedSeasons, clock } = context;
    const { entry, version } = season;
    const owns = await this.#placement.ownsBoard(entry.boardId);
    let build = (await loadedSeasons.tables.read(entry, season.seed))?.stored.build;
    if (build === undefined) {
      if (placingFrom(this.#engine).has(entry.stream)) return;
      const waits = this.#written.has(season) && clock() - season.versions.newestCommittedAt < QUIET_MS;
      if (!owns || waits || (await store.tables.hasOldWriter())) return;
      // The erasure's next step would void the table.
      if ((await store.documents.get(REMAINDER, `${entry.stream}`)) || season.disposed) return;
      const board = await this.#engine.boards.get(boardOf(entry.seasonId));
      build = await writeTable(context, entry.stream, () => tableOrigin(this.#engine, board, entry), this.#stopping);
      if (build === undefined) return;
      this.#written.add(season);
    }
    if (owns && season.records >= PRELOAD_RECORDS) await store.documents.purge(PRELOAD, entry.seasonId);
    // Until a season is approved it is still under review, and its checkpoint lets a correction load it quickly.
    if (owns && entry.life.status === "FINAL")
      for (const stream of streamsOf(entry)) await store.checkpoints.drop(stream);
    this.#standing.set(season, { version, build, since: clock() });
  }
}
