import pLimit from "p-limit";
import type { Seed } from "../../index/players/id-batch.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { buildSeason, catchUp, type Sources } from "../ledger/replay.ts";
import type { OpenTables } from "../tables/open-tables.ts";
import type { SeasonTable } from "../tables/season-table.ts";
import type { Season } from "./season.ts";

/** A damaged season is not read again for this long, so that each request does not replay it up to the damage. */
const DAMAGE_PAUSE_MS = 30_000;
/** Concurrent loads advance together. With more than this, their records would outlive the heap's young generation. */
const LOADS_AT_ONCE = 64;

/** The seasons in memory. One is loaded when first asked for, and serves only once it is whole. */
export class LoadedSeasons {
  /** The frozen seasons that are read without being loaded. A season is never in both. */
  readonly tables: OpenTables;
  readonly #sources: Sources;
  readonly #clock: () => number;
  readonly #loaded = new Map<number, Season>();
  readonly #loading = new Map<number, Promise<Season>>();
  readonly #limited = pLimit(LOADS_AT_ONCE);
  readonly #damaged = new Map<number, { refusal: Refusal; at: number }>();

  constructor(sources: Sources, clock: () => number, tables: OpenTables) {
    this.tables = tables;
    this.#sources = sources;
    this.#clock = clock;
  }

  get size(): number {
    return this.#loaded.size;
  }

  all(): IterableIterator<Season> {
    return this.#loaded.values();
  }

  /** The streams of the seasons that are loaded, being loaded, or read from their tables. */
  streams(): number[] {
    return [...this.#loaded.keys(), ...this.#loading.keys(), ...this.tables.streams()];
  }

  peek(stream: number): Season | undefined {
    return this.#loaded.get(stream);
  }

  /** Settles when a load that is under way ends. */
  loading(stream: number): Promise<Season> | undefined {
    return this.#loading.get(stream);
  }

  /** Gives the season if it is loaded, and marks it as used so that it stays loaded. */
  use(stream: number): Season | undefined {
    const season = this.#loaded.get(stream);
    if (season) season.usedAt = this.#clock();
    else this.tables.touch(stream);
    return season;
  }

  load(entry: SeasonEntry, seed: Seed): Season | Promise<Season> {
    const season = this.use(entry.stream);
    if (season) return season;
    const damaged = this.#damaged.get(entry.stream);
    if (damaged && this.#clock() - damaged.at < DAMAGE_PAUSE_MS) throw damaged.refusal;
    const loading =
      this.#loading.get(entry.stream) ?? this.#load(entry, seed).finally(() => this.#loading.delete(entry.stream));
    this.#loading.set(entry.stream, loading);
    return loading;
  }

  /** The table that answers for a season, unless the season is loaded. `latest` is as for `OpenTables.open`. */
  async table(entry: SeasonEntry, seed: Seed, latest: boolean): Promise<SeasonTable | undefined> {
    const table = this.#loaded.has(entry.stream) ? undefined : await this.tables.open(entry, seed, latest);
    return this.#loaded.has(entry.stream) ? undefined : table;
  }

  /** Lets the next request try a damaged season again at once. */
  forgetDamage(): void {
    this.#damaged.clear();
  }

  async unload(stream: number): Promise<void> {
    this.tables.close(stream);
    if (this.#loading.has(stream)) await this.#loading.get(stream)?.catch(() => {});
    const season = this.#loaded.get(stream);
    this.#loaded.delete(stream);
    await season?.dispose();
  }

  /** Puts a copy that was built in isolation in the place of the serving one. Readers see one or the other, whole. */
  async swap(rebuilt: Season): Promise<void> {
    const { stream } = rebuilt.entry;
    do await catchUp(this.#sources.store.ledger, rebuilt);
    while (rebuilt.version < (this.#loaded.get(stream)?.version ?? 0));
    const old = this.#loaded.get(stream);
    this.#serve(rebuilt);
    await old?.dispose();
  }

  async #load(entry: SeasonEntry, seed: Seed): Promise<Season> {
    try {
      return this.#serve(await this.#limited(buildSeason, this.#sources, entry, seed, { fromCheckpoint: true }));
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      this.#sources.log.error({ season: entry.seasonId }, error.message);
      const refusal = new Refusal("unavailable", `${entry.seasonId} cannot be loaded: ${error.message}`);
      this.#damaged.set(entry.stream, { refusal, at: this.#clock() });
      throw refusal;
    }
  }

  #serve(season: Season): Season {
    this.tables.close(season.entry.stream);
    season.serving = true;
    this.#sources.home.accounting.update(season);
    season.usedAt = this.#clock();
    this.#loaded.set(season.entry.stream, season);
    return season;
  }
}
