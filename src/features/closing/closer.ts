/**
 * Takes the seasons that are due through their steps. Small ones go in batches that share their commits. Big ones go
 * one at a time in a queue of their own, so that they hold up no others and only one is ever being checked.
 */
import { catchUp, coalesce, type Engine, SEASON, seasonKey, streamsOf } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Document } from "../../store/store.ts";
import { Mismatch } from "../audit/mismatch.ts";
import type { Placement } from "../placement.ts";
import type { ClockWatch } from "./clock-watch.ts";
import { prepareStep, type Step } from "./season-steps.ts";

export const MISMATCH = "mismatch";

const DUE_PER_READ = 512;
/** A batch is committed in one turn of the event loop, so a larger one would delay the first read of each new season. */
const SEASONS_PER_BATCH = 64;
/** When at least this many seasons are due together, each is unloaded once it has taken its steps. */
const ROLLOVER_SEASONS = 250;
/** Enough to overlap the round trips to a database, and few enough to keep each turn short. */
const PREPARED_AT_ONCE = 8;
const BIG_LEDGER_BYTES = 2 ** 21;
const RETRY_MS = 5000;
const MISMATCH_RETRY_MS = 5 * 60_000;

interface Due {
  readonly document: Document;
  readonly entry: SeasonEntry;
  readonly ledgerBytes: number;
  /** The season was not in memory when its batch began. */
  readonly wasUnloaded: boolean;
}

