import pLimit from "p-limit";
import type { Seed } from "../../index/players/id-batch.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { buildSeason, catchUp, joinParts, type Sources } from "../ledger/replay.ts";
import { partitionsOf } from "../ledger/season-log.ts";
import type { OpenTables } from "../tables/open-tables.ts";
import type { SeasonTable } from "../tables/season-table.ts";
import type { Season } from "./season.ts";

/** A damaged season is not read again for this long, so that each request does not replay it up to the damage. */
const DAMAGE_PAUSE_MS = 30_000;
/** Concurrent loads advance together. With more than this, their records would outlive the heap's young generation. */
const LOADS_AT_ONCE = 64;

/**
 * The seasons in memory. One is loaded when first asked for, and serves only once it has caught up. A caller that needs
 * only some partitions gets a season that may be held in part. `peek` and `all` pass over those.
 */
export class LoadedSeasons {
  /** The frozen seasons that are read without being loaded. A season that is whole in memory is never among them. */
  readonly tables: OpenTables;
  readonly #sources: Sources;
  readonly #clock: () => number;
  readonly #loaded = new Map<number, Season>();
  readonly #loading = new Map<number, Promise<Season>>();
  /** The loads of more partitions, for seasons that go on serving meanwhile. */
  readonly #adding = new Map<number, Promise<Season>>();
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

  *all(): IterableIterator<Season> {
    for (const season of this.#loaded.values()) if (season.isWhole) yield season;
  }

  /** Like `all`, with the seasons that are held in part. */
  allParts(): IterableIterator<Season> {
    return this.#loaded.values();
  }

  /** The streams of the seasons that are loaded, being loaded, or read from their tables. */
  streams(): number[] {
    return [...this.#loaded.keys(), ...this.#loading.keys(), ...this.tables.streams()];
  }

  peek(stream: number): Season | undefined {
    const season = this.#loaded.get(stream);
    return season?.isWhole ? season : undefined;
  }

  /** Like `peek`, and also gives a season that is held in part. */
  peekPart(stream: number): Season | undefined {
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

  /** Gives the season with these partitions in memory; by default, with all. */
  load(entry: SeasonEntry, seed: Seed, partitions?: readonly number[]): Season | Promise<Season> {
    const { stream } = entry;
    const season = this.use(stream);
    if (season?.holds(partitions)) return this.#wanted(season, partitions);
    const damaged = this.#damaged.get(stream);
    if (damaged && this.#clock() - damaged.at < DAMAGE_PAUSE_MS) throw damaged.refusal;
    const loads = season ? this.#adding : this.#loading;
    const loading =
      loads.get(stream) ?? this.#load(entry, seed, partitions, season).finally(() => loads.delete(stream));
    loads.set(stream, loading);
    // The load that was under way may have been for other partitions.
    return loading.then((loaded) =>
      loaded.holds(partitions) ? this.#wanted(loaded, partitions) : this.load(entry, seed, partitions),
    );
  }

  /** The table that answers for a season, unless the season is loaded. `latest` is as for `OpenTables.open`. */
  async table(entry: SeasonEntry, seed: Seed, latest: boolean): Promise<SeasonTable | undefined> {
    const table = this.peek(entry.stream) ? undefined : await this.tables.open(entry, seed, latest);
    return this.peek(entry.stream) ? undefined : table;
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

  #wanted(season: Season, partitions: readonly number[] | undefined): Season {
    if (!partitions) season.wantedAt = season.usedAt;
    else for (const number of partitions) season.partitions[number].wantedAt = season.usedAt;
    return season;
  }

  /** With `into`, it loads the wanted partitions that this season lacks, and adds them to it. */
  async #load(entry: SeasonEntry, seed: Seed, wanted: readonly number[] | undefined, into?: Season): Promise<Season> {
    const partitions = into ? (wanted ?? partitionsOf(entry)).filter((number) => !into.holds([number])) : wanted;
    try {
      const built = await this.#limited(buildSeason, this.#sources, entry, seed, { fromCheckpoint: true, partitions });
      if (into) await joinParts(this.#sources.store.ledger, into, built);
      return this.#serve(into ?? built);
    } catch (error) {
      if (!(error instanceof Damage)) throw error;
      this.#sources.log.error({ season: entry.seasonId }, error.message);
      const refusal = new Refusal("unavailable", `${entry.seasonId} cannot be loaded: ${error.message}`);
      this.#damaged.set(entry.stream, { refusal, at: this.#clock() });
      throw refusal;
    }
  }

  #serve(season: Season): Season {
    if (season.disposed) throw new Refusal("unavailable", `${season.seasonId} has just been unloaded`);
    this.tables.close(season.entry.stream);
    season.serving = true;
    this.#sources.home.accounting.update(season);
    season.usedAt = this.#clock();
    this.#loaded.set(season.entry.stream, season);
    return season;
  }
}
