import { Miss, type Source } from "../../index/query/miss.ts";
import { Block } from "../../index/table/block.ts";
import type { Blocks } from "../../index/table/block-list.ts";
import { Refusal } from "../../rules/refusal.ts";

/** The most that one thread keeps, over all tables. */
export const CACHE_BYTES: number = 64 * 2 ** 20;
/** What a block takes in objects, beside its bytes. */
const BLOCK_OVERHEAD_BYTES = 500;

/** Names the blocks of a table as they are now. */
export interface Edition {
  readonly stream: number;
  readonly build: number;
  readonly edition: number;
}

/** Gives undefined if the build is damaged or has been deleted. */
export type FetchBlocks = (stream: number, build: number, keys: number[]) => Promise<Uint8Array[] | undefined>;

/** The same request can be answered at once, by a newer table or by loading the season. */
export class TableGone extends Refusal {
  constructor() {
    super("unavailable", "the season's table was replaced during the read; try again");
  }
}

/** One thread's blocks. When they are too many, those go that have not been read since the last time. */
export class BlockCache {
  bytes = 0;
  readonly fetchBlocks: FetchBlocks;
  readonly #mostBytes: number;
  /** The newest edition of each stream, for as long as it has a block here. */
  readonly #editions = new Map<number, CachedBlocks>();
  /** Oldest first. */
  readonly #queue = new Map<Block, readonly [owner: CachedBlocks, key: number]>();
  #trimQueued = false;

  constructor(fetchBlocks: FetchBlocks, mostBytes: number = CACHE_BYTES) {
    this.fetchBlocks = fetchBlocks;
    this.#mostBytes = mostBytes;
  }

  /** A table that is opened again finds its blocks still here. Those of the stream's other editions go. */
  of(table: Edition): Blocks {
    const known = this.#editions.get(table.stream);
    if (known?.table.build === table.build && known.table.edition === table.edition) return known;
    for (const [key, block] of known?.blocks ?? []) this.#remove(known as CachedBlocks, key, block);
    return new CachedBlocks(this, table);
  }

  clear(): void {
    for (const [block, [owner, key]] of this.#queue) this.#remove(owner, key, block);
  }

  /** Nothing goes until the query that is about to run has ended. */
  add(owner: CachedBlocks, key: number, block: Block): void {
    if (owner.blocks.has(key)) return;
    owner.blocks.set(key, block);
    this.#editions.set(owner.table.stream, owner);
    this.#queue.set(block, [owner, key]);
    this.bytes += block.bytes.length + BLOCK_OVERHEAD_BYTES;
    if (this.bytes <= this.#mostBytes || this.#trimQueued) return;
    this.#trimQueued = true;
    queueMicrotask(() => this.#trim());
  }

  /** Frees a sixteenth more than it must, since a walk from the start of a `Map` passes every entry that was deleted. */
  #trim(): void {
    this.#trimQueued = false;
    for (const [block, place] of this.#queue) {
      if (this.bytes <= (this.#mostBytes * 15) / 16) return;
      if (block.used) {
        block.used = false;
        this.#queue.delete(block);
        this.#queue.set(block, place);
      } else this.#remove(...place, block);
    }
  }

  #remove(owner: CachedBlocks, key: number, block: Block): void {
    const { stream } = owner.table;
    this.#queue.delete(block);
    this.bytes -= block.bytes.length + BLOCK_OVERHEAD_BYTES;
    owner.blocks.delete(key);
    if (owner.blocks.size === 0 && this.#editions.get(stream) === owner) this.#editions.delete(stream);
  }
}

class CachedBlocks implements Blocks, Source<number> {
  readonly table: Edition;
  readonly blocks = new Map<number, Block>();
  readonly #cache: BlockCache;
  /** The fetch under way for each block, which reads that miss it meanwhile share. */
  readonly #coming = new Map<number, Promise<Map<number, Block>>>();

  constructor(cache: BlockCache, { stream, build, edition }: Edition) {
    this.#cache = cache;
    this.table = { stream, build, edition };
  }

  get(key: number): Block {
    const block = this.blocks.get(key);
    if (!block) throw new Miss([{ source: this, key }]);
    block.used = true;
    return block;
  }

  async fetch(keys: number[]): Promise<() => void> {
    const unasked = keys.filter((key) => !this.#coming.has(key));
    if (unasked.length > 0) {
      const coming = this.#read(unasked).finally(() => {
        for (const key of unasked) this.#coming.delete(key);
      });
      for (const key of unasked) this.#coming.set(key, coming);
    }
    const found = await Promise.all(keys.map((key) => this.#coming.get(key)));
    const blocks = keys.map((key, i) => found[i]?.get(key) as Block);
    return () => {
      for (let i = 0; i < keys.length; i++) this.#cache.add(this, keys[i], blocks[i]);
    };
  }

  async #read(keys: number[]): Promise<Map<number, Block>> {
    const found = await this.#cache.fetchBlocks(this.table.stream, this.table.build, keys);
    if (!found) throw new TableGone();
    return new Map(keys.map((key, i) => [key, new Block(found[i])]));
  }
}
