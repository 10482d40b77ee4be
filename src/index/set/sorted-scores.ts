/**
 * Counts the members ahead of a batch of scores, in many ordered sets. The scores are sorted once, so each set is walked
 * from its first range to its last, and never searched from the root. Within a range, a score's place is guessed from
 * the range's bounds and corrected once, which takes about three cache lines where halving takes eight.
 */
import { type Address, type Slabs, slabOf, wordOf } from "../../memory/slabs.ts";
import { countBelow } from "./key-batch.ts";
import { addsOf, baseOf, type IndexLimits, removesAt, removesOf, sizeOf } from "./range.ts";
import { blockAt, lengthsAt, membersBefore } from "./range-page.ts";
import { PAGE, ROOT } from "./set-root.ts";

/** So many scores wait for memory together. */
const CHUNK = 128;
/** Up to this many ranges ahead, adding up their sizes is quicker than counting from the page's start. */
const NEAR_RANGES = 4;
const blocks = new Int32Array(CHUNK);
const lengths = new Int32Array(CHUNK);
const guesses = new Int32Array(CHUNK);
/** Keys for each unit of score, or 0 if that is unknown. */
const densities = new Float64Array(CHUNK);

/** Scores of one column, each as the first word of a key. */
export class SortedScores {
  readonly values: Float64Array;
  /** For each of `values`, the members ahead of it in the sets so far. */
  readonly counts: Float64Array;

  /** It sorts the values in place. */
  constructor(values: Float64Array) {
    this.values = values.sort();
    this.counts = new Float64Array(values.length);
  }

  countOf(value: number): number {
    return this.counts[firstNotBelow(this.values, 0, 1, this.values.length, this.values.length >> 1, value)];
  }

  /** Adds the members of a set that is not empty. */
  countIn(slabs: Slabs, root: Address, stride: number, limits: IndexLimits): void {
    for (let from = 0; from < this.values.length; from += CHUNK) {
      const size = Math.min(CHUNK, this.values.length - from);
      this.#findRanges(slabs, root, stride, from, size);
      slabs.fetch();
      this.#correctGuesses(slabs, stride, from, size);
      slabs.fetch();
      this.#countInRanges(slabs, stride, limits, from, size);
    }
  }

  /** Counts the ranges before each score's own, and guesses its place in that. */
  #findRanges(slabs: Slabs, root: Address, stride: number, from: number, size: number): void {
    const { values, counts } = this;
    const pageCount = slabs.int(root, ROOT.pages);
    const pageBounds = slabs.int(root, ROOT.bounds);
    for (let i = 0, page = 0; i < size; ) {
      if (pageCount > 1) page = sliceOf(slabs, pageBounds, stride, pageCount, page, values[from + i]);
      const end = page + 1 < pageCount ? floatAt(slabs, pageBounds + (page + 1) * stride) : Infinity;
      const at = ROOT.ints + page * PAGE.ints;
      const bounds = slabs.int(root, at + PAGE.bounds);
      const bases = slabs.int(root, at + PAGE.bases);
      const logs = slabs.int(root, at + PAGE.logs);
      const length = slabs.int(root, at + PAGE.length);
      const beforePage = slabs.int(root, at + PAGE.before);
      for (let range = 0, before = 0; i < size && values[from + i] <= end; i++) {
        const value = values[from + i];
        const own = length > 1 ? sliceOf(slabs, bounds, stride, length, range, value) : 0;
        if (own - range > NEAR_RANGES) before = membersBefore(slabs, bases, logs, own);
        else for (; range < own; range++) before += sizeOf(lengthsAt(slabs, bases, logs, range));
        range = own;
        counts[from + i] += beforePage + before;
        blocks[i] = blockAt(slabs, bases, range);
        lengths[i] = lengthsAt(slabs, bases, logs, range);
        const base = baseOf(lengths[i]);
        const low = range > 0 || page > 0 ? floatAt(slabs, bounds + range * stride) : -Infinity;
        const high = range + 1 < length ? floatAt(slabs, bounds + (range + 1) * stride) : end;
        densities[i] = high > low ? base / (high - low) : 0;
        guesses[i] = densities[i] > 0 ? within(base, ((value - low) * densities[i]) | 0) : base >> 1;
        slabs.want(blocks[i] + guesses[i] * stride);
        slabs.want(blocks[i] + base * stride);
      }
    }
  }

  #correctGuesses(slabs: Slabs, stride: number, from: number, size: number): void {
    for (let i = 0; i < size; i++) {
      const off = (this.values[from + i] - floatAt(slabs, blocks[i] + guesses[i] * stride)) * densities[i];
      guesses[i] = within(baseOf(lengths[i]), (guesses[i] + off) | 0);
      slabs.want(blocks[i] + guesses[i] * stride);
    }
  }

  #countInRanges(slabs: Slabs, stride: number, limits: IndexLimits, from: number, size: number): void {
    for (let i = 0; i < size; i++) {
      const value = this.values[from + i];
      const floats = slabs.floats[slabOf(blocks[i])];
      const start = wordOf(blocks[i]);
      const base = baseOf(lengths[i]);
      const adds = start + base * stride;
      const removes = removesAt(start, lengths[i], stride, limits);
      this.counts[from + i] +=
        firstNotBelow(floats, start, stride, base, guesses[i], value) +
        countBelow(floats, adds, adds + addsOf(lengths[i]) * stride, stride, value) -
        countBelow(floats, removes, removes + removesOf(lengths[i]) * stride, stride, value);
    }
  }
}

function floatAt(slabs: Slabs, address: Address): number {
  return slabs.floats[slabOf(address)][wordOf(address)];
}

/** The nearest index among `count`, or 0 if there are none. */
function within(count: number, index: number): number {
  return Math.max(0, Math.min(count - 1, index));
}

/** The slice that holds a value, given the first key of each. The first slice has no lower end. */
function sliceOf(slabs: Slabs, bounds: Address, stride: number, count: number, guess: number, value: number): number {
  return firstNotBelow(slabs.floats[slabOf(bounds)], wordOf(bounds) + stride, stride, count - 1, guess, value);
}

/** How many of `count` sorted floats, `stride` apart, are below a value. It takes doubling steps away from a guess. */
function firstNotBelow(
  floats: Float64Array,
  start: number,
  stride: number,
  count: number,
  guess: number,
  value: number,
): number {
  let low = guess;
  let high = guess;
  for (let step = 1; high < count && floats[start + Math.imul(high, stride)] < value; step <<= 1) {
    low = high + 1;
    high = Math.min(count, high + step);
  }
  if (high === guess)
    for (let step = 1; low > 0 && floats[start + Math.imul(low - 1, stride)] >= value; step <<= 1) {
      high = low - 1;
      low = Math.max(0, low - 1 - step);
    }
  for (let left = high - low; left > 0; left >>= 1)
    low += -Number(floats[start + Math.imul(low + (left >> 1), stride)] < value) & (left - (left >> 1));
  return low;
}
