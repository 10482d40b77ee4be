/**
 * An array of up to 255 ints that versions share. The first change in a version copies it, and later ones are made in
 * place. The array itself says which version made it, so a million of them need no objects on the heap.
 *
 *     | the arena's edition × 256 + length (a float) | the ints |        0 is the empty array
 */
import type { Arena } from "./arena.ts";
import type { Address, Slabs } from "./slabs.ts";

const LENGTHS = 256;
const HEAD_INTS = 2;

/** In steps of four words, so that a growing array seldom moves. */
const wordsOf = (length: number): number => ((HEAD_INTS + length + 7) >> 3) * 4;

export function lengthOf(slabs: Slabs, array: Address): number {
  return array === 0 ? 0 : slabs.float(array, 0) & (LENGTHS - 1);
}

export function itemOf(slabs: Slabs, array: Address, index: number): number {
  return slabs.int(array, HEAD_INTS + index);
}

/** Notes an item for the next fetch. */
export function wantItem(slabs: Slabs, array: Address, index: number): void {
  slabs.want(array + ((HEAD_INTS + index) >> 1));
}

export function itemsOf(slabs: Slabs, array: Address): number[] {
  const items: number[] = [];
  for (let i = 0, length = lengthOf(slabs, array); i < length; i++) items.push(itemOf(slabs, array, i));
  return items;
}

/** Only for an array that `editArray` has just given. */
export function setItem(slabs: Slabs, array: Address, index: number, value: number): void {
  slabs.setInt(array, HEAD_INTS + index, value);
}

/** Gives the array at this length, in a block that no reader has. New items are 0. */
export function editArray(arena: Arena, array: Address, length: number): Address {
  const { slabs } = arena;
  const oldLength = lengthOf(slabs, array);
  let edited = array;
  if (length === 0) edited = 0;
  else if (!isDraft(arena, array) || wordsOf(length) !== wordsOf(oldLength)) {
    edited = arena.allocate(wordsOf(length));
    if (array !== 0) slabs.copy(array, edited, wordsOf(Math.min(length, oldLength)));
  }
  if (edited !== array) retireArray(arena, array);
  if (edited !== 0) slabs.setFloat(edited, 0, arena.edition * LENGTHS + length);
  for (let i = oldLength; i < length; i++) setItem(slabs, edited, i, 0);
  return edited;
}

export function retireArray(arena: Arena, array: Address): void {
  if (isDraft(arena, array)) arena.free(array);
  else arena.retire(array);
}

function isDraft({ slabs, edition }: Arena, array: Address): boolean {
  return array !== 0 && slabs.float(array, 0) >= edition * LENGTHS;
}
