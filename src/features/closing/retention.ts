/**
 * Deletes the past seasons of boards that have `retention_days`. By the wall clock alone a season is only hidden, and it
 * comes back if the clock does. It is deleted once the time that has certainly passed is enough.
 */

import { type Engine, PRELOAD, SEASON, seasonPrefix } from "../../engine/index.ts";
import { type BoardEntry, hasExpired, newestFirst, seasonBefore } from "../../rules/seasons/board.ts";
import { endOf, type SeasonEntry, scheduledEndOf } from "../../rules/seasons/lifecycle.ts";
import { trashSeason } from "../boards/trash.ts";
import { CARRIED } from "../carry-over/carry-over.ts";
import { annotate } from "../holders/live-season.ts";
import type { Placement } from "../placement.ts";
import type { ClockWatch } from "./clock-watch.ts";
import { MISMATCH } from "./closer.ts";

const RECHECK_MS = 6 * 3_600_000;
const BOARDS_AT_ONCE = 100;

export class Retention {
  readonly #engine: Engine;
  readonly #clockWatch: ClockWatch;
  readonly #placement: Placement;
  /** A board's entry is replaced when its settings change or a season opens, and it is then checked afresh. */
  #checkedAt = new WeakMap<BoardEntry, number>();

  constructor(engine: Engine, placement: Placement, clockWatch: ClockWatch) {
    this.#clockWatch = clockWatch;
    this.#engine = engine;
    this.#placement = placement;
  }

  /** Makes the next run check every board. */
  forgetChecks(): void {
    this.#checkedAt = new WeakMap();
  }

  async run(stopping: AbortSignal): Promise<void> {
    const { clock, log } = this.#engine.context;
    const now = clock();
    const isDue = (board: BoardEntry): boolean =>
      (board.settings.retention_days !== undefined || board.hasHidden === true) &&
      (this.#checkedAt.get(board) ?? -Infinity) + RECHECK_MS <= now;
    const check = async (board: BoardEntry): Promise<void> => {
      if (!(await this.#placement.ownsBoard(board.id))) return;
      this.#checkedAt.set(board, now);
      await this.#trim(board).catch((error) => log.warn({ board: board.name }, `retention failed: ${error.message}`));
    };
    await this.#clockWatch.observe();
    const due = this.#engine.boards.entries.values().filter(isDue);
    const pause = this.#engine.context.pacer.start();
    for (let start = 0; start < due.length && !stopping.aborted; start += BOARDS_AT_ONCE) {
      await Promise.all(due.slice(start, start + BOARDS_AT_ONCE).map(check));
      await pause();
    }
  }

  async #trim(board: BoardEntry): Promise<void> {
    const { catalog, clock } = this.#engine.context;
    const { trusted } = this.#clockWatch;
    const seasons: { entry: SeasonEntry; isDue: boolean }[] = [];
    for await (const page of catalog.pages(SEASON, seasonPrefix(board.id)))
      for (const { body, dueAt } of page) seasons.push({ entry: JSON.parse(body as string), isDue: dueAt !== null });
    for (const { entry, isDue } of seasons.sort((a, b) => newestFirst(b.entry, a.entry))) {
      const end = Math.max(endOf(entry) ?? Infinity, scheduledEndOf(entry) ?? -Infinity);
      const expired = hasExpired(board.settings, end, clock());
      const isFinal = !isDue && entry.life.snapshots.at(-1)?.approval;
      if (expired && isFinal) await this.#expire(board.name, entry, hasExpired(board.settings, end, trusted));
      if (!expired && entry.life.expired) await this.#restore(board.name, entry);
    }
  }

  async #expire(name: string, entry: SeasonEntry, certain: boolean): Promise<void> {
    const { boards, context } = this.#engine;
    if (entry.life.expired && !certain) return;
    const board = await boards.get(name);
    const current = await board.current();
    // The newest season stays too, since the next takes its number and its start from it.
    if ([current?.season, board.seasons[0]].some((season) => season?.stream === entry.stream)) return;
    // A correction to the season before must still be able to pass through this one.
    const previous = seasonBefore(board.seasons, entry);
    if (previous && !previous.life.expired && board.settingsOf(entry).carry_over) return;
    const season = await annotate(this.#engine, board, entry, (loaded) => {
      if (!loaded.entry.life.snapshots.at(-1)?.approval) return undefined;
      if (certain) return { note: { type: "discard" }, documents: [trashSeason(entry)] };
      const marked = boards.entries.swap(name, { ...board.entry, hasHidden: true });
      return { note: { type: "expire", expired: true }, documents: [marked] };
    });
    if (!season.entry.life.discarded) return;
    await context.store.documents.purge(PRELOAD, entry.seasonId);
    for (const kind of [CARRIED, MISMATCH]) await context.store.documents.purge(kind, `${entry.stream}`);
  }

  async #restore(name: string, entry: SeasonEntry): Promise<void> {
    const { boards } = this.#engine;
    await annotate(this.#engine, await boards.get(name), entry, (loaded) =>
      loaded.entry.life.expired ? { note: { type: "expire", expired: false } } : undefined,
    );
  }
}
