/**
 * Segment number → the roots of its ranking, as of one version. It is a tree of blocks of up to 32 words, and a version
 * copies only the blocks above the segments that it changes.
 *
 *     branch   | for each child: its address |
 *     leaf     | for each segment: its members, its different scores |
 *
 * Segments are numbered from 1 with no gaps, so their count gives the tree's height and each block's length.
 */
import type { Arena } from "../memory/arena.ts";
import type { Address, Slabs } from "../memory/slabs.ts";

const LEVEL_BITS = 5;
const WIDTH = 1 << LEVEL_BITS;

export interface SegmentRoots {
  readonly number: number;
  readonly members: Address;
  readonly scores: Address;
}

/** How many of an index's low bits lie below the top block. */
function topShift(count: number): number {
  let shift = 0;
  while ((count - 1) >>> shift >= WIDTH && count > 0) shift += LEVEL_BITS;
  return shift;
}

/** The length of the block that starts at index `first`. */
function lengthOf(count: number, first: number, shift: number): number {
  return Math.min(WIDTH, ((count - 1 - first) >>> shift) + 1);
}

/** The address of the word with a segment's two roots, or 0 if the table has no such segment. */
export function rootsAt(slabs: Slabs, table: Address, count: number, number: number): Address {
  if (number > count) return 0;
  let block = table;
  for (let shift = topShift(count); shift > 0; shift -= LEVEL_BITS)
    block = slabs.int(block, (((number - 1) >>> shift) & (WIDTH - 1)) * 2);
  return block + ((number - 1) & (WIDTH - 1));
}

/** The writer's side of the table. */
export class SegmentTable {
  readonly #arena: Arena;
  address: Address;
  count: number;

  /** It goes on from a published table, or from nothing if `count` is 0. */
  constructor(arena: Arena, address: Address, count: number) {
    this.#arena = arena;
    this.address = address;
    this.count = count;
  }

  rootsAt(number: number): Address {
    return rootsAt(this.#arena.slabs, this.address, this.count, number);
  }

  /** Makes the next version. The changes are in order of number, and include every segment that is new. */
  update(changes: readonly SegmentRoots[]): void {
    if (changes.length === 0) return;
    const arena = this.#arena;
    const { slabs } = arena;
    const [oldCount, oldTop] = [this.count, topShift(this.count)];
    const count = Math.max(oldCount, changes[changes.length - 1].number);
    let next = 0;
    const rewrite = (old: Address, first: number, shift: number): Address => {
      const block = arena.allocate(lengthOf(count, first, shift));
      const kept = old === 0 ? 0 : lengthOf(oldCount, first, shift);
      if (old !== 0) slabs.copy(old, block, kept);
      arena.retire(old);
      while (next < changes.length && (changes[next].number - 1 - first) >>> shift < WIDTH) {
        const slot = (changes[next].number - 1 - first) >>> shift;
        if (shift > 0) {
          const child = slot < kept ? slabs.int(block, slot * 2) : 0;
          slabs.setInt(block, slot * 2, rewrite(child, first + (slot << shift), shift - LEVEL_BITS));
        } else {
          slabs.setInt(block, slot * 2, changes[next].members);
          slabs.setInt(block, slot * 2 + 1, changes[next++].scores);
        }
      }
      return block;
    };
    // A tree that grows taller has the old one as its first child.
    for (let shift = oldTop; shift < topShift(count) && oldCount > 0; shift += LEVEL_BITS) {
      const parent = arena.allocate(1);
      slabs.setInt(parent, 0, this.address);
      this.address = parent;
    }
    this.address = rewrite(this.address, 0, topShift(count));
    this.count = count;
  }

  dispose(): void {
    if (this.count > 0) this.#retire(this.address, 0, topShift(this.count));
  }

  #retire(block: Address, first: number, shift: number): void {
    for (let slot = 0; shift > 0 && slot < lengthOf(this.count, first, shift); slot++)
      this.#retire(this.#arena.slabs.int(block, slot * 2), first + (slot << shift), shift - LEVEL_BITS);
    this.#arena.retire(block);
  }
}
