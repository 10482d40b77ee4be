import type { Engine } from "../../engine/engine.ts";
import { partitionsOf } from "../../engine/ledger/season-log.ts";
import type { Board } from "../../engine/seasons/board.ts";
import { NoRoom } from "../../engine/seasons/load-meter.ts";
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
 * open seasons loaded, and every writer their duplicate tables too, whoever writes them now. With a limited number of
 * copies, a node does so for the partitions that it keeps.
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

  /** Gives the slots that this node keeps, and that have a partition which it could not load. */
  async preload(keeps: (slot: number) => boolean = () => true): Promise<Set<number>> {
    const unready = new Set<number>();
    for (const seasonId of this.#big.keys()) {
      try {
        await this.#prepare(seasonId, keeps, unready);
      } catch (error) {
        // A season that is gone or damaged refuses its own requests.
        if (error instanceof Damage) continue;
        if (!(error instanceof Refusal)) throw error;
        if (error.code !== "unavailable") this.#big.delete(seasonId);
      }
    }
    this.#dropOutdatedTables();
    return unready;
  }

  async #prepare(seasonId: string, keeps: (slot: number) => boolean, unready: Set<number>): Promise<void> {
    const board = await this.#engine.boards.get(boardOf(seasonId));
    const entry = await board.resolve(labelOf(seasonId));
    if (isFrozen(entry.life)) return void this.#big.delete(seasonId);
    const slots = partitionsOf(entry).map((number) => partitionSlot(board.id, number));
    for (const [number, slot] of slots.entries()) {
      if (!keeps(slot)) continue;
      try {
        const season = await board.loadPart(entry, [number]);
        this.#big.set(seasonId, board);
        season.onApply = ({ batches }) => {
          for (const { partition, commit } of batches) board.partitionWriters[partition]?.addCommit(commit);
        };
        if (this.#writes && board.partitionWriter(number).idle) await board.partitionWriter(number).prepare(entry);
      } catch (error) {
        if (error instanceof NoRoom) for (const lacking of slots.slice(number)) unready.add(lacking);
        throw error;
      }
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
