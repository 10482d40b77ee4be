/**
 * A manifest is one version of an ordered set, in two levels. Each level has a block of boundaries (the first key of
 * each slice), which lasts until a split or a merge, and a block of ints, which a version copies if it changes it.
 *
 *     root    | pages, total, boundaries, - | then for each page:  boundaries, ranges, how many, members before |
 *     ranges  | for each range:  block, lengths, members before it in the page |
 */
import type { Address, Slabs } from "../memory/slabs.ts";
import type { Score } from "../rules/score.ts";
import type { Key } from "./key.ts";
import { countBefore, type IndexLimits, merge, merged, sizeOf } from "./range.ts";

export const ROOT = { pages: 0, total: 1, bounds: 2, ints: 4 } as const;
export const PAGE = { bounds: 0, ranges: 1, length: 2, before: 3, ints: 4 } as const;
export const RANGE = { block: 0, lengths: 1, before: 2, ints: 3 } as const;

/** Reads one version of an ordered set, on any thread. */
export class Manifest {
  readonly total: number;
  readonly #slabs: Slabs;
  readonly #root: Address;
  readonly #limits: IndexLimits;

  /** A root of 0 is the empty set. */
  constructor(slabs: Slabs, root: Address, limits: IndexLimits) {
    this.#slabs = slabs;
    this.#root = root;
    this.#limits = limits;
    this.total = root === 0 ? 0 : slabs.int(root, ROOT.total);
  }

  countBefore(key: Key): number {
    if (this.total === 0) return 0;
    const slabs = this.#slabs;
    const root = this.#root;
    const page = ROOT.ints + key.sliceAmong(slabs.int(root, ROOT.bounds), slabs.int(root, ROOT.pages)) * PAGE.ints;
    const ranges = slabs.int(root, page + PAGE.ranges);
    const range = key.sliceAmong(slabs.int(root, page + PAGE.bounds), slabs.int(root, page + PAGE.length)) * RANGE.ints;
    const before = slabs.int(root, page + PAGE.before) + slabs.int(ranges, range + RANGE.before);
    const lengths = slabs.int(ranges, range + RANGE.lengths);
    return before + countBefore(key, slabs.int(ranges, range + RANGE.block), lengths, this.#limits);
  }

  holds(key: Key, score: Score): boolean {
    return this.countBefore(key.ofScore(score, "after")) > this.countBefore(key.ofScore(score, "before"));
  }

  /** Visits up to `count` members from a position, each as its word in the merge scratch. `key` is used up. */
  visit(key: Key, from: number, count: number, visitor: (word: number) => void): void {
    const slabs = this.#slabs;
    const root = this.#root;
    const end = Math.min(this.total, from + count);
    for (let position = from; position < end; ) {
      const pages = slabs.int(root, ROOT.pages);
      const page = ROOT.ints + this.#lastAtMost(root, ROOT.ints + PAGE.before, PAGE.ints, pages, position);
      const inPage = position - slabs.int(root, page + PAGE.before);
      const ranges = slabs.int(root, page + PAGE.ranges);
      const range = this.#lastAtMost(ranges, RANGE.before, RANGE.ints, slabs.int(root, page + PAGE.length), inPage);
      const inRange = inPage - slabs.int(ranges, range + RANGE.before);
      const lengths = slabs.int(ranges, range + RANGE.lengths);
      const taken = Math.min(end - position, sizeOf(lengths) - inRange);
      if (taken <= 0) throw new Error("a manifest's counts do not match its ranges");
      merge(key, slabs.int(ranges, range + RANGE.block), lengths, this.#limits, inRange, inRange + taken);
      for (let i = inRange - merged.skipped, last = i + taken; i < last; i++) visitor(i * key.stride);
      position += taken;
    }
  }

  /** The offset, in ints, of the last of `count` items whose running count is at most `position`. */
  #lastAtMost(block: Address, field: number, step: number, count: number, position: number): number {
    let low = 0;
    for (let high = count; high - low > 1; ) {
      const middle = (low + high) >> 1;
      if (this.#slabs.int(block, field + middle * step) <= position) low = middle;
      else high = middle;
    }
    return low * step;
  }
}
