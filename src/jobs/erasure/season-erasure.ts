/**
 * Erases a player from one season. The first commit hides them, and files what is left to do in the same transaction.
 * The rest can be repeated: rewriting their rows, a few at a time, and recording what the snapshots now hash to.
 */
import type { Board } from "../../engine/board.ts";
import { awaitPause, type Content, commit } from "../../engine/commit.ts";
import type { Engine } from "../../engine/engine.ts";
import { readHistories, type StoredRecord } from "../../engine/history.ts";
import { catchUp } from "../../engine/replay.ts";
import type { Partition, Season } from "../../engine/season.ts";
import { partitionStream } from "../../engine/season-log.ts";
import { IdBatch } from "../../ranking/id-batch.ts";
import { splitByPartition } from "../../ranking/merged-view.ts";
import { isFrozen, type SeasonEntry } from "../../rules/lifecycle.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/record.ts";
import { Refusal } from "../../rules/refusal.ts";
import { emptyStanding, NEVER } from "../../rules/standing.ts";
import { sha256 } from "../../store/row-format.ts";
import { RowReader } from "../../store/row-reader.ts";
import { rehashSnapshots } from "./rehash.ts";
import { type Renaming, StandInSearch } from "./stand-ins.ts";

export const REMAINDER = "erasure remainder";
/** Bounds how long one transaction keeps other writes waiting. */
const RECORDS_A_REWRITE = 128;

/** The request that an erasure serves: its key, and who made it. */
export interface Mandate {
  readonly key: string;
  readonly author: string;
}

/** A season has at most one, filed under its stream. */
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
  readonly #mandate: Mandate;

  constructor(engine: Engine, board: Board, entry: SeasonEntry, mandate: Mandate) {
    this.#engine = engine;
    this.#board = board;
    this.#entry = entry;
    this.#mandate = mandate;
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
      if (await store.documents.get(REMAINDER, `${stream}`)) throw overtaken(seasonId);
      const erasedAt = season.milestones.erased;
      const search = new StandInSearch(hold, { partition, handle });
      let [renamings, newest, read]: [Renaming[], number, number] = [[], NEVER, NO_RECORD];
      const prepare = async (): Promise<void> => {
        renamings = await search.renamings();
        for await (const records of this.#history(partition, index.shape.layout.stamp(handle) - 1, read)) {
          newest = Math.max(newest, ...records.map(({ record }) => record.time));
          read = Math.max(read, records[0].number);
        }
      };
      // The long part is done while the lane still writes. Inside it, only what has come since is read.
      await prepare();
      await this.#commit(renamings[0], async (current) => {
        if (current !== season || season.milestones.erased !== erasedAt) throw overtaken(seasonId);
        await prepare();
        const remainder: Remainder = { seasonId, stream, request: this.#mandate.key, renamings };
        const filed = { kind: REMAINDER, key: `${stream}`, body: JSON.stringify(remainder) };
        return { standIn: renamings[0].standIn, documents: [filed, players.erasureChange(playerId, newest)] };
      });
      return renamings;
    } finally {
      hold.release();
    }
  }

  async finish(renamings: readonly Renaming[]): Promise<void> {
    const { store } = this.#engine.context;
    for (const renaming of renamings) await this.#rewrite(renaming);
    // The store voids the checkpoints of a stream that is rewritten, but those of partitions are filed under the season's.
    if (this.#entry.rules.partitions > 1) await store.checkpoints.drop(this.#entry.stream);
    (await this.#board.load(this.#entry)).checkpointed = 0;
    await rehashSnapshots(this.#engine, this.#board, this.#entry);
    await store.documents.write([{ kind: REMAINDER, key: `${this.#entry.stream}`, body: null }]);
  }

  /** Newest first, so that a replay meets the stand-in on the first record only once all metadata has gone. */
  async #rewrite(renaming: Renaming): Promise<void> {
    const { partition, player, standIn } = renaming;
    const { index, stream } = (await this.#caughtUp(partition)).partitions[partition];
    for await (const records of this.#history(partition, index.shape.layout.stamp(index.handleOf(player)) - 1)) {
      const numbers = records.map(({ number }) => number);
      let read: { erasedAt: number; rewrites: NonNullable<Content["rewrites"]> } | undefined;
      await this.#commit(renaming, async ({ milestones }) => {
        if (read?.erasedAt !== milestones.erased) {
          const rows = await this.#engine.context.store.ledger.rowsHolding(stream, numbers);
          const rewrites = rows
            .map((row) => ({ first: row.first, personal: new RowReader(row).personalWithout(player, standIn) }))
            .filter(({ personal }, i) => !personal.equals(rows[i].personal));
          read = { erasedAt: milestones.erased, rewrites };
        }
        const { rewrites } = read;
        const rows = rewrites.map(({ first, personal }) => [first, sha256(personal).toString("hex")] as const);
        return rewrites.length === 0 ? undefined : { standIn, rewrites, note: { type: "erase", rows } };
      });
    }
  }

  /** A player's records from `last` back to after `stop`, a stretch at a time. */
  async *#history(partition: number, last: number, stop = NO_RECORD): AsyncGenerator<StoredRecord[]> {
    const { ledger } = this.#engine.context.store;
    const stream = partitionStream(this.#entry, partition);
    for (let next = last; next > stop; ) {
      const [records] = await readHistories(ledger, stream, [{ last: next, stop, limit: RECORDS_A_REWRITE }]);
      yield records;
      next = records[records.length - 1].record.previous;
    }
  }

  #caughtUp(partition: number): Promise<Season> {
    const { store } = this.#engine.context;
    return this.#board.lane(partition).exclusively(this.#entry, async (season) => {
      if (store.shared) await catchUp(store.ledger, season);
      return season;
    });
  }

  /** Commits an erasure record along with what `decide` gives. It is asked again if the season moves meanwhile. */
  #commit(
    { partition, player }: Renaming,
    decide: (season: Season) => Promise<(Content & { standIn: string }) | undefined>,
  ): Promise<void> {
    const { context } = this.#engine;
    return this.#engine.writer.exclusively(this.#board, this.#entry, partition, async (season) => {
      const target = season.partitions[partition];
      for (;;) {
        await awaitPause(context, season);
        const [{ head }, { erased }] = [target, season.milestones];
        const content = await decide(season);
        if (!content) return;
        if (season.disposed) throw overtaken(season.seasonId);
        if (target.head !== head || season.milestones.erased !== erased || season.milestones.paused) continue;
        const records = [this.#record(season, target, player, content.standIn)];
        if ((await commit(context, season, target, { ...content, records })) !== undefined) return;
      }
    });
  }

  /** Once a season is frozen the standing stays, since other players' ranks depend on it. */
  #record(season: Season, { index }: Partition, player: number, standIn: string): LedgerRecord {
    const handle = index.handleOf(player);
    const leaves = !isFrozen(season.entry.life) && !index.shape.layout.isErased(handle);
    return {
      kind: "erasure",
      status: leaves ? "applied" : "unchanged",
      player,
      previous: index.shape.layout.stamp(handle) - 1,
      newPlayerId: undefined,
      erased: true,
      standIn,
      id: "",
      fingerprint: 0,
      writer: this.#mandate.author,
      time: this.#engine.context.clock(),
      score: undefined,
      before: index.standingOf(handle),
      after: leaves ? emptyStanding() : undefined,
      extras: undefined,
      adjustment: undefined,
    };
  }
}

function overtaken(seasonId: string): Refusal {
  return new Refusal("unavailable", `${seasonId} changed under the erasure, which will be tried again`);
}