export class Closer {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #clockWatch: ClockWatch;
  readonly #stopping: AbortSignal;
  readonly #big = new Map<string, Due>();
  /** The streams of seasons whose step threw. Its note may have been committed anyway, and have left them no longer due. */
  readonly #unsure = new Set<number>();
  /** Advances every due season except the big ones. Concurrent calls share one pass. */
  readonly run: () => Promise<void> = coalesce(() => this.#advanceAllDue());

  constructor(engine: Engine, placement: Placement, clockWatch: ClockWatch, stopping: AbortSignal) {
    this.#clockWatch = clockWatch;
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
  }

  /** Starts a pass now. If it fails, the next scheduled pass meets the same failure and reports it. */
  wake(): void {
    this.run().catch(() => {});
  }

  async runBig(): Promise<void> {
    for (const [key, due] of this.#big) {
      if (this.#stopping.aborted) return;
      try {
        await this.#advance([due]);
      } finally {
        this.#big.delete(key);
      }
      await this.run();
    }
  }

  async #advanceAllDue(): Promise<void> {
    const { store, catalog, clock } = this.#engine.context;
    const seen = new Set<number>();
    if (this.#unsure.size > 0) await this.#readUnsure();
    while (!this.#stopping.aborted) {
      const page = await store.documents.due(SEASON, clock(), DUE_PER_READ);
      const fresh = page.filter(({ key, revision }) => !seen.has(revision) && !this.#big.has(key));
      if (fresh.length === 0) return;
      await this.#clockWatch.observe();
      await catalog.refresh();
      for (const { revision } of fresh) seen.add(revision);
      const isRollover = fresh.length >= ROLLOVER_SEASONS;
      while (fresh.length > 0 && !this.#stopping.aborted) {
        const batch = await this.#ownAndSmall(fresh.splice(0, SEASONS_PER_BATCH));
        // A batch takes every step that it can before the next begins, so each season is loaded once.
        for (let due = batch; due.length > 0 && !this.#stopping.aborted; )
          due = await this.#dueAgain(await this.#advance(due));
        if (isRollover) await this.#unload(batch);
      }
    }
  }

  async #readUnsure(): Promise<void> {
    const { ledger, catalog, loadedSeasons } = this.#engine.context;
    await catalog.refresh();
    for (const stream of [...this.#unsure]) {
      const season = loadedSeasons.peekPart(stream);
      // A season that cannot be read must not hold up the others.
      const isRead =
        !season ||
        (await catchUp(ledger, season).then(
          () => true,
          () => false,
        ));
      if (isRead) this.#unsure.delete(stream);
    }
  }

  async #ownAndSmall(documents: readonly Document[]): Promise<Due[]> {
    const { store, loadedSeasons } = this.#engine.context;
    const all = documents.map((document) => ({ document, entry: entryOf(document) }));
    const owned = await Promise.all(all.map(({ entry }) => this.#placement.ownsBoard(entry.boardId)));
    const own = all.filter((_, i) => owned[i]);
    const sizes = await store.ledgerBytes(own.flatMap(({ entry }) => streamsOf(entry)));
    const sized = own.map(({ document, entry }) => ({
      document,
      entry,
      ledgerBytes: sizes.splice(0, streamsOf(entry).length).reduce((total, size) => total + size, 0),
      wasUnloaded: !loadedSeasons.peek(entry.stream) && !loadedSeasons.loading(entry.stream),
    }));
    return this.#withoutBig(sized);
  }

  /** Moves the big seasons to their own queue. Closing one is as cheap as closing any, so an open one stays. */
  #withoutBig(batch: readonly Due[]): Due[] {
    return batch.filter((due) => {
      const isBig = due.ledgerBytes >= BIG_LEDGER_BYTES && due.entry.life.status !== "OPEN";
      // It may wait long in that queue, and be loaded and used meanwhile.
      if (isBig) this.#big.set(due.document.key, { ...due, wasUnloaded: false });
      return !isBig;
    });
  }

  /** Of seasons that have taken a step, those that a new note has made due again. */
  async #dueAgain(advanced: readonly Due[]): Promise<Due[]> {
    const { store, clock } = this.#engine.context;
    const documents = await Promise.all(advanced.map(({ document }) => store.documents.get(SEASON, document.key)));
    const again = advanced.flatMap((due, i) => {
      const document = documents[i];
      if (!document || document.revision === due.document.revision || (document.dueAt ?? Infinity) > clock()) return [];
      const entry = entryOf(document);
      return entry.stream === due.entry.stream ? { ...due, document, entry } : [];
    });
    return this.#withoutBig(again);
  }

  /** Takes one step for each season, and gives those that were not rescheduled. */
  async #advance(batch: readonly Due[]): Promise<Due[]> {
    const pause = this.#engine.context.pacer.start();
    const steps: Step[] = [];
    for (let start = 0; start < batch.length; start += PREPARED_AT_ONCE) {
      const some = batch.slice(start, start + PREPARED_AT_ONCE);
      steps.push(...(await Promise.all(some.map((due) => this.#prepare(due)))));
      await pause();
    }
    const take = async (due: Due, i: number): Promise<Due[]> => {
      const dueAt = await steps[i]().catch((error) => this.#postpone(due.entry, error));
      if (dueAt === undefined) return [due];
      await reschedule(this.#engine, due.document, dueAt);
      return [];
    };
    return (await Promise.all(batch.map(take))).flat();
  }

  async #prepare({ entry, wasUnloaded }: Due): Promise<Step> {
    const { boards } = this.#engine;
    const name = boardOf(entry.seasonId);
    if (boards.entries.get(name)?.id !== entry.boardId) return async () => null;
    try {
      return await prepareStep(this.#engine, await boards.get(name), entry, this.#stopping, wasUnloaded);
    } catch (error) {
      return () => this.#postpone(entry, error);
    }
  }

  async #postpone({ seasonId, stream }: SeasonEntry, error: unknown): Promise<number | undefined> {
    const { store, log, clock } = this.#engine.context;
    const { message } = error as Error;
    // A conflict means that an adjustment came first, which the next step takes into account.
    if (this.#stopping.aborted || (error instanceof Refusal && error.code === "conflict")) return undefined;
    if (!(error instanceof Mismatch)) {
      log.warn({ season: seasonId }, `closing will be tried again: ${message}`);
      this.#unsure.add(stream);
      return clock() + RETRY_MS;
    }
    log.error({ season: seasonId }, `the freeze is blocked: ${message}`);
    await store.documents.write([{ kind: MISMATCH, key: `${stream}`, body: JSON.stringify(message) }]);
    return clock() + MISMATCH_RETRY_MS;
  }

  /** When many boards roll over, their old seasons leave memory at once. A small one is quick to load again. */
  async #unload(batch: readonly Due[]): Promise<void> {
    const { boards, context } = this.#engine;
    for (const due of batch) {
      const season = context.loadedSeasons.peek(due.entry.stream);
      const name = boardOf(due.entry.seasonId);
      if (!season || !boards.entries.get(name) || !(due.wasUnloaded || isFrozen(season.entry.life))) continue;
      const { partitionWriters } = await boards.get(name);
      if (!season.versions.holds && partitionWriters.every((partitionWriter) => partitionWriter.idle))
        await context.loadedSeasons.unload(due.entry.stream);
    }
  }
}

function entryOf({ body }: Document): SeasonEntry {
  return JSON.parse(body as string);
}

/** Forgets what blocked a season's freeze, and makes it due now. */
export async function unblock(engine: Engine, entry: SeasonEntry): Promise<void> {
  const { store, clock } = engine.context;
  await store.documents.purge(MISMATCH, `${entry.stream}`);
  const document = await store.documents.get(SEASON, seasonKey(entry));
  if (document) await reschedule(engine, document, clock());
}

/** Sets when a season is next due, unless a note has rewritten its document meanwhile and so made it due again. */
export async function reschedule(
  { context }: Engine,
  { kind, key, body, revision }: Document,
  dueAt: number | null,
): Promise<void> {
  await context.store.documents.write([{ kind, key, body, dueAt, expect: revision }]);
}
