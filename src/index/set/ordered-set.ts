import type { Arena } from "../../memory/arena.ts";
import { type Address, slabOf, wordOf } from "../../memory/slabs.ts";
import { DeferredChanges } from "./deferred-changes.ts";
import { KeyBatch, type KeyFormat } from "./key-batch.ts";
import { merger } from "./merge.ts";
import {
  addsOf,
  baseOf,
  capacityOf,
  type IndexLimits,
  type Lengths,
  lengthsOfBase,
  ONE_ADD,
  type Range,
  removesOf,
  sizeOf,
} from "./range.ts";
import { blockAt, lengthsAt, RangePage, wantRange, writeBounds } from "./range-page.ts";
import { pagesOf, ROOT, writeRoot } from "./set-root.ts";

/** So few cache misses are not worth a pass to overlap them. */
const FEW_CHANGES = 2;
const FIRST_PIECE_SHARE = 0.41;

/** The changes that are waiting, with the page that each key was found in and its set's count of cuts at the time. */
const queue = {
  keys: new KeyBatch(32),
  sets: [] as OrderedSet[],
  changes: new Int32Array(32),
  pages: new Int32Array(32),
  cuts: new Int32Array(32),
  /** While the deferred changes are made, their keys' pages are known, until a page splits or joins another. */
  pagesKnown: false,
};
const deferred = new DeferredChanges<OrderedSet>();

/**
 * The writer's side of an ordered set. A change is an append to one range's log. A full log is folded into a new base,
 * which splits if it is too long and joins a neighbour if it is too short; pages of ranges do the same.
 */
export class OrderedSet {
  readonly #arena: Arena;
  readonly #format: KeyFormat;
  readonly #limits: IndexLimits;
  #pages: RangePage[];
  #bounds: Address;
  #root: Address;
  #size: number;
  #changed = false;
  /** Rises whenever ranges are cut anew, which makes a place that was found before it wrong. */
  #cuts = 0;

  /** Continues from a published root. A root of 0 is the empty set. */
  constructor(arena: Arena, format: KeyFormat, limits: IndexLimits, root: Address) {
    const { slabs } = arena;
    this.#format = format;
    this.#arena = arena;
    this.#limits = limits;
    this.#root = root;
    this.#pages = root === 0 ? [] : pagesOf(slabs, root);
    this.#bounds = root === 0 ? 0 : slabs.int(root, ROOT.bounds);
    this.#size = root === 0 ? 0 : slabs.int(root, ROOT.total);
  }

  get size(): number {
    return this.#size;
  }

  /**
   * Queues an add (of a key that is no member) or a remove (of one that is), and gives the batch to put its key in.
   * Changes are made a batch at a time, whichever sets they are for, so that their cache misses overlap.
   */
  change(change: Lengths): KeyBatch {
    if (queue.keys.format !== this.#format) {
      OrderedSet.flush();
      queue.keys.clear(this.#format);
    } else if (queue.keys.size === queue.keys.capacity) {
      if (deferred.room < 2 * queue.keys.capacity) OrderedSet.flush();
      else if (deferred.size > 0 || this.#isLarge) OrderedSet.#defer();
      else OrderedSet.#makeQueued();
    }
    if (this.#pages.length === 0) {
      const block = this.#writeBlock(0, 0);
      this.#replacePages(0, 0, [{ block, lengths: 0, bound: block }]);
    }
    this.#size += change === ONE_ADD ? 1 : -1;
    queue.sets[queue.keys.size] = this;
    queue.changes[queue.keys.size] = change;
    return queue.keys;
  }

  /** Whether the set's page boundaries are too many to stay in the cache. */
  get #isLarge(): boolean {
    return this.#pages.length > this.#limits.pageRanges / 4;
  }

  /** Fills an empty set with ranges that are in order. */
  adopt(ranges: readonly Range[]): void {
    if (ranges.length > 0) this.#replacePages(0, 0, ranges);
    for (const { lengths } of ranges) this.#size += sizeOf(lengths);
  }

  static flush(): void {
    if (deferred.size > 0) OrderedSet.#makeDeferred();
    OrderedSet.#makeQueued();
  }

  /** Defers the queued changes. */
  static #defer(): void {
    const { keys, sets, changes, pages } = queue;
    OrderedSet.#findPages(0, keys.size);
    for (let i = 0; i < keys.size; i++) deferred.add(keys, i, sets[i], changes[i], pages[i]);
    keys.size = 0;
  }

