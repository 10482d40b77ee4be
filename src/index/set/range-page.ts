/**
 * A page lists some neighbouring ranges in three blocks, so that a version copies only what it changes. Nearly every
 * change is to the logs, which take two bytes a range.
 *
 *     bounds   | the first key of each range |                                    until a split or a merge
 *     bases    | 0 | for each range:  block, keys in the bases up to its end |    until a fold
 *     logs     | for each range:  adds, removes |                                 until an append
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, type Slabs, slabOf, wordOf } from "../../memory/slabs.ts";
import { baseOf, type Lengths, lengthsOfBase, ONE_ADD, type Range, sizeOf } from "./range.ts";

// Offsets in a range's word of the bases, in ints. The last is in the next word.
const BASES_BEFORE = 0;
const BLOCK = 1;
const BASES_THROUGH = 2;
const LOG_MASK = 0xffff;
const EVEN_BYTES = 0x00ff00ff;

const logShift = (index: number): number => (index & 1) << 4;
const logWords = (ranges: number): number => (ranges + 3) >> 2;

export function blockAt(slabs: Slabs, bases: Address, index: number): Address {
  return slabs.int(bases, index * 2 + BLOCK);
}

export function lengthsAt(slabs: Slabs, bases: Address, logs: Address, index: number): Lengths {
  const base = slabs.int(bases, index * 2 + BASES_THROUGH) - slabs.int(bases, index * 2 + BASES_BEFORE);
  return lengthsOfBase(base) | ((slabs.int(logs, index >> 1) >>> logShift(index)) & LOG_MASK);
}

/** The members of the page's ranges before this one. The logs are summed two at a time, in the halves of an int. */
export function membersBefore(slabs: Slabs, bases: Address, logs: Address, index: number): number {
  const ints = slabs.ints[slabOf(logs)];
  const end = wordOf(logs) * 2 + (index >> 1);
  const odd = index & 1 ? ints[end] & LOG_MASK : 0;
  let adds = odd >> 8;
  let removes = odd & 0xff;
  for (let at = wordOf(logs) * 2; at < end; at++) {
    adds = (adds + ((ints[at] >> 8) & EVEN_BYTES)) | 0;
    removes = (removes + (ints[at] & EVEN_BYTES)) | 0;
  }
  const logged = (adds & LOG_MASK) + (adds >>> 16) - (removes & LOG_MASK) - (removes >>> 16);
  return slabs.int(bases, index * 2 + BASES_BEFORE) + logged;
}

/** Notes what `blockAt` and `lengthsAt` will read, for the next fetch. */
export function wantRange(slabs: Slabs, bases: Address, logs: Address, index: number): void {
  slabs.want(bases + index);
  slabs.want(logs + (index >> 2));
}

/** The writer's side of a page. */
export class RangePage {
  readonly length: number;
  readonly bounds: Address;
  bases: Address;
  logs: Address;
  /** How many members its ranges have. */
  size: number;
  /** Whether a version holds the block, so that it must be copied before it is changed. */
  #basesShared = false;
  #logsShared = false;

  constructor(length: number, size: number, bounds: Address, bases: Address, logs: Address) {
    this.length = length;
    this.size = size;
    this.bounds = bounds;
    this.bases = bases;
    this.logs = logs;
  }

  static of(arena: Arena, ranges: readonly Range[], stride: number): RangePage {
    const { slabs } = arena;
    const firstKeys = ranges.map((range) => range.bound);
    const bounds = writeBounds(arena, firstKeys, stride);
    const bases = arena.allocateDraft(ranges.length + 1);
    const page = new RangePage(ranges.length, 0, bounds, bases, arena.allocateDraft(logWords(ranges.length)));
    slabs.fill(page.logs, logWords(ranges.length), 0);
    slabs.setInt(bases, BASES_BEFORE, 0);
    for (let i = 0, through = 0; i < ranges.length; i++) {
      const { block, lengths } = ranges[i];
      through += baseOf(lengths);
      slabs.setInt(bases, i * 2 + BLOCK, block);
      slabs.setInt(bases, i * 2 + BASES_THROUGH, through);
      page.#addToLog(slabs, i, lengths & LOG_MASK);
      page.size += sizeOf(lengths);
    }
    return page;
  }

  ranges(slabs: Slabs, stride: number): Range[] {
    const ranges: Range[] = [];
    for (let i = 0; i < this.length; i++) {
      const lengths = lengthsAt(slabs, this.bases, this.logs, i);
      ranges.push({ block: blockAt(slabs, this.bases, i), lengths, bound: this.bounds + i * stride });
    }
    return ranges;
  }

  /** Counts an add or a remove that has been appended to a range's log. */
  count(arena: Arena, index: number, change: Lengths): void {
    if (this.#logsShared) this.logs = arena.replace(this.logs, logWords(this.length));
    this.#logsShared = false;
    this.#addToLog(arena.slabs, index, change);
    this.size += change === ONE_ADD ? 1 : -1;
  }

  /** Gives a range the block that its log, just counted, has been folded into. */
  rebase(arena: Arena, index: number, block: Address): void {
    const { slabs } = arena;
    if (this.#basesShared) this.bases = arena.replace(this.bases, this.length + 1);
    this.#basesShared = false;
    const lengths = lengthsAt(slabs, this.bases, this.logs, index);
    const growth = sizeOf(lengths) - baseOf(lengths);
    const ints = slabs.ints[slabOf(this.bases)];
    const first = wordOf(this.bases) * 2;
    ints[first + index * 2 + BLOCK] = block;
    for (let i = index; i < this.length; i++) ints[first + i * 2 + BASES_THROUGH] += growth;
    this.#addToLog(slabs, index, -(lengths & LOG_MASK));
  }

  /** Its blocks belong to a version from now on. */
  share(): void {
    this.#basesShared = true;
    this.#logsShared = true;
  }

  /** Retires the page, but not its ranges. */
  retire(arena: Arena): void {
    arena.retire(this.bounds);
    arena.retire(this.bases);
    arena.retire(this.logs);
  }

  #addToLog(slabs: Slabs, index: number, change: number): void {
    slabs.ints[slabOf(this.logs)][wordOf(this.logs) * 2 + (index >> 1)] += change << logShift(index);
  }
}

/** A block with copies of these keys. */
export function writeBounds(arena: Arena, keys: readonly Address[], stride: number): Address {
  const bounds = arena.allocateDraft(keys.length * stride);
  for (let i = 0; i < keys.length; i++) arena.slabs.copy(keys[i], bounds + i * stride, stride);
  return bounds;
}
