import type { Arena } from "../memory/arena.ts";
import { type Address, slabOf, wordOf } from "../memory/slabs.ts";
import type { Key } from "./key.ts";
import { PAGE, RANGE, ROOT } from "./manifest.ts";
import {
  addsOf,
  baseOf,
  capacityOf,
  type IndexLimits,
  type Lengths,
  lengthsOfBase,
  merge,
  merged,
  mergedFloats,
  ONE_ADD,
  ONE_REMOVE,
  removesOf,
  sizeOf,
} from "./range.ts";

interface Page {
  readonly bounds: Address;
  readonly length: number;
  ranges: Address;
  size: number;
  /** Its block of ranges belongs to the version being made, and can be changed in place. */
  draft: boolean;
}

/** A range while its page is being rewritten. `bound` points at a copy of its first key. */
interface Range {
  readonly block: Address;
  readonly lengths: Lengths;
  readonly bound: Address;
}

/**
 * The writer's side of an ordered set. A change is an append to one range's log. A full log is folded into a new base,
 * which splits if it is too long and joins a neighbour if it is too short; pages of ranges do the same.
 */
export class OrderedSet {
  readonly #arena: Arena;
  readonly #limits: IndexLimits;
  #pages: Page[] = [];
  #bounds: Address = 0;
  #root: Address = 0;
  #size = 0;
  #changed = false;

  constructor(arena: Arena, limits: IndexLimits) {
    this.#arena = arena;
    this.#limits = limits;
  }

  /** The key must not be a member. It is used up. */
  add(key: Key): void {
    if (this.#pages.length === 0) {
      const block = this.#writeBlock(key.stride, 0, 0);
      this.#replacePages(key.stride, 0, 0, [{ block, lengths: 0, bound: block }]);
    }
    this.#size++;
    this.#append(key, ONE_ADD);
  }

  /** The key must be a member. It is used up. */
  remove(key: Key): void {
    this.#size--;
    this.#append(key, ONE_REMOVE);
  }

