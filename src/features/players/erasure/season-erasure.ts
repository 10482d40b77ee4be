/**
 * Erases a player from one season. The first commit hides them, and files what is left to do in the same transaction.
 * The rest can be repeated: rewriting their rows, a few at a time, taking them out of their claim, and recording what the snapshots now hash to.
 */

import {
  type Board,
  catchUp,
  type Engine,
  partitionStream,
  readHistories,
  type Season,
  type StoredRecord,
} from "../../../engine/index.ts";
import { IdBatch } from "../../../index/players/id-batch.ts";
import { splitByPartition } from "../../../index/query/merged-view.ts";
import { Refusal } from "../../../rules/refusal.ts";
import { NO_RECORD } from "../../../rules/scores/record.ts";
import { NEVER } from "../../../rules/scores/standing.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import type { DocumentChange } from "../../../store/store.ts";
import { eraseClaim } from "../../rewards/claim-documents.ts";
import { rehashSnapshots } from "./rehash.ts";
import { planRenamings, type Renaming } from "./stand-ins.ts";
import { commitStep, type ErasureStep } from "./steps.ts";

export const REMAINDER = "erasure remainder";
/** Bounds how long one transaction keeps other writes waiting. */
const RECORDS_PER_REWRITE = 128;

/** The request that an erasure serves: its key, and who made it. */
export interface ErasureRequest {
  readonly key: string;
  readonly author: string;
}

/** What is left of an erasure in one season. A season has at most one, filed under its stream. */
export interface Remainder {
  readonly seasonId: string;
  readonly stream: number;
  readonly request: string;
  readonly renamings: readonly Renaming[];
}

const ids = new IdBatch();

export class SeasonErasure {
  readonly #engine: Engine;
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #erasureRequest: ErasureRequest;

  constructor(engine: Engine, board: Board, entry: SeasonEntry, erasureRequest: ErasureRequest) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#erasureRequest = erasureRequest;
  }

  /** Gives what `finish` has to do, or undefined if the season does not know the player. */
  async hide(playerId: string): Promise<readonly Renaming[] | undefined> {
    const { players, store } = this.#engine.context;
    const { seasonId, stream, rules } = this.#entry;
    const partition = splitByPartition([playerId], this.#board.entry.seed, rules.partitions).findIndex(
      (share) => share.length > 0,
    );
    const season = await this.#caughtUp(partition);
    const { index } = season.partitions[partition];
    const hold = season.hold();
    try {
      ids.encodeAndHash([playerId], season.seed);
      const [handle] = index.find(ids, 1);
      if (handle === 0) return undefined;
      const [last, asOf] = [index.shape.layout.stamp(handle) - 1, season.version];
      if (await store.documents.get(REMAINDER, `${stream}`))
        throw new Refusal("unavailable", `another erasure has yet to end in ${seasonId}`);
      const newest = await this.#newestTime(partition, last);
      const renamings = await planRenamings(hold, { partition, handle });
      const remainder: Remainder = { seasonId, stream, request: this.#erasureRequest.key, renamings };
      const filed = { kind: REMAINDER, key: `${stream}`, body: JSON.stringify(remainder) };
      const [{ player, standIn }] = renamings;
      // The player may have played on meanwhile, and the tombstone must cover every record that is hidden.
      const documents = async (now: Season): Promise<DocumentChange[]> => {
        const current = now.indexOf(partition);
        const since = await this.#newestTime(partition, current.shape.layout.stamp(current.handleOf(player)) - 1, last);
        return [filed, players.erasureChange(playerId, Math.max(newest, since))];
      };
      await this.#commit(partition, { type: "hide", player, standIn, asOf, documents });
      return renamings;
    } finally {
      hold.release();
    }
  }

  async finish(playerId: string, renamings: readonly Renaming[]): Promise<void> {
    const { store } = this.#engine.context;
    for (const renaming of renamings) await this.#rewrite(renaming);
    // The store voids the checkpoints of a stream that is rewritten, but those of partitions are filed under the season's.
    if (this.#entry.rules.partitions > 1) await store.checkpoints.drop(this.#entry.stream);
    const season = await this.#board.load(this.#entry);
    season.checkpointed = 0;
    await eraseClaim(this.#engine.context, this.#board, season.entry, playerId);
    await rehashSnapshots(this.#engine, this.#board, this.#entry);
    await store.documents.write([{ kind: REMAINDER, key: `${this.#entry.stream}`, body: null }]);
  }

  /** Rewrites a player's rows, newest first, so that their first record gets the stand-in only once all metadata has gone. */
  async #rewrite({ partition, player, standIn }: Renaming): Promise<void> {
    const { index } = (await this.#caughtUp(partition)).partitions[partition];
    for await (const stretch of this.#history(partition, index.shape.layout.stamp(index.handleOf(player)) - 1))
      await this.#commit(partition, { type: "rewrite", player, standIn, records: stretch.map(({ number }) => number) });
  }

  /** The exact time of a player's newest record. The index rounds it up, which would refuse a result just after the erasure. */
  async #newestTime(partition: number, last: number, seenUpTo = NO_RECORD): Promise<number> {
    let newest = NEVER;
    for await (const stretch of this.#history(partition, last, seenUpTo))
      newest = Math.max(newest, ...stretch.map(({ record }) => record.time));
    return newest;
  }

  /** A player's records from `last` back, a stretch at a time, until one reaches `seenUpTo`. */
  async *#history(partition: number, last: number, seenUpTo = NO_RECORD): AsyncGenerator<StoredRecord[]> {
    const { ledger } = this.#engine.context;
    const stream = partitionStream(this.#entry, partition);
    const pause = this.#engine.context.pacer.start();
    for (let next = last; next > seenUpTo; await pause()) {
      const [stretch] = await readHistories(ledger, stream, [{ last: next, limit: RECORDS_PER_REWRITE }]);
      yield stretch;
      next = stretch[stretch.length - 1].record.previous;
    }
  }

  /** The season with all its commits. Going through the partition's writer also includes any that a dead writer left. */
  #caughtUp(partition: number): Promise<Season> {
    const { store } = this.#engine.context;
    return this.#board.partitionWriter(partition).exclusively(this.#entry, async (season) => {
      if (store.shared) await catchUp(store.ledger, season);
      return season;
    });
  }

  #commit(partition: number, step: ErasureStep): Promise<void> {
    const { writer, context } = this.#engine;
    return writer.exclusively(this.#board, this.#entry, partition, (season) =>
      commitStep(context, season, season.partitions[partition], step, this.#erasureRequest.author),
    );
  }
}
