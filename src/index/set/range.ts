/**
 * A range is one block: an immutable sorted base, then a log that fills from both ends.
 *
 *     | base, sorted | adds →          ← removes |
 *
 * A version says how long the three parts are for it, so appending disturbs no reader. The range's members are
 * base + adds − removes, and each remove repeats, bit for bit, a key of the base or the adds.
 */
import type { Address, Slabs } from "../../memory/slabs.ts";

/** How big the parts of the index grow. Tests shrink them, to force folds, splits and merges. */
export interface IndexLimits {
  readonly baseKeys: number;
  /** At most 255. */
  readonly logKeys: number;
  /** At most 512. */
  readonly pageRanges: number;
  readonly directorySlots: number;
}

export const INDEX_LIMITS: IndexLimits = { baseKeys: 1024, logKeys: 128, pageRanges: 128, directorySlots: 4096 };

/** A rank reads one log in every partition, so among many the logs are kept short, and the bases that they fold into. */
export function limitsAmong(partitions: number, limits: IndexLimits): IndexLimits {
  if (partitions < 8) return limits;
  return { ...limits, baseKeys: Math.min(limits.baseKeys, 512), logKeys: Math.min(limits.logKeys, 24) };
}

/** A ranking with up to this many members is a list, and has no ranges. */
export function longestList(limits: IndexLimits): number {
  return Math.max(4, limits.baseKeys >> 4);
}

/** The three lengths in one int: base, adds, removes. */
export type Lengths = number;
export const ONE_ADD = 1 << 8;
export const ONE_REMOVE = 1;
export const lengthsOfBase = (base: number): Lengths => base << 16;
export const baseOf = (lengths: Lengths): number => lengths >>> 16;
export const addsOf = (lengths: Lengths): number => (lengths >>> 8) & 0xff;
export const removesOf = (lengths: Lengths): number => lengths & 0xff;
export const sizeOf = (lengths: Lengths): number => baseOf(lengths) + addsOf(lengths) - removesOf(lengths);

/** A range while it is in no page. `bound` points at a copy of its first key. */
export interface Range {
  readonly block: Address;
  readonly lengths: Lengths;
  readonly bound: Address;
}

/** The keys that a block has room for. A short base is quick to fold, so it has a short log, and a small board stays small. */
export function capacityOf(base: number, limits: IndexLimits): number {
  return base + Math.min(limits.logKeys, 6 + ((base * base) >> 10));
}

export function removesAt(block: Address, lengths: Lengths, stride: number, limits: IndexLimits): Address {
  return block + (capacityOf(baseOf(lengths), limits) - removesOf(lengths)) * stride;
}

/** Notes each cache line of a range's log for the next fetch. */
export function wantLog(slabs: Slabs, block: Address, lengths: Lengths, stride: number, limits: IndexLimits): void {
  slabs.wantAll(block + baseOf(lengths) * stride, addsOf(lengths) * stride);
  slabs.wantAll(removesAt(block, lengths, stride, limits), removesOf(lengths) * stride);
}
