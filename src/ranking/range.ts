/**
 * A range is one block: an immutable sorted base, then a log that fills from both ends.
 *
 *     | base, sorted | adds →          ← removes |
 *
 * A version says how long the three parts are for it, so appending disturbs no reader. The range's members are
 * base + adds − removes, and each remove repeats, bit for bit, a key of the base or the adds.
 */
import { type Address, slabOf, wordOf } from "../memory/slabs.ts";
import type { Key } from "./key.ts";

/** How big the parts of the index grow. Tests shrink them, to force folds, splits and merges. */
export interface IndexLimits {
  readonly baseKeys: number;
  /** At most 255. */
  readonly logKeys: number;
  readonly pageRanges: number;
  readonly directorySlots: number;
}

export const INDEX_LIMITS: IndexLimits = { baseKeys: 1024, logKeys: 128, pageRanges: 128, directorySlots: 4096 };

/** The three lengths in one int: base, adds, removes. */
export type Lengths = number;
export const ONE_ADD = 1 << 8;
export const ONE_REMOVE = 1;
export const lengthsOfBase = (base: number): Lengths => base << 16;
export const baseOf = (lengths: Lengths): number => lengths >>> 16;
export const addsOf = (lengths: Lengths): number => (lengths >>> 8) & 0xff;
export const removesOf = (lengths: Lengths): number => lengths & 0xff;
export const sizeOf = (lengths: Lengths): number => baseOf(lengths) + addsOf(lengths) - removesOf(lengths);

/** The keys that a block has room for. A small base has a small log, so that a small board stays small. */
export function capacityOf(base: number, limits: IndexLimits): number {
  return base + Math.min(limits.logKeys, 4 + (base >> 1));
}

export function removesAt(block: Address, lengths: Lengths, stride: number, limits: IndexLimits): Address {
  return block + (capacityOf(baseOf(lengths), limits) - removesOf(lengths)) * stride;
}

/** How many of a range's members come before the key. */
export function countBefore(key: Key, block: Address, lengths: Lengths, limits: IndexLimits): number {
  const base = baseOf(lengths);
  const added = key.scan(block + base * key.stride, addsOf(lengths));
  const removed = key.scan(removesAt(block, lengths, key.stride, limits), removesOf(lengths));
  return key.search(block, base, 0) + added - removed;
}

// Scratch for `merge`, which is synchronous. Two full ranges of the widest keys fit.
const mergedBuffer = new ArrayBuffer(8 * 7 * 2 * (INDEX_LIMITS.baseKeys + 256));
export const mergedFloats: Float64Array = new Float64Array(mergedBuffer);
export const mergedInts: Int32Array = new Int32Array(mergedBuffer);
const CANCEL_BITS = 11;
const USED = -1;
/** An open hash table of the removes that have yet to meet their key: each slot is a word index, plus one. */
const cancelTable = new Int32Array(1 << CANCEL_BITS);
const inWindow = new Uint8Array(256);
const deadIndexes = new Int32Array(257);
const addWords = new Int32Array(256);
const addIndexes = new Int32Array(257);

/** What `merge` wrote: `count` keys, the first of which has `skipped` members before it. */
export const merged: { skipped: number; count: number } = { skipped: 0, count: 0 };

/**
 * Writes a range's members in order to the scratch, from key `at` on. It covers at least positions `from` up to `to`,
 * and reads only the stretch of the base that the log could have shifted into them. `key` is used up.
 */
