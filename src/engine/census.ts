import type { Season } from "./season.ts";
import { RESIDENT_RECORDS } from "./season-documents.ts";

/** What a small season, its board and its lane take on the JavaScript heap. */
export const SEASON_OBJECT_BYTES = 2400;

/** The serving seasons by size, kept up to date so that background work need not go through 100,000 of them. */
export class Census {
  readonly big: Set<Season> = new Set();
  /** What all the others take, with their objects. */
  smallBytes = 0;

  update(season: Season): void {
    const serves = season.serving && !season.disposed;
    const big = season.records >= RESIDENT_RECORDS;
    if (big && serves) this.big.add(season);
    else if (big) this.big.delete(season);
    const bytes = serves && !big ? season.memoryBytes + SEASON_OBJECT_BYTES : 0;
    this.smallBytes += bytes - season.countedBytes;
    season.countedBytes = bytes;
  }
}
