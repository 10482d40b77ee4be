/** Player number → handle: a table of pages, of which the first starts small and grows. */
import type { Arena } from "../../memory/arena.ts";
import { roundSize } from "../../memory/sizes.ts";
import type { Address, Slabs } from "../../memory/slabs.ts";
import type { Handle, PlayerLayout } from "./player-layout.ts";

const PAGE_SHIFT = 16;
const PAGE_SIZE = 1 << PAGE_SHIFT;

export function handleOfNumber(slabs: Slabs, table: Address, number: number): Handle {
  return slabs.reach(slabs.int(slabs.int(table, number >>> PAGE_SHIFT), number & (PAGE_SIZE - 1)));
}

/** The handles of some numbers, with their blocks fetched. Each stage's cache misses overlap. */
export function fetchNumbered(layout: PlayerLayout, table: Address, numbers: readonly number[]): Handle[] {
  const { slabs } = layout;
  for (const number of numbers) slabs.want(slabs.int(table, number >>> PAGE_SHIFT) + ((number & (PAGE_SIZE - 1)) >> 1));
  slabs.fetch();
  const players: Handle[] = [];
  for (const number of numbers) players.push(handleOfNumber(slabs, table, number));
  layout.fetch(players);
  return players;
}

/** The first page grows by an eighth at a time, and by at least eight players. */
const roomFor = (size: number): number => roundSize((size + 7) & -8, 3);

export class Roster {
  readonly #arena: Arena;
  #capacity: number;
  table: Address;
  /** One more than the highest number. */
  size: number;

  /** Continues from a table of one page, or from nothing if that is 0. */
  constructor(arena: Arena, table: Address, size: number) {
    this.#arena = arena;
    this.table = table;
    this.size = size;
    this.#capacity = roomFor(size);
  }

  get(number: number): Handle {
    return handleOfNumber(this.#arena.slabs, this.table, number);
  }

  /** Where a number's handle is kept, once the roster has room for it. */
  slotOf(number: number): Address {
    return number < this.#capacity ? this.#pageOf(number) + ((number & (PAGE_SIZE - 1)) >> 1) : 0;
  }

  /** Makes room for `count` players, pausing now and then. */
  *reserve(count: number): Generator<void> {
    while (this.#capacity < count) {
      this.#grow();
      if (this.#capacity % (16 * PAGE_SIZE) === 0) yield;
    }
  }

  set(number: number, player: Handle): void {
    while (number >= this.#capacity) this.#grow();
    this.#arena.slabs.setInt(this.#pageOf(number), number & (PAGE_SIZE - 1), player);
    this.size = Math.max(this.size, number + 1);
  }

  dispose(): void {
    for (let number = 0; number < this.#capacity; number += PAGE_SIZE) this.#arena.retire(this.#pageOf(number));
    this.#arena.retire(this.table);
  }

  #pageOf(number: number): Address {
    return this.#arena.slabs.int(this.table, number >>> PAGE_SHIFT);
  }

  #grow(): void {
    const arena = this.#arena;
    const size = Math.min(roomFor(this.#capacity + 1), PAGE_SIZE);
    const page = arena.allocateDraft(size / 2);
    arena.slabs.fill(page, size / 2, 0);
    if (this.#capacity > 0 && this.#capacity < PAGE_SIZE) {
      const outgrown = this.#pageOf(0);
      arena.slabs.copy(outgrown, page, this.#capacity / 2);
      arena.retire(outgrown);
    }
    const fullPages = this.#capacity >>> PAGE_SHIFT;
    const table = arena.allocateDraft((fullPages >> 1) + 1);
    if (fullPages > 0) arena.slabs.copy(this.table, table, (fullPages + 1) >> 1);
    arena.slabs.setInt(table, fullPages, page);
    arena.retire(this.table);
    this.table = table;
    this.#capacity = fullPages * PAGE_SIZE + size;
  }
}
