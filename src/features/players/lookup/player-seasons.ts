/**
 * Answers which seasons know a player, without loading any. The player index names rows that may hold the player's first
 * record, and those rows are read to make sure. Rows that are not in the index yet are searched, so nothing is missed
 * while it is behind, or is being built for the first time.
 */

import { groupBy } from "../../../contract/group-by.ts";
import type { Board, Engine } from "../../../engine/index.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { Damage } from "../../../store/ledger/row-reader.ts";
import type { Arrival } from "../../../store/player-index/chunks.ts";
import type { Tail } from "../../../store/player-index/progress.ts";
import type { LedgerRow } from "../../../store/store.ts";
import { perEngine } from "../../per-engine.ts";
import { arrivalsAmong, arrivalsOf, hashesOf, rowsOf, UNREADABLE } from "./arrivals.ts";
import { STREAMS_PER_ROUND } from "./indexer.ts";
import { StreamBoards } from "./stream-boards.ts";

const ROWS_PER_READ = 64;
const TAILS_AT_ONCE = 64;

export interface KnownSeason {
  readonly board: Board;
  readonly entry: SeasonEntry;
  /** Those of the ids asked about that have a record in it. If its rows cannot be read, those that may have. */
  readonly playerIds: string[];
}

/** By stream, the ids that it knows. */
type Found = Map<number, Set<string>>;

export class PlayerSeasons {
  readonly #engine: Engine;
  readonly #boards: StreamBoards;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#boards = new StreamBoards(engine);
  }

  /** The seasons in which any of these players had a record before the call, on any node. The last opened come first. */
  async find(playerIds: readonly string[]): Promise<KnownSeason[]> {
    const found: Found = new Map();
    // Rows move from the tails to the index meanwhile, so the tails go first.
    await this.#searchTails(new Set(playerIds), found);
    await this.#searchIndex(playerIds, found);
    return this.#seasonsOf(found);
  }

  /** The streams that the index alone names for these players. It may name a few too many, and knows nothing of the tails. */
  async indexedStreams(playerIds: readonly string[]): Promise<number[]> {
    const hashes = [...hashesOf(this.#engine, playerIds), UNREADABLE];
    return (await this.#engine.context.store.playerIndex.find(hashes)).map(({ stream }) => stream);
  }

  async *tails(): AsyncGenerator<Tail[]> {
    const { store, pacer } = this.#engine.context;
    const pause = pacer.start();
    for (let after: number | undefined = 0; after !== undefined; await pause()) {
      const { tails, next } = await store.playerIndex.tails(after, STREAMS_PER_ROUND);
      yield tails;
      after = next;
    }
  }

  /** Takes erased players out of the index, once their rows no longer name them. Others with the same hash stay. */
  async forget(playerIds: readonly string[]): Promise<void> {
    const engine = this.#engine;
    const { playerIndex } = engine.context.store;
    await playerIndex.fence();
    const stale: Arrival[] = [];
    for await (const { arrivals, read } of this.#candidates(hashesOf(engine, playerIds))) {
      for (const [first, rowArrivals] of groupBy(arrivals, (arrival) => arrival.first)) {
        const row = read?.get(first);
        const living = read && (row ? arrivalsOf(row) : []);
        const hashes = living && hashesOf(engine, living);
        if (hashes) stale.push(...rowArrivals.filter(({ hash }) => !hashes.includes(hash)));
      }
    }
    await playerIndex.remove(stale);
  }

  async #searchTails(playerIds: ReadonlySet<string>, found: Found): Promise<void> {
    const pause = this.#engine.context.pacer.start();
    const search = async (tail: Tail): Promise<void> => {
      try {
        for await (const rows of rowsOf(this.#engine, tail)) {
          for (const row of rows) note(found, tail.stream, arrivalsAmong(row, playerIds));
          if (found.get(tail.stream)?.size === playerIds.size) return;
          await pause();
        }
      } catch (error) {
        if (!(error instanceof Damage)) throw error;
        note(found, tail.stream, [...playerIds]);
      }
    };
    for await (const tails of this.tails())
      while (tails.length > 0) await Promise.all(tails.splice(0, TAILS_AT_ONCE).map(search));
  }

  async #searchIndex(playerIds: readonly string[], found: Found): Promise<void> {
    const hashes = hashesOf(this.#engine, playerIds);
    const asked = new Set(playerIds);
    const idsByHash = groupBy([...playerIds.keys()], (i) => hashes[i]);
    for await (const { stream, arrivals, read } of this.#candidates([...hashes, UNREADABLE])) {
      for (const row of read?.values() ?? []) note(found, stream, arrivalsAmong(row, asked));
      if (read) continue;
      const possible = arrivals.flatMap(({ hash }) => idsByHash.get(hash) ?? []).map((i) => playerIds[i]);
      note(found, stream, possible);
    }
  }

  /** The index's entries for these hashes, a few of one stream at a time, with their rows unless those cannot be read. */
  async *#candidates(
    hashes: readonly number[],
  ): AsyncGenerator<{ stream: number; arrivals: Arrival[]; read: Map<number, LedgerRow> | undefined }> {
    const { store, ledger, pacer } = this.#engine.context;
    const pause = pacer.start();
    for (const [stream, all] of groupBy(await store.playerIndex.find(hashes), (arrival) => arrival.stream)) {
      const byRow = [...groupBy(all, (arrival) => arrival.first)].sort(([a], [b]) => a - b);
      for (; byRow.length > 0; await pause()) {
        const some = new Map(byRow.splice(0, ROWS_PER_READ));
        const rows = await ledger.rowsHolding(stream, [...some.keys()]).catch((error) => {
          if (!(error instanceof Damage)) throw error;
        });
        const read = rows ? new Map(rows.map((row) => [row.first, row])) : undefined;
        yield { stream, arrivals: [...some.values()].flat(), read };
      }
    }
  }

  async #seasonsOf(found: Found): Promise<KnownSeason[]> {
    if (found.size === 0) return [];
    const { boards } = this.#engine;
    const names = await this.#boards.read();
    const seasons = new Map<number, KnownSeason>();
    for (const [stream, playerIds] of found) {
      const name = names.get(stream);
      const board = name !== undefined && boards.entries.get(name) ? await boards.get(name) : undefined;
      const entry = board?.seasonOfStream(stream);
      if (!board || !entry) continue;
      const ofOtherPartitions = seasons.get(entry.stream)?.playerIds ?? [];
      seasons.set(entry.stream, { board, entry, playerIds: [...new Set([...ofOtherPartitions, ...playerIds])] });
    }
    return [...seasons.values()].sort((a, b) => b.entry.stream - a.entry.stream);
  }
}

export const playerSeasons = perEngine((engine) => new PlayerSeasons(engine));

function note(found: Found, stream: number, playerIds: readonly string[]): void {
  for (const playerId of playerIds) found.set(stream, (found.get(stream) ?? new Set<string>()).add(playerId));
}
