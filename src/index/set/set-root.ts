/**
 * One version of an ordered set is a root, over pages of ranges. The root's boundaries are the first key of
 * each page.
 *
 *     root    | pages, total, boundaries | then for each page:  bounds, bases, logs, ranges, members before |
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, type Slabs, slabOf, wordOf } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import { KeyBatch, type KeyFormat } from "./key-batch.ts";
import { merger } from "./merge.ts";
import { addsOf, baseOf, type IndexLimits, type Lengths, removesAt, removesOf, sizeOf, wantLog } from "./range.ts";
import { blockAt, lengthsAt, membersBefore, RangePage } from "./range-page.ts";

export const ROOT = { pages: 0, total: 1, bounds: 2, ints: 3 } as const;
export const PAGE = { bounds: 0, bases: 1, logs: 2, length: 3, before: 4, ints: 5 } as const;

/** Writes the root of a new version, which the pages belong to from now on. */
export function writeRoot(arena: Arena, pages: readonly RangePage[], bounds: Address): Address {
  const root = arena.allocate((ROOT.ints + pages.length * PAGE.ints + 1) >> 1);
  const ints = arena.slabs.ints[slabOf(root)];
  const first = wordOf(root) * 2;
  let at = first + ROOT.ints;
  let total = 0;
  for (const page of pages) {
    page.share();
    ints[at + PAGE.bounds] = page.bounds;
    ints[at + PAGE.bases] = page.bases;
    ints[at + PAGE.logs] = page.logs;
    ints[at + PAGE.length] = page.length;
    ints[at + PAGE.before] = total;
    total += page.size;
    at += PAGE.ints;
  }
  ints[first + ROOT.pages] = pages.length;
  ints[first + ROOT.total] = total;
  ints[first + ROOT.bounds] = bounds;
  return root;
}

/** The pages that a root was written from. */
export function pagesOf(slabs: Slabs, root: Address): RangePage[] {
  const ints = slabs.ints[slabOf(root)];
  const pages = Array<RangePage>(slabs.int(root, ROOT.pages));
  for (let i = 0; i < pages.length; i++) {
    const at = wordOf(root) * 2 + ROOT.ints + i * PAGE.ints;
    const through = i + 1 < pages.length ? ints[at + PAGE.ints + PAGE.before] : slabs.int(root, ROOT.total);
    const [length, size] = [ints[at + PAGE.length], through - ints[at + PAGE.before]];
    pages[i] = new RangePage(length, size, ints[at + PAGE.bounds], ints[at + PAGE.bases], ints[at + PAGE.logs]);
    pages[i].share();
  }
  return pages;
}

/** The keys that a read is looking for. */
export const probes: KeyBatch = new KeyBatch(32);
const pages = new Int32Array(probes.capacity);
const blocks = new Int32Array(probes.capacity);
const lengths = new Int32Array(probes.capacity);
const counts = new Int32Array(probes.capacity);

/** Reads one version of an ordered set, on any thread. */
export class SetRoot {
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
    if (slabs.int(root, ROOT.pages) === 1 && slabs.int(root, ROOT.ints + PAGE.length) === 1)
      return this.#countInOne(keys);
    for (let i = 0; i < size; i++) keys.aimAtSlices(i, slabs.int(root, ROOT.bounds), slabs.int(root, ROOT.pages));
    keys.searchSlices();
    for (let i = 0; i < size; i++) {
      pages[i] = ROOT.ints + found[i] * PAGE.ints;
      keys.aimAtSlices(i, slabs.int(root, pages[i] + PAGE.bounds), slabs.int(root, pages[i] + PAGE.length));
    }
    keys.searchSlices();
    for (let i = 0; i < size; i++) {
      const bases = slabs.int(root, pages[i] + PAGE.bases);
      const logs = slabs.int(root, pages[i] + PAGE.logs);
      counts[i] = slabs.int(root, pages[i] + PAGE.before) + membersBefore(slabs, bases, logs, found[i]);
      keys.starts[i] = blocks[i] = blockAt(slabs, bases, found[i]);
      lengths[i] = lengthsAt(slabs, bases, logs, found[i]);
      keys.counts[i] = baseOf(lengths[i]);
    }
    keys.searchCold();
    for (let i = 0; i < size; i++) wantLog(slabs, blocks[i], lengths[i], format.stride, this.#limits);
    slabs.fetch();
    for (let i = 0; i < size; i++) counts[i] += found[i] + this.#countInLog(keys, i, blocks[i], lengths[i]);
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
      const page = this.#pageAt(position);
      const inPage = position - slabs.int(root, page + PAGE.before);
      const bases = slabs.int(root, page + PAGE.bases);
      const logs = slabs.int(root, page + PAGE.logs);
      const range = lastAtMost(slabs.int(root, page + PAGE.length), inPage, (i) =>
        membersBefore(slabs, bases, logs, i),
      );
      const inRange = inPage - membersBefore(slabs, bases, logs, range);
      const parts: Lengths = lengthsAt(slabs, bases, logs, range);
      const taken = Math.min(end - position, sizeOf(parts) - inRange);
      if (taken <= 0) throw new Error("a set's counts do not match its ranges");
      merger.merge(format, blockAt(slabs, bases, range), parts, this.#limits, inRange, inRange + taken);
      for (let i = inRange - merger.skipped, last = i + taken; i < last; i++) visitor(i * format.stride);
      position += taken;
    }
  }

  /** A small set is one range, and all the searches share its few cache lines. */
  #countInOne(keys: KeyBatch): Int32Array {
    const slabs = this.#slabs;
    const bases = slabs.int(this.#root, ROOT.ints + PAGE.bases);
    const block = blockAt(slabs, bases, 0);
    const parts = lengthsAt(slabs, bases, slabs.int(this.#root, ROOT.ints + PAGE.logs), 0);
    for (let i = 0; i < keys.size; i++)
      counts[i] = keys.countBefore(i, block, baseOf(parts), 0) + this.#countInLog(keys, i, block, parts);
    return counts;
  }

  /** The adds less the removes that come before a key in a range's log. */
  #countInLog(keys: KeyBatch, key: number, block: Address, parts: Lengths): number {
    const { stride } = keys.format;
    const added = keys.scan(key, block + baseOf(parts) * stride, addsOf(parts));
    return added - keys.scan(key, removesAt(block, parts, stride, this.#limits), removesOf(parts));
  }

  /** The offset in the root, in ints, of the page that holds a position. */
  #pageAt(position: number): number {
    const before = (page: number): number => this.#slabs.int(this.#root, ROOT.ints + page * PAGE.ints + PAGE.before);
    return ROOT.ints + lastAtMost(this.#slabs.int(this.#root, ROOT.pages), position, before) * PAGE.ints;
  }
}

/** The last of `count` items that has at most `position` members before it. */
function lastAtMost(count: number, position: number, before: (index: number) => number): number {
  let low = 0;
  for (let high = count; high - low > 1; ) {
    const middle = (low + high) >> 1;
    if (before(middle) <= position) low = middle;
    else high = middle;
  }
  return low;
}
