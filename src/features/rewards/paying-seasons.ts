/**
 * Finds the seasons that may owe a player something, without loading the rest. The list of all seasons that pay is read
 * when it is first asked for, and then follows the catalog. Each remembers a 32-bit hash of everyone that it pays.
 */

import { type Engine, SEASON, SeasonTable, streamsOf } from "../../engine/index.ts";
import { IdBatch, type Seed } from "../../index/players/id-batch.ts";
import { paysAnything } from "../../rules/rewards/terms.ts";
import { endOf, newestApproved, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Document } from "../../store/store.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import type { ReadableSeason } from "../standings/stored-seasons.ts";
import { readRewards } from "./approved-rewards.ts";

/** A season that pays more players than this is loaded and asked each time. */
const MOST_HASHES_PER_SEASON = 1_000_000;
/** 64 MiB in all. */
const MOST_HASHES = 2 ** 24;

export interface PayingSeason {
  readonly seasonId: string;
  readonly boardId: number;
  readonly stream: number;
  /** Its own and its partitions'. */
  readonly streams: readonly number[];
  readonly endsAt: number;
  /** Its newest approved revision. */
  readonly revision: number;
}

export type SeasonPlace = Pick<PayingSeason, "endsAt" | "stream">;

export function newestEndFirst(a: SeasonPlace, b: SeasonPlace): number {
  return b.endsAt - a.endsAt || b.stream - a.stream;
}

const ids = new IdBatch();

export class PayingSeasons {
  readonly #engine: Engine;
  readonly #byKey = new Map<string, PayingSeason>();
  #reading: Promise<void> | undefined;
  /** While the list is being read: the revisions of the changes that came meanwhile, which a page may be older than. */
  #heard: Map<string, number> | undefined;
  #sorted: PayingSeason[] | undefined;
  #paidHashes = new WeakMap<PayingSeason, Promise<Int32Array | undefined>>();
  #hashCount = 0;

  constructor(engine: Engine) {
    this.#engine = engine;
    engine.context.catalog.listen(SEASON, (documents) => this.#hear(documents));
  }

  /** Newest first. It may hold seasons of deleted boards. */
  async list(): Promise<readonly PayingSeason[]> {
    const { catalog, store } = this.#engine.context;
    this.#reading ??= this.#read().catch((error) => {
      this.#reading = undefined;
      throw error;
    });
    await this.#reading;
    if (store.shared) await catalog.refresh();
    this.#sorted ??= [...this.#byKey.values()].sort(newestEndFirst);
    return this.#sorted;
  }

  /** False only if the season certainly pays the player nothing. `load` is called the first time. */
  async mayPay(
    paying: PayingSeason,
    seed: Seed,
    playerId: string,
    load: () => Promise<ReadableSeason>,
  ): Promise<boolean> {
    if (this.#hashCount > MOST_HASHES) [this.#paidHashes, this.#hashCount] = [new WeakMap(), 0];
    let hashing = this.#paidHashes.get(paying);
    if (!hashing) {
      hashing = load().then((season) => this.#hashPaid(season, paying.revision));
      this.#paidHashes.set(paying, hashing);
      hashing.catch(() => this.#paidHashes.delete(paying));
    }
    return (await hashing)?.includes(hashesOf([playerId], seed)[0]) ?? true;
  }

  async #hashPaid(season: ReadableSeason, revision: number): Promise<Int32Array | undefined> {
    const snapshot = newestApproved(season.entry.life);
    if (snapshot?.revision !== revision) return undefined;
    // A holder says what one player is owed in a few rounds, and a table from a few blocks.
    if (season instanceof GatheredSeason) return undefined;
    if (season instanceof SeasonTable && snapshot.version >= season.milestones.changed) return undefined;
    return readRewards(this.#engine, season, snapshot, async (rewards) => {
      const hashes: number[] = [];
      for await (const page of rewards.pages()) {
        const playerIds = page.map(({ entry }) => entry.playerId ?? "");
        if (hashes.push(...hashesOf(playerIds, season.seed)) > MOST_HASHES_PER_SEASON) return undefined;
      }
      this.#hashCount += hashes.length;
      return Int32Array.from(hashes);
    });
  }

  async #read(): Promise<void> {
    const { catalog, pacer } = this.#engine.context;
    const pause = pacer.start();
    const heard = new Map<string, number>();
    this.#heard = heard;
    for await (const page of catalog.pages(SEASON)) {
      this.#take(page.filter(({ key, revision }) => revision > (heard.get(key) ?? 0)));
      await pause();
    }
    this.#heard = undefined;
  }

  #hear(documents: readonly Document[]): void {
    for (const { key, revision } of documents) this.#heard?.set(key, revision);
    if (this.#reading) this.#take(documents);
  }

  #take(documents: readonly Document[]): void {
    for (const { key, body } of documents) {
      const paying = body?.includes('"FINAL"') ? payingSeasonOf(JSON.parse(body) as SeasonEntry) : undefined;
      const known = this.#byKey.get(key);
      if (paying?.stream === known?.stream && paying?.revision === known?.revision) continue;
      if (paying) this.#byKey.set(key, paying);
      else this.#byKey.delete(key);
      this.#sorted = undefined;
    }
  }
}

function payingSeasonOf(entry: SeasonEntry): PayingSeason | undefined {
  const { seasonId, boardId, stream, life } = entry;
  const snapshot = newestApproved(life);
  if (!snapshot || life.expired || !paysAnything(snapshot.approval)) return undefined;
  return {
    seasonId,
    boardId,
    stream,
    streams: streamsOf(entry),
    endsAt: endOf(entry) as number,
    revision: snapshot.revision,
  };
}

function hashesOf(playerIds: readonly string[], seed: Seed): Int32Array {
  ids.encodeAndHash(playerIds, seed);
  return Int32Array.from(playerIds, (_, i) => ids.hashes[i * 2]);
}
