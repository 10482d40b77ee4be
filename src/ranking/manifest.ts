/**
 * A manifest is one version of an ordered set, in two levels. Each level has a block of boundaries (the first key of
 * each slice), which lasts until a split or a merge, and a block of ints, which a version copies if it changes it.
 *
 *     root    | pages, total, boundaries, - | then for each page:  boundaries, ranges, how many, members before |
 *     ranges  | for each range:  block, lengths, members before it in the page |
 */
import type { Address, Slabs } from "../memory/slabs.ts";
import type { Score } from "../rules/score.ts";
import { KeyBatch, type KeyFormat } from "./key-batch.ts";
import { merger } from "./merge.ts";
import { addsOf, baseOf, type IndexLimits, type Lengths, removesAt, removesOf, sizeOf, wantLog } from "./range.ts";

export const ROOT = { pages: 0, total: 1, bounds: 2, ints: 4 } as const;
export const PAGE = { bounds: 0, ranges: 1, length: 2, before: 3, ints: 4 } as const;
export const RANGE = { block: 0, lengths: 1, before: 2, ints: 3 } as const;

/** The keys that a read is looking for. */
export const probes: KeyBatch = new KeyBatch(32);
const pages = new Int32Array(probes.capacity);
const blocks = new Int32Array(probes.capacity);
const lengths = new Int32Array(probes.capacity);
const counts = new Int32Array(probes.capacity);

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

  /** For each of `probes`, how many members come before it. The answers last until the next call. */
  countBefore(keys: KeyBatch): Int32Array {
    if (this.total === 0) return counts.fill(0);
    const slabs = this.#slabs;
    const root = this.#root;
    const { size, found, format } = keys;
    for (let i = 0; i < size; i++) keys.aimAtSlices(i, slabs.int(root, ROOT.bounds), slabs.int(root, ROOT.pages));
    keys.searchSlices();
    for (let i = 0; i < size; i++) {
      pages[i] = ROOT.ints + found[i] * PAGE.ints;
      keys.aimAtSlices(i, slabs.int(root, pages[i] + PAGE.bounds), slabs.int(root, pages[i] + PAGE.length));
    }
    keys.searchSlices();
    for (let i = 0; i < size; i++) {
      const ranges = slabs.int(root, pages[i] + PAGE.ranges);
      counts[i] = slabs.int(root, pages[i] + PAGE.before) + slabs.int(ranges, found[i] * RANGE.ints + RANGE.before);
      keys.starts[i] = blocks[i] = slabs.int(ranges, found[i] * RANGE.ints + RANGE.block);
      lengths[i] = slabs.int(ranges, found[i] * RANGE.ints + RANGE.lengths);
      keys.counts[i] = baseOf(lengths[i]);
    }
    keys.searchCold();
    for (let i = 0; i < size; i++) wantLog(slabs, blocks[i], lengths[i], format.stride, this.#limits);
    slabs.fetch();
    for (let i = 0; i < size; i++) {
      const added = keys.scan(i, blocks[i] + baseOf(lengths[i]) * format.stride, addsOf(lengths[i]));
      const removed = keys.scan(
        i,
        removesAt(blocks[i], lengths[i], format.stride, this.#limits),
        removesOf(lengths[i]),
      );
      counts[i] += found[i] + added - removed;
    }
    return counts;
  }

  holds(format: KeyFormat, score: Score): boolean {
    const [before, through] = this.countBefore(probes.clear(format).addScore(score, "before").addScore(score, "after"));
    return through > before;
  }

  /** Visits up to `count` members from a position, each as its word in the merger's output. */
  visit(format: KeyFormat, from: number, count: number, visitor: (word: number) => void): void {
    const slabs = this.#slabs;
    const root = this.#root;
    const end = Math.min(this.total, from + count);
    for (let position = from; position < end; ) {
      const pageCount = slabs.int(root, ROOT.pages);
      const page = ROOT.ints + this.#lastAtMost(root, ROOT.ints + PAGE.before, PAGE.ints, pageCount, position);
      const inPage = position - slabs.int(root, page + PAGE.before);
      const ranges = slabs.int(root, page + PAGE.ranges);
      const range = this.#lastAtMost(ranges, RANGE.before, RANGE.ints, slabs.int(root, page + PAGE.length), inPage);
      const inRange = inPage - slabs.int(ranges, range + RANGE.before);
      const parts: Lengths = slabs.int(ranges, range + RANGE.lengths);
      const taken = Math.min(end - position, sizeOf(parts) - inRange);
      if (taken <= 0) throw new Error("a manifest's counts do not match its ranges");
      merger.merge(format, slabs.int(ranges, range + RANGE.block), parts, this.#limits, inRange, inRange + taken);
      for (let i = inRange - merger.skipped, last = i + taken; i < last; i++) visitor(i * format.stride);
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