  /** The root of a manifest with all changes so far. */
  publish(): Address {
    if (!this.#changed) return this.#root;
    const { slabs } = this.#arena;
    const root = this.#arena.allocate((ROOT.ints + this.#pages.length * PAGE.ints) / 2);
    const ints = slabs.ints[slabOf(root)];
    let at = wordOf(root) * 2 + ROOT.ints;
    let total = 0;
    for (const page of this.#pages) {
      if (page.draft) this.#count(page);
      ints[at + PAGE.bounds] = page.bounds;
      ints[at + PAGE.ranges] = page.ranges;
      ints[at + PAGE.length] = page.length;
      ints[at + PAGE.before] = total;
      total += page.size;
      at += PAGE.ints;
    }
    if (total !== this.#size) throw new Error(`the ranges hold ${total} keys, but ${this.#size} were put in`);
    slabs.setInt(root, ROOT.pages, this.#pages.length);
    slabs.setInt(root, ROOT.total, total);
    slabs.setInt(root, ROOT.bounds, this.#bounds);
    this.#arena.retire(this.#root);
    this.#root = root;
    this.#changed = false;
    return root;
  }

  dispose(): void {
    for (const page of this.#pages) {
      for (const range of this.#rangesOf(page, 0)) this.#arena.retire(range.block);
      this.#retirePage(page);
    }
    this.#arena.retire(this.#bounds);
    this.#arena.retire(this.#root);
  }

  #append(key: Key, change: Lengths): void {
    const pageIndex = key.sliceAmong(this.#bounds, this.#pages.length);
    const page = this.#pages[pageIndex];
    const index = key.sliceAmong(page.bounds, page.length);
    if (!page.draft) this.#makeDraft(page);
    const ints = this.#arena.slabs.ints[slabOf(page.ranges)];
    const at = wordOf(page.ranges) * 2 + index * RANGE.ints;
    const lengths = ints[at + RANGE.lengths] + change;
    const front = baseOf(lengths) + addsOf(lengths);
    const back = capacityOf(baseOf(lengths), this.#limits) - removesOf(lengths);
    key.store(ints[at + RANGE.block] + (change === ONE_ADD ? front - 1 : back) * key.stride);
    ints[at + RANGE.lengths] = lengths;
    if (front === back) this.#fold(key, pageIndex, index);
  }

  #makeDraft(page: Page): void {
    const words = Math.ceil((page.length * RANGE.ints) / 2);
    const copy = this.#arena.allocateDraft(words);
    this.#arena.slabs.copy(page.ranges, copy, words);
    this.#arena.retire(page.ranges);
    page.ranges = copy;
    page.draft = true;
    this.#changed = true;
  }

  #count(page: Page): void {
    const ints = this.#arena.slabs.ints[slabOf(page.ranges)];
    let size = 0;
    for (let at = wordOf(page.ranges) * 2, end = at + page.length * RANGE.ints; at < end; at += RANGE.ints) {
      ints[at + RANGE.before] = size;
      size += sizeOf(ints[at + RANGE.lengths]);
    }
    page.size = size;
    page.draft = false;
  }

  #fold(key: Key, pageIndex: number, index: number): void {
    const { slabs } = this.#arena;
    const page = this.#pages[pageIndex];
    const at = index * RANGE.ints;
    const lengths = slabs.int(page.ranges, at + RANGE.lengths);
    const size = sizeOf(lengths);
    const thin = size < this.#limits.baseKeys / 4 && page.length > 1;
    if (thin || size > this.#limits.baseKeys) {
      this.#recut(key, pageIndex, thin ? Math.min(index, page.length - 2) : index, thin ? 2 : 1);
      return;
    }
    this.#mergeAndRetire(key, slabs.int(page.ranges, at + RANGE.block), lengths, 0);
    slabs.setInt(page.ranges, at + RANGE.block, this.#writeBlock(key.stride, 0, size));
    slabs.setInt(page.ranges, at + RANGE.lengths, lengthsOfBase(size));
  }

  /** Cuts the members of `count` neighbouring ranges into as few ranges as will hold them. */
  #recut(key: Key, pageIndex: number, index: number, count: number): void {
    const { stride } = key;
    const ranges = this.#rangesOf(this.#pages[pageIndex], stride);
    let size = 0;
    for (const { block, lengths } of ranges.slice(index, index + count)) {
      size += this.#mergeAndRetire(key, block, lengths, size);
    }
    const pieces = cut(size, this.#limits.baseKeys).map(([from, to]): Range => {
      const block = this.#writeBlock(stride, from, to);
      return { block, lengths: lengthsOfBase(to - from), bound: from === 0 ? ranges[index].bound : block };
    });
    ranges.splice(index, count, ...pieces);

    const thin = ranges.length < Math.max(2, this.#limits.pageRanges / 4) && this.#pages.length > 1;
    if (!thin) this.#replacePages(stride, pageIndex, 1, ranges);
    else if (pageIndex === 0) this.#replacePages(stride, 0, 2, [...ranges, ...this.#rangesOf(this.#pages[1], stride)]);
    else
      this.#replacePages(stride, pageIndex - 1, 2, [...this.#rangesOf(this.#pages[pageIndex - 1], stride), ...ranges]);
  }

  #mergeAndRetire(key: Key, block: Address, lengths: Lengths, at: number): number {
    merge(key, block, lengths, this.#limits, 0, baseOf(lengths) + addsOf(lengths), at);
    if (merged.count !== sizeOf(lengths)) throw new Error("a key was removed that the set did not hold");
    this.#arena.retire(block);
    return merged.count;
  }

  /** A new block whose base is a stretch of the merge scratch. */
  #writeBlock(stride: number, from: number, to: number): Address {
    const block = this.#arena.allocateDraft(capacityOf(to - from, this.#limits) * stride);
    this.#arena.slabs.floats[slabOf(block)].set(mergedFloats.subarray(from * stride, to * stride), wordOf(block));
    return block;
  }

  #rangesOf(page: Page, stride: number): Range[] {
    const { slabs } = this.#arena;
    const ranges: Range[] = [];
    for (let i = 0; i < page.length; i++) {
      const block = slabs.int(page.ranges, i * RANGE.ints + RANGE.block);
      const lengths = slabs.int(page.ranges, i * RANGE.ints + RANGE.lengths);
      ranges.push({ block, lengths, bound: page.bounds + i * stride });
    }
    return ranges;
  }

  #replacePages(stride: number, index: number, count: number, ranges: readonly Range[]): void {
    const pages = cut(ranges.length, this.#limits.pageRanges).map(([from, to]) =>
      this.#writePage(stride, ranges.slice(from, to)),
    );
    for (const page of this.#pages.splice(index, count, ...pages)) this.#retirePage(page);
    this.#changed = true;
    if (count === 1 && pages.length === 1) return;
    this.#arena.retire(this.#bounds);
    this.#bounds = this.#writeBounds(
      stride,
      this.#pages.map((page) => page.bounds),
    );
  }

  #writePage(stride: number, ranges: readonly Range[]): Page {
    const address = this.#arena.allocateDraft(Math.ceil((ranges.length * RANGE.ints) / 2));
    for (let i = 0; i < ranges.length; i++) {
      this.#arena.slabs.setInt(address, i * RANGE.ints + RANGE.block, ranges[i].block);
      this.#arena.slabs.setInt(address, i * RANGE.ints + RANGE.lengths, ranges[i].lengths);
    }
    const bounds = this.#writeBounds(
      stride,
      ranges.map((range) => range.bound),
    );
    return { bounds, length: ranges.length, ranges: address, size: 0, draft: true };
  }

  #writeBounds(stride: number, keys: readonly Address[]): Address {
    const bounds = this.#arena.allocateDraft(keys.length * stride);
    for (let i = 0; i < keys.length; i++) this.#arena.slabs.copy(keys[i], bounds + i * stride, stride);
    return bounds;
  }

  #retirePage(page: Page): void {
    this.#arena.retire(page.bounds);
    this.#arena.retire(page.ranges);
  }
}

/** The fewest even pieces of `size` items with at most `most` in each; one piece if there are none. */
function cut(size: number, most: number): [from: number, to: number][] {
  const pieces = Math.max(1, Math.ceil(size / most));
  return Array.from({ length: pieces }, (_, i) => [
    Math.floor((size * i) / pieces),
    Math.floor((size * (i + 1)) / pieces),
  ]);
}
