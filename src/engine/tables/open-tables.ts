import type { Seed } from "../../index/players/id-batch.ts";
import { BLOCK_BITS, TABLE_FORMAT } from "../../index/table/table-layout.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { sameRow } from "../../store/ledger/row-format.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { type PacedLedger, paced } from "../ledger/paced-ledger.ts";
import type { Sources } from "../ledger/replay.ts";
import { EVERY_BOARD, reaches, takesBans, type WideBans } from "../wide-bans.ts";
import { BlockCache, CACHE_BYTES, TableGone } from "./block-cache.ts";
import { SeasonTable } from "./season-table.ts";
import { checked, unpackHeader } from "./table-header.ts";
import { followTail } from "./table-tail.ts";

/** A season with fewer records loads in a few milliseconds, and gets no table. */
const LEAST_RECORDS = 2000;
/** Each takes a few kilobytes on every thread. The one that was opened first makes room. */
const MOST_OPEN = 10_000;

/** For tests. */
export interface TableLimits {
  readonly leastRecords?: number;
  readonly blockBits?: number;
  readonly cacheBytes?: number;
}

interface Opened {
  readonly reading: Promise<SeasonTable | undefined>;
  table?: SeasonTable;
  announced: boolean;
  /** The newest wide ban that is known to leave the table as it is. */
  settled: number;
  usedAt: number;
}

/** The tables that this node answers from. One is closed as soon as its stream grows, and the next read opens it again. */
export class OpenTables {
  readonly leastRecords: number;
  readonly blockBits: number;
  /** False on a node that must not write to the database, which keeps what it knows of damage to itself. */
  mayDiscard = true;
  readonly #sources: Sources;
  readonly #ledger: PacedLedger;
  readonly #wideBans: WideBans;
  readonly #clock: () => number;
  readonly #cache: BlockCache;
  readonly #opened = new Map<number, Opened>();
  /** By stream, a build that was found damaged, in case the store cannot be told. */
  readonly #damaged = new Map<number, number>();
  #fetchedBytes = 0;

  constructor(sources: Sources, wideBans: WideBans, clock: () => number, limits: TableLimits = {}) {
    this.leastRecords = limits.leastRecords ?? LEAST_RECORDS;
    this.blockBits = limits.blockBits ?? BLOCK_BITS;
    this.#sources = sources;
    this.#ledger = paced(sources.store.ledger, sources.home.pacer);
    this.#wideBans = wideBans;
    this.#clock = clock;
    this.#cache = new BlockCache((...asked) => this.blocks(...asked), limits.cacheBytes);
  }

