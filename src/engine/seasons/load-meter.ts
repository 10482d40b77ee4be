import { Refusal } from "../../rules/refusal.ts";
import type { LoadGuard } from "./memory-accounting.ts";
import type { Season } from "./season.ts";

/** A season does not fit in memory. */
export class NoRoom extends Refusal {
  constructor(detail: string) {
    super("unavailable", detail);
  }
}

/** A season asks for memory this much at a time. The first step is free, so small seasons always load. */
const STEP_BYTES = 4 * 2 ** 20;

/** Keeps one season, while it is being built, to the memory that the guard has given it. */
export class LoadMeter {
  readonly #season: Season;
  readonly #guard: LoadGuard<Season> | undefined;
  #allowedBytes = STEP_BYTES;

  constructor(season: Season, guard: LoadGuard<Season> | undefined) {
    this.#season = season;
    this.#guard = guard;
  }

  /**
   * Asks the guard for more memory if the season needs it. Await it between the steps of the work. `comingBytes` is what
   * the season is already known to need beyond its size.
   */
  step(comingBytes = 0): Promise<void> | undefined {
    const bytes = this.#season.memoryBytes;
    if (bytes + comingBytes <= this.#allowedBytes) return undefined;
    this.#allowedBytes = bytes + STEP_BYTES;
    return this.#guard?.reserve(this.#season, Math.max(comingBytes, STEP_BYTES));
  }
}
