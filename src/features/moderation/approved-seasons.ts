/** The approved seasons that a ban leaves alone, for its answer. */

import { type Board, type Engine, SEASON, seasonKey } from "../../engine/index.ts";
import { endOf, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Document } from "../../store/store.ts";

export const MOST_NAMED = 50;
/** More seasons are kept than an answer names, since some leave the list when they are deleted. */
const MOST_KEPT = 1000;

export class ApprovedSeasons {
  readonly #engine: Engine;
  /** The newest approved seasons of all boards, by key. They are read when first asked for, and then kept up to date. */
  readonly #newest = new Map<string, SeasonEntry>();
  #reading: Promise<void> | undefined;
  #sorted: SeasonEntry[] | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.context.catalog.listen(SEASON, (documents) => this.#reading && this.#take(documents));
  }

  /** Newest first. */
  ofBoard(board: Board): SeasonEntry[] {
    return board.seasons.filter(isApproved);
  }

  /** Newest first. */
  async ofAllBoards(): Promise<SeasonEntry[]> {
    this.#reading ??= this.#read().catch((error) => {
      this.#reading = undefined;
      throw error;
    });
    await this.#reading;
    const { entries } = this.#engine.boards;
    return this.#trim().filter(({ seasonId, boardId }) => entries.get(boardOf(seasonId))?.id === boardId);
  }

  async #read(): Promise<void> {
    const pause = this.#engine.context.pacer.start();
    for await (const page of this.#engine.context.catalog.pages(SEASON)) {
      this.#take(page);
      await pause();
    }
  }

  #take(documents: readonly Document[]): void {
    for (const { key, body } of documents) {
      const entry = body?.includes('"FINAL"') ? (JSON.parse(body) as SeasonEntry) : undefined;
      if (entry && isApproved(entry)) this.#newest.set(key, entry);
      else if (!this.#newest.delete(key)) continue;
      this.#sorted = undefined;
    }
    if (this.#newest.size > 2 * MOST_KEPT) this.#trim();
  }

  #trim(): SeasonEntry[] {
    this.#sorted ??= [...this.#newest.values()].sort((a, b) => (endOf(b) as number) - (endOf(a) as number));
    for (const entry of this.#sorted.splice(MOST_KEPT)) this.#newest.delete(seasonKey(entry));
    return this.#sorted;
  }
}

function isApproved({ life }: SeasonEntry): boolean {
  return life.status === "FINAL" && !life.expired;
}