export function merge(
  key: Key,
  block: Address,
  lengths: Lengths,
  limits: IndexLimits,
  from: number,
  to: number,
  at = 0,
): void {
  const floats = key.layout.slabs.floats[slabOf(block)];
  const ints = key.layout.slabs.ints[slabOf(block)];
  const { stride } = key;
  const base = baseOf(lengths);
  const adds = addsOf(lengths);
  const logged = adds + removesOf(lengths);
  const start = wordOf(block);
  const removesWord = wordOf(removesAt(block, lengths, stride, limits));
  const logWord = (i: number): number => (i < adds ? start + (base + i) * stride : removesWord + (i - adds) * stride);
  const low = Math.max(0, Math.min(from - adds, base - 1));
  const high = Math.min(base, to + removesOf(lengths));

  merged.skipped = low;
  inWindow.fill(1, 0, logged);
  if (low > 0) {
    key.load(floats, ints, start + low * stride);
    for (let i = 0; i < logged; i++) {
      if (key.compareStored(floats, ints, logWord(i)) >= 0) continue;
      inWindow[i] = 0;
      merged.skipped += i < adds ? 1 : -1;
    }
  }
  if (high < base) {
    key.load(floats, ints, start + high * stride);
    for (let i = 0; i < logged; i++)
      if (inWindow[i] && key.compareStored(floats, ints, logWord(i)) >= 0) inWindow[i] = 0;
  }

  let dead = 0;
  if (logged > adds) {
    cancelTable.fill(0);
    for (let i = adds; i < logged; i++) if (inWindow[i]) expectRemoval(ints, logWord(i), stride);
    for (let i = low; i < high; i++) if (cancel(ints, start + i * stride, stride)) deadIndexes[dead++] = i;
    for (let i = 0; i < adds; i++) if (inWindow[i] && cancel(ints, logWord(i), stride)) inWindow[i] = 0;
  }
  deadIndexes[dead] = -1;

  // Sorting the adds by where they fall in the base leaves few of them to compare with each other.
  let sorted = 0;
  for (let i = 0; i < adds; i++) {
    if (!inWindow[i]) continue;
    const word = logWord(i);
    const index = low + key.load(floats, ints, word).search(block + low * stride, high - low, 0);
    let slot = sorted++;
    for (; slot > 0; slot--) {
      const other = addIndexes[slot - 1];
      if (other < index || (other === index && key.compareStored(floats, ints, addWords[slot - 1]) < 0)) break;
      addIndexes[slot] = other;
      addWords[slot] = addWords[slot - 1];
    }
    addIndexes[slot] = index;
    addWords[slot] = word;
  }
  addIndexes[sorted] = -1;
  merged.count = interleave(floats, start, stride, low, high, at * stride) / stride - at;
}

/** Copies the base's live keys and the sorted adds to the scratch, and gives the word after the last. */
function interleave(
  floats: Float64Array,
  start: number,
  stride: number,
  low: number,
  high: number,
  at: number,
): number {
  let out = at;
  let add = 0;
  let dead = 0;
  for (let i = low; i <= high; i++) {
    for (; addIndexes[add] === i; add++)
      for (let w = 0; w < stride; w++) mergedFloats[out++] = floats[addWords[add] + w];
    if (deadIndexes[dead] === i) dead++;
    else if (i < high) for (let w = start + i * stride, end = w + stride; w < end; w++) mergedFloats[out++] = floats[w];
  }
  return out;
}

function cancelSlot(ints: Int32Array, word: number, stride: number): number {
  const last = (word + stride - 1) * 2;
  return Math.imul(ints[last] ^ ints[last - 1] ^ ints[last - 2], 0x9e3779b1) >>> (32 - CANCEL_BITS);
}

function expectRemoval(ints: Int32Array, word: number, stride: number): void {
  let slot = cancelSlot(ints, word, stride);
  while (cancelTable[slot] !== 0) slot = (slot + 1) & (cancelTable.length - 1);
  cancelTable[slot] = word + 1;
}

/** Whether a remove is waiting for this key. If so, it is used up. */
function cancel(ints: Int32Array, word: number, stride: number): boolean {
  for (
    let slot = cancelSlot(ints, word, stride);
    cancelTable[slot] !== 0;
    slot = (slot + 1) & (cancelTable.length - 1)
  ) {
    if (cancelTable[slot] === USED) continue;
    const other = (cancelTable[slot] - 1) * 2;
    let i = stride * 2 - 1;
    while (i >= 0 && ints[other + i] === ints[word * 2 + i]) i--;
    if (i >= 0) continue;
    cancelTable[slot] = USED;
    return true;
  }
  return false;
}
