/**
 * How long a write's version is remembered. A node that is further behind reports that itself, with `stale`. Forgetting
 * also bounds memory, and ends the wait for a version of a board that has since been deleted and made anew.
 */
const REMEMBER_MS = 30_000;

export interface Versioned {
  readonly season_id: string;
  readonly leaderboard_version: number;
}

/** The newest version that this client has lately written to each season. */
export class WrittenVersions {
  /** By season id, the oldest write first. */
  readonly #seasons = new Map<string, { readonly version: number; readonly until: number }>();

  note({ season_id, leaderboard_version: version }: Versioned): void {
    if (version <= (this.#seasons.get(season_id)?.version ?? -1)) return;
    this.#seasons.delete(season_id);
    this.#seasons.set(season_id, { version, until: Date.now() + REMEMBER_MS });
    this.#expire();
  }

  /** The version that a read should have seen, if it saw an older one. */
  missedBy({ season_id, leaderboard_version }: Versioned): number | undefined {
    this.#expire();
    const version = this.#seasons.get(season_id)?.version;
    return version !== undefined && version > leaderboard_version ? version : undefined;
  }

  forget(board: string): void {
    for (const season of this.#seasons.keys()) if (season.startsWith(`${board}.`)) this.#seasons.delete(season);
  }

  #expire(): void {
    const now = Date.now();
    for (const [season, { until }] of this.#seasons) {
      if (until > now) return;
      this.#seasons.delete(season);
    }
  }
}