  static #makeDeferred(): void {
    const { keys, sets, changes, pages } = queue;
    OrderedSet.#defer();
    const order = deferred.drain();
    queue.pagesKnown = true;
    for (let i = 0; i < order.length; i++) {
      if (keys.size === keys.capacity) OrderedSet.#makeQueued();
      sets[keys.size] = deferred.owners[order[i]];
      changes[keys.size] = deferred.changes[order[i]];
      pages[keys.size] = deferred.pages[order[i]];
      deferred.addKeyTo(keys, order[i]);
    }
    queue.pagesKnown = false;
  }

  static #makeQueued(): void {
    const { keys, sets, pages, cuts, changes } = queue;
    if (keys.size === 0) return;
    OrderedSet.#locate(0, keys.size);
    if (keys.size > FEW_CHANGES) OrderedSet.#fetchLogs();
    for (let i = 0; i < keys.size; i++) {
      if (cuts[i] !== sets[i].#cuts) OrderedSet.#locate(i, keys.size);
      sets[i].#append(i, pages[i], keys.found[i], changes[i]);
    }
    keys.size = 0;
  }

  static #fetchLogs(): void {
    const { keys, sets, pages, changes } = queue;
    const { slabs } = keys.format.layout;
    for (let i = 0; i < keys.size; i++) {
      const { bases, logs } = sets[i].#pages[pages[i]];
      wantRange(slabs, bases, logs, keys.found[i]);
    }
    slabs.fetch();
    for (let i = 0; i < keys.size; i++) {
      const { bases, logs } = sets[i].#pages[pages[i]];
      const lengths = lengthsAt(slabs, bases, logs, keys.found[i]);
      slabs.want(sets[i].#nextSlot(blockAt(slabs, bases, keys.found[i]), lengths, changes[i]));
    }
    slabs.fetch();
  }

  /** Finds the page and the range of some of the queued keys. */
  static #locate(from: number, to: number): void {
    const { keys, sets, pages, cuts } = queue;
    if (!queue.pagesKnown) OrderedSet.#findPages(from, to);
    for (let i = from; i < to; i++) {
      cuts[i] = sets[i].#cuts;
      const page = sets[i].#pages[pages[i]];
      keys.aimAtSlices(i, page.bounds, page.length);
    }
    keys.searchSlices(from, to);
  }

  static #findPages(from: number, to: number): void {
    const { keys, sets, pages } = queue;
    for (let i = from; i < to; i++) keys.aimAtSlices(i, sets[i].#bounds, sets[i].#pages.length);
    keys.searchSlices(from, to);
    for (let i = from; i < to; i++) pages[i] = keys.found[i];
  }

  /** The root of a version with all changes so far. */
  publish(): Address {
    OrderedSet.flush();
    if (!this.#changed) return this.#root;
    const root = writeRoot(this.#arena, this.#pages, this.#bounds);
    const total = this.#arena.slabs.int(root, ROOT.total);
    if (total !== this.#size) throw new Error(`the ranges hold ${total} keys, but ${this.#size} were put in`);
    this.#arena.retire(this.#root);
    this.#root = root;
    this.#changed = false;
    return root;
  }

  dispose(): void {
    OrderedSet.flush();
    for (const page of this.#pages) {
      for (const range of this.#rangesOf(page)) this.#arena.retire(range.block);
      page.retire(this.#arena);
    }
    this.#arena.retire(this.#bounds);
    this.#arena.retire(this.#root);
  }

  /** Where a range's log takes its next add, or its next remove. */
  #nextSlot(block: Address, lengths: Lengths, change: Lengths): Address {
    const base = baseOf(lengths);
    const slot = change === ONE_ADD ? base + addsOf(lengths) : capacityOf(base, this.#limits) - removesOf(lengths) - 1;
    return (block + slot * this.#format.stride) | 0;
  }

  #append(key: number, pageIndex: number, index: number, change: Lengths): void {
    const { slabs } = this.#arena;
    const page = this.#pages[pageIndex];
    const lengths = lengthsAt(slabs, page.bases, page.logs, index);
    queue.keys.store(key, this.#nextSlot(blockAt(slabs, page.bases, index), lengths, change));
    page.count(this.#arena, index, change);
    this.#changed = true;
    const base = baseOf(lengths);
    if (base + addsOf(lengths) + removesOf(lengths) + 1 === capacityOf(base, this.#limits))
      this.#fold(pageIndex, index);
  }

  #fold(pageIndex: number, index: number): void {
    const { slabs } = this.#arena;
    const page = this.#pages[pageIndex];
    const lengths = lengthsAt(slabs, page.bases, page.logs, index);
    const size = sizeOf(lengths);
    const thin = size < this.#limits.baseKeys / 4 && page.length > 1;
    if (thin || size > this.#limits.baseKeys) {
      this.#recut(pageIndex, thin ? Math.min(index, page.length - 2) : index, thin ? 2 : 1);
      return;
    }
    this.#mergeAndRetire(blockAt(slabs, page.bases, index), lengths, 0);
    page.rebase(this.#arena, index, this.#writeBlock(0, size));
  }

  /** Cuts the members of `count` neighbouring ranges into as few ranges as will hold them. */
  #recut(pageIndex: number, index: number, count: number): void {
    this.#cuts = (this.#cuts + 1) | 0;
    const ranges = this.#rangesOf(this.#pages[pageIndex]);
    let size = 0;
    for (const { block, lengths } of ranges.slice(index, index + count)) {
      size += this.#mergeAndRetire(block, lengths, size);
    }
    const pieces = cutRange(size, this.#limits.baseKeys).map(([from, to]): Range => {
      const block = this.#writeBlock(from, to);
      return { block, lengths: lengthsOfBase(to - from), bound: from === 0 ? ranges[index].bound : block };
    });
    ranges.splice(index, count, ...pieces);

    const thin = ranges.length < Math.max(2, this.#limits.pageRanges / 4) && this.#pages.length > 1;
    if (!thin) this.#replacePages(pageIndex, 1, ranges);
    else if (pageIndex === 0) this.#replacePages(0, 2, [...ranges, ...this.#rangesOf(this.#pages[1])]);
    else this.#replacePages(pageIndex - 1, 2, [...this.#rangesOf(this.#pages[pageIndex - 1]), ...ranges]);
  }

  #mergeAndRetire(block: Address, lengths: Lengths, at: number): number {
    merger.merge(this.#format, block, lengths, this.#limits, 0, baseOf(lengths) + addsOf(lengths), at);
    if (merger.count !== sizeOf(lengths)) throw new Error("a key was removed that the set did not hold");
    this.#arena.retire(block);
    return merger.count;
  }

  /** A new block whose base is a stretch of the merger's output. */
  #writeBlock(from: number, to: number): Address {
    const { stride } = this.#format;
    const block = this.#arena.allocateDraft(capacityOf(to - from, this.#limits) * stride);
    this.#arena.slabs.floats[slabOf(block)].set(merger.floats.subarray(from * stride, to * stride), wordOf(block));
    return block;
  }

  #rangesOf(page: RangePage): Range[] {
    return page.ranges(this.#arena.slabs, this.#format.stride);
  }

  #replacePages(index: number, count: number, ranges: readonly Range[]): void {
    const arena = this.#arena;
    const { stride } = this.#format;
    const pages = cut(ranges.length, this.#limits.pageRanges).map(([from, to]) =>
      RangePage.of(arena, ranges.slice(from, to), stride),
    );
    for (const page of this.#pages.slice(index, index + count)) page.retire(arena);
    this.#pages = this.#pages.slice(0, index).concat(pages, this.#pages.slice(index + count));
    this.#changed = true;
    if (count === 1 && pages.length === 1) return;
    queue.pagesKnown = false;
    arena.retire(this.#bounds);
    const firstKeys = this.#pages.map((page) => page.bounds);
    this.#bounds = writeBounds(arena, firstKeys, stride);
  }
}

/**
 * Two pieces are cut unevenly. Halves would all grow in step and split at once, and each size that they passed through
 * together would leave the pool with spans that are nearly empty.
 */
function cutRange(size: number, most: number): [from: number, to: number][] {
  if (size <= most || size > most * 2) return cut(size, most);
  const middle = Math.max(size - most, Math.floor(size * FIRST_PIECE_SHARE));
  return [
    [0, middle],
    [middle, size],
  ];
}

/** The fewest even pieces of `size` items with at most `most` in each; one piece if there are none. */
function cut(size: number, most: number): [from: number, to: number][] {
  const pieces = Math.max(1, Math.ceil(size / most));
  return Array.from({ length: pieces }, (_, i) => [
    Math.floor((size * i) / pieces),
    Math.floor((size * (i + 1)) / pieces),
  ]);
}
