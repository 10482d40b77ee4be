/**
 * Segment number → the roots of its ranking, as of one version. It is a tree of short arrays of up to 64 ints, and a
 * version copies only the arrays above the segments that it changes.
 *
 *     branch   | for each child: its address |
 *     leaf     | for each segment: its members, its different scores |
 *
 * Segments are numbered from 1 with no gaps, so their count gives the tree's height.
 */
import type { Arena } from "../../memory/arena.ts";
import { editArray, itemOf, itemsOf, lengthOf, retireArray, setItem, wantItem } from "../../memory/short-array.ts";
import type { Address, Slabs } from "../../memory/slabs.ts";
import type { Roots } from "../set/order.ts";

const LEVEL_BITS = 6;
const WIDTH = 1 << LEVEL_BITS;
const NO_ROOTS: Roots = { members: 0, scores: 0 };

/** Which item of an array leads to a segment's roots, where `shift` bits of their index lie below that array. */
const slotOf = (number: number, shift: number): number => (((number - 1) * 2) >>> shift) & (WIDTH - 1);

function topShift(count: number): number {
  let shift = 0;
  while ((count * 2 - 1) >> shift >= WIDTH) shift += LEVEL_BITS;
  return shift;
}

function leafOf(slabs: Slabs, table: Address, count: number, number: number): Address {
  let array = table;
  for (let shift = topShift(count); shift > 0; shift -= LEVEL_BITS) array = itemOf(slabs, array, slotOf(number, shift));
  return array;
}

/** A segment that the table does not have is empty. */
export function rootsAt(slabs: Slabs, table: Address, count: number, number: number): Roots {
  if (number < 1 || number > count) return NO_ROOTS;
  const leaf = leafOf(slabs, table, count, number);
  const slot = slotOf(number, 0);
  return { members: itemOf(slabs, leaf, slot), scores: itemOf(slabs, leaf, slot + 1) };
}

/** The writer's side of the table. */
export class SegmentTable {
  readonly #arena: Arena;
  address: Address;
  count: number;

  /** Continues from a published table, or from nothing if `count` is 0. */
  constructor(arena: Arena, address: Address, count: number) {
    this.#arena = arena;
    this.address = address;
    this.count = count;
  }

  get(number: number): Roots {
    return rootsAt(this.#arena.slabs, this.address, this.count, number);
  }

  /** Notes the roots of a segment that the table has, for the next fetch. */
  want(number: number): void {
    const { slabs } = this.#arena;
    wantItem(slabs, leafOf(slabs, this.address, this.count, number), slotOf(number, 0));
  }

  set(number: number, roots: Roots): void {
    this.address = this.#setIn(this.address, topShift(this.count), number, roots);
  }

  /** Adds an empty segment, with the next number. */
  grow(): void {
    if (topShift(this.count + 1) > topShift(this.count)) {
      const parent = editArray(this.#arena, 0, 1);
      setItem(this.#arena.slabs, parent, 0, this.address);
      this.address = parent;
    }
    this.set(++this.count, NO_ROOTS);
  }

  dispose(): void {
    this.#retire(this.address, topShift(this.count));
  }

  #setIn(old: Address, shift: number, number: number, roots: Roots): Address {
    const { slabs } = this.#arena;
    const slot = slotOf(number, shift);
    const array = editArray(this.#arena, old, Math.max(lengthOf(slabs, old), slot + (shift === 0 ? 2 : 1)));
    if (shift > 0)
      setItem(slabs, array, slot, this.#setIn(itemOf(slabs, array, slot), shift - LEVEL_BITS, number, roots));
    else {
      setItem(slabs, array, slot, roots.members);
      setItem(slabs, array, slot + 1, roots.scores);
    }
    return array;
  }

  #retire(array: Address, shift: number): void {
    if (shift > 0) for (const child of itemsOf(this.#arena.slabs, array)) this.#retire(child, shift - LEVEL_BITS);
    retireArray(this.#arena, array);
  }
}
