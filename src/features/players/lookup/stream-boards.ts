import { type Engine, SEASON, streamsOf } from "../../../engine/index.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../../rules/seasons/season-id.ts";
import type { Document } from "../../../store/store.ts";

/** The name of each stream's board. The list is read when it is first asked for, and then follows the catalog. */
export class StreamBoards {
  readonly #engine: Engine;
  readonly #names = new Map<number, string>();
  #reading: Promise<void> | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.context.catalog.listen(SEASON, (documents) => this.#reading && this.#take(documents));
  }

  /** It has every season that was opened before the call, and may have some that were deleted. */
  async read(): Promise<ReadonlyMap<number, string>> {
    this.#reading ??= this.#list().catch((error) => {
      this.#reading = undefined;
      throw error;
    });
    await this.#reading;
    await this.#engine.context.catalog.refresh();
    return this.#names;
  }

  async #list(): Promise<void> {
    const pause = this.#engine.context.pacer.start();
    for await (const page of this.#engine.context.catalog.pages(SEASON)) {
      this.#take(page);
      await pause();
    }
  }

  #take(documents: readonly Document[]): void {
    for (const { body } of documents) {
      if (body === null) continue;
      const entry = JSON.parse(body) as SeasonEntry;
      for (const stream of streamsOf(entry)) this.#names.set(stream, boardOf(entry.seasonId));
    }
  }
}