  /** No more than this is in the caches of all threads together. */
  get cachedBytes(): number {
    return Math.min(this.#fetchedBytes, (this.#sources.home.publisher.readerCount + 1) * CACHE_BYTES);
  }

  streams(): IterableIterator<number> {
    return this.#opened.keys();
  }

  /** The names of the boards that have an open table which a wide ban of one of these scopes still reaches. */
  boardsTakingBans(scopes: ReadonlySet<number>): Set<string> {
    const names = new Set<string>();
    for (const { table } of this.#opened.values()) {
      const isInScope = table && (scopes.has(EVERY_BOARD) || scopes.has(table.entry.boardId));
      if (isInScope && takesBans(table.entry.life)) names.add(boardOf(table.seasonId));
    }
    return names;
  }

  /** A season's table as the store has it now, if it stands for the ledger's head. */
  async read(entry: SeasonEntry, seed: Seed): Promise<SeasonTable | undefined> {
    const { stream } = entry;
    const found = await this.#sources.store.tables.get(stream);
    if (!found || this.isPassedOver(stream, found.build)) return undefined;
    const { build, edition } = found;
    const header = unpackHeader(build, found.header);
    if (!header) return void (await this.passOver(stream, build, "its header is damaged"));
    if (header.format !== TABLE_FORMAT) return undefined;
    const tail = await followTail(this.#ledger, entry, header).catch((error) => {
      // Loading the season says what is wrong with its ledger.
      if (!(error instanceof Damage)) throw error;
      return undefined;
    });
    const stored = { stream, build, edition };
    return tail && new SeasonTable(this.#ledger.pacer, entry, seed, stored, this.#cache.of(stored), tail);
  }

  /**
   * The table to answer from, unless the season has none or a wide ban has yet to reach one of its players. With
   * `latest`, it has all that any node has committed.
   */
  async open(entry: SeasonEntry, seed: Seed, latest: boolean): Promise<SeasonTable | undefined> {
    const { stream } = entry;
    if (!isFrozen(entry.life)) return undefined;
    const known = latest && this.#sources.store.shared && this.#opened.get(stream)?.table;
    if (known && !sameRow((await this.#ledger.heads([stream]))[0], known.position.main.row)) this.close(stream);
    for (;;) {
      const opened = this.#opened.get(stream) ?? this.#begin(entry, seed);
      const isCurrent = (): boolean => this.#opened.get(stream) === opened;
      let isReadable = false;
      try {
        opened.table = await opened.reading;
        isReadable = opened.table !== undefined && (await this.#settleBans(opened, opened.table));
        if (!isReadable) return undefined;
      } catch (error) {
        if (!(error instanceof TableGone)) throw error;
      } finally {
        if (!isReadable && isCurrent()) this.close(stream);
      }
      opened.usedAt = this.#clock();
      if (isCurrent()) return opened.table;
    }
  }

  /** Tells readers of a table, unless they know it. False if it must be opened again first. */
  announce(table: SeasonTable): boolean {
    const opened = this.#opened.get(table.entry.stream);
    if (opened?.table !== table || this.#lacksBans(opened, table)) return false;
    if (!opened.announced) this.#sources.home.publisher.tell(table.notice);
    opened.announced = true;
    return true;
  }

  touch(stream: number): void {
    const opened = this.#opened.get(stream);
    if (opened) opened.usedAt = this.#clock();
  }

  close(stream: number): void {
    if (this.#opened.get(stream)?.announced) this.#sources.home.publisher.tell({ type: "gone", stream });
    this.#opened.delete(stream);
  }

  /** Once no table is left open, the caches are emptied too. */
  closeUnusedSince(time: number): void {
    for (const [stream, { usedAt }] of this.#opened) if (usedAt <= time) this.close(stream);
    if (this.#opened.size === 0) this.emptyCaches();
  }

  emptyCaches(): void {
    if (this.#fetchedBytes > 0) this.#sources.home.publisher.tell({ type: "forget blocks" });
    this.#cache.clear();
    this.#fetchedBytes = 0;
  }

  /** Reads and checks blocks, for any thread. Undefined if the build has been replaced, or turns out to be damaged. */
  async blocks(stream: number, build: number, keys: readonly number[]): Promise<Uint8Array[] | undefined> {
    const { tables } = this.#sources.store;
    const blocks = (await tables.blocks(stream, build, keys)).map((stored, i) => checked(build, keys[i], stored));
    if (blocks.every((block) => block !== undefined)) {
      for (const block of blocks) this.#fetchedBytes += block.length;
      return blocks;
    }
    if ((await tables.get(stream))?.build === build)
      await this.passOver(stream, build, `block ${keys[blocks.indexOf(undefined)]} is missing or damaged`);
    if (this.#opened.get(stream)?.table?.stored.build === build) this.close(stream);
    return undefined;
  }

  isPassedOver(stream: number, build: number): boolean {
    return this.#damaged.get(stream) === build;
  }

  /** Keeps a build from being opened again, so that the season gets another. */
  async passOver(stream: number, build: number, fault: string): Promise<void> {
    const { store, log } = this.#sources;
    if (this.isPassedOver(stream, build)) return;
    this.#damaged.set(stream, build);
    log.warn({ stream }, `passing over a table: ${fault}`);
    if (this.mayDiscard)
      await store.tables.discard(stream, build).catch((error) => log.warn({ stream }, (error as Error).message));
  }

  #begin(entry: SeasonEntry, seed: Seed): Opened {
    const opened = { reading: this.read(entry, seed), announced: false, settled: 0, usedAt: this.#clock() };
    if (this.#opened.size >= MOST_OPEN) this.close(this.streams().next().value as number);
    this.#opened.set(entry.stream, opened);
    return opened;
  }

  #lacksBans({ settled }: Opened, { entry }: SeasonTable): boolean {
    return takesBans(entry.life) && settled < this.#wideBans.latest(entry.boardId);
  }

  /** False if a wide ban that the season has yet to copy names one of its players. */
  async #settleBans(opened: Opened, table: SeasonTable): Promise<boolean> {
    const { boardId } = table.entry;
    const copied = Math.min(...table.partitions.map(({ wideBans }) => wideBans));
    while (this.#lacksBans(opened, table)) {
      const newest = this.#wideBans.latest(boardId);
      const bans = this.#wideBans
        .after(boardId, Math.max(copied, opened.settled))
        .filter((ban) => reaches(ban, table.entry));
      const players = await table.players(bans.map(({ playerId }) => playerId));
      if (players.some((player, i) => player && table.partitions[player.partition].wideBans < bans[i].revision))
        return false;
      opened.settled = Math.max(opened.settled, newest);
    }
    return true;
  }
}
