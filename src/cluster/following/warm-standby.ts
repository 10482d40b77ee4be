import type { Engine } from "../../engine/engine.ts";
import type { Board } from "../../engine/seasons/board.ts";
import { PRELOAD } from "../../engine/seasons/season-documents.ts";
import { Refusal } from "../../rules/refusal.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { Leases } from "../leases.ts";
import { partitionSlot } from "../slots.ts";

export const PRELOAD_MS = 1000;

/**
 * Loading a big season and its recent event ids takes far longer than a lease does to move. So every node keeps the big
 * open seasons loaded, and every writer their duplicate tables too, whoever writes them now.
 */
export class WarmStandby {
  readonly #engine: Engine;
  readonly #leases: Leases;
  readonly #writes: boolean;
  /** The big open seasons by id, each with its board once it is loaded. */
  readonly #big = new Map<string, Board | undefined>();

  private constructor(engine: Engine, leases: Leases, writes: boolean) {
    this.#engine = engine;
    this.#leases = leases;
    this.#writes = writes;
  }

  static async create(engine: Engine, leases: Leases, writes: boolean): Promise<WarmStandby> {
    const warmStandby = new WarmStandby(engine, leases, writes);
    await engine.context.catalog.replicate(PRELOAD, (documents) => {
      for (const { key } of documents) warmStandby.#big.set(key, undefined);
    });
    return warmStandby;
  }

  async preload(): Promise<void> {
    for (const seasonId of this.#big.keys()) {
      try {
        await this.#prepare(seasonId);
      } catch (error) {
        // A season that is gone or damaged refuses its own requests.
        if (error instanceof Damage) continue;
        if (!(error instanceof Refusal)) throw error;
        if (error.code !== "unavailable") this.#big.delete(seasonId);
      }
    }
    this.#dropOutdatedTables();
  }

  async #prepare(seasonId: string): Promise<void> {
    const board = await this.#engine.boards.get(boardOf(seasonId));
    const entry = await board.resolve(labelOf(seasonId));
    if (isFrozen(entry.life)) return void this.#big.delete(seasonId);
    const season = await board.load(entry);
    this.#big.set(seasonId, board);
    season.onApply = ({ batches }) => {
      for (const { partition, commit } of batches) board.partitionWriters[partition]?.addCommit(commit);
    };
    for (const { number } of this.#writes ? season.partitions : []) {
      if (board.partitionWriter(number).idle) await board.partitionWriter(number).prepare(entry);
    }
  }

  /** The table of a small board that another node now writes would miss its new events. It is quick to fill again. */
  #dropOutdatedTables(): void {
    const prepared = new Set(this.#big.values());
    for (const board of this.#engine.boards.inUse()) {
      for (const [partition, partitionWriter] of prepared.has(board) ? [] : board.partitionWriters.entries()) {
        if (partitionWriter.idle && !this.#leases.holds(partitionSlot(board.id, partition))) partitionWriter.dispose();
      }
    }
  }
}
