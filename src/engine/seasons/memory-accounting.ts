import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Publisher } from "../publish/publisher.ts";
import { PRELOAD_RECORDS } from "./season-documents.ts";

export const MIDDLING_RECORDS = 2000;
/** What a small season, its board and its writer take on the engine's JavaScript heap. */
const SEASON_OBJECT_BYTES = 2400;
/** A thread that reads the season has objects of its own, which take this much beside the engine's. */
const READER_SHARE = 0.5;

/** What the accounting needs of a season. */
interface Counted {
  readonly serving: boolean;
  readonly disposed: boolean;
  readonly entry: SeasonEntry;
  readonly records: number;
  readonly memoryBytes: number;
  readonly versions: { readonly announced: unknown };
  countedBytes: number;
  countedHeapBytes: number;
}

/** Whoever knows how much memory the process has left. */
export interface LoadGuard<Season> {
  /** Resolves once a season that is being built may take this many bytes more. Throws `NoRoom` if none can be made. */
  reserve(season: Season, bytes: number): Promise<void>;
}

/** The serving seasons by size and kind, kept up to date so that background work need not go through 100,000 of them. */
export class MemoryAccounting<Season extends Counted> {
  readonly big: Set<Season> = new Set();
  /** The small ones that have had a few thousand records, for which a checkpoint may pay. */
  readonly middling: Set<Season> = new Set();
  readonly leagues: Set<Season> = new Set();
  /** It keeps those that have since been reopened. */
  readonly frozen: Set<Season> = new Set();
  /** The memory that the small seasons take, with their objects on every thread. */
  smallBytes = 0;
  /** The part of that on the engine's heap. */
  smallHeapBytes = 0;
  /** Decides whether a season that is being built may take more memory. Without one, loads are not bounded. */
  loadGuard: LoadGuard<Season> | undefined;
  readonly #publisher: Pick<Publisher, "readerCount">;

  constructor(publisher: Pick<Publisher, "readerCount">) {
    this.#publisher = publisher;
  }

  update(season: Season): void {
    const serves = season.serving && !season.disposed;
    const { records } = season;
    const big = records >= PRELOAD_RECORDS;
    if (season.disposed) for (const kind of [this.big, this.middling, this.leagues, this.frozen]) kind.delete(season);
    if (serves && records >= MIDDLING_RECORDS) (big ? this.big : this.middling).add(season);
    if (big) this.middling.delete(season);
    if (serves && season.entry.rules.league) this.leagues.add(season);
    if (serves && isFrozen(season.entry.life)) this.frozen.add(season);
    const heapBytes = serves && !big ? SEASON_OBJECT_BYTES : 0;
    const readers = season.versions.announced ? this.#publisher.readerCount : 0;
    const bytes = heapBytes && season.memoryBytes + Math.ceil(heapBytes * (1 + readers * READER_SHARE));
    this.smallBytes += bytes - season.countedBytes;
    this.smallHeapBytes += heapBytes - season.countedHeapBytes;
    season.countedBytes = bytes;
    season.countedHeapBytes = heapBytes;
  }
}
