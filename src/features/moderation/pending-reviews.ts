import type { PacedLedger, Season } from "../../engine/index.ts";
import { reviewPage } from "./record-pages.ts";

const MOST_COUNTED_PER_SEASON = 1000;
/** One count reads at most this many seasons. After a start with very many, the next counts read the rest. */
const SEASONS_READ_PER_COUNT = 1000;

/** Counts the events that wait for a moderator. A season's queue is read again only when it may have changed. */
export class PendingReviews {
  readonly #ledger: PacedLedger;
  readonly #known = new WeakMap<Season, { readonly stamp: number; readonly count: number }>();

  constructor(ledger: PacedLedger) {
    this.#ledger = ledger;
  }

  async count(seasons: readonly Season[]): Promise<number> {
    const stale = seasons.filter((season) => this.#known.get(season)?.stamp !== stampOf(season));
    const likelyFirst = [...stale.filter(hasHadArrivals), ...stale.filter((season) => !hasHadArrivals(season))];
    const pause = this.#ledger.pacer.start();
    for (const season of likelyFirst.slice(0, SEASONS_READ_PER_COUNT)) {
      const stamp = stampOf(season);
      // A season that is damaged, or has just been deleted, must not cost the node all its metrics.
      const page = await reviewPage(this.#ledger, { season, ends: undefined, limit: MOST_COUNTED_PER_SEASON }).catch(
        () => undefined,
      );
      if (page) this.#known.set(season, { stamp, count: page.records.length });
      await pause();
    }
    return seasons.reduce((total, season) => total + (this.#known.get(season)?.count ?? 0), 0);
  }
}

function hasHadArrivals({ outcomes }: Season): boolean {
  return outcomes.late > 0 || outcomes.held > 0;
}

/** A number that changes whenever a season's review queue may have: a sum of counters that only rise. */
function stampOf({ outcomes: { late = 0, held = 0 }, milestones }: Season): number {
  return late + held + milestones.adjusted + milestones.erased;
}
