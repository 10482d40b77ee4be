/**
 * Player id → handle, by extendible hashing: a hash's top bits pick a page, and its low bits a slot of (hash, handle).
 * A full page splits alone, so growing never stalls a season. Slots are only ever filled, so readers share the
 * writer's pages; a player who is newer than a reader's version has no standing in it.
 */
import type { Arena } from "../memory/arena.ts";
import { type Address, type Slabs, slabOf, wordOf } from "../memory/slabs.ts";
import type { IdBatch } from "./id-batch.ts";
import type { Handle, PlayerLayout } from "./player-layout.ts";

const FIRST_SLOTS = 8;
const MAX_LOAD = 0.8;

// The table is a block of ints: how many top bits pick the page, the slots in a page less one, then the pages.
const DEPTH = 0;
const MASK = 1;
const PAGES = 2;

function pageIndex(hash: number, depth: number): number {
  return (hash >>> 1) >>> (31 - depth);
}

/**
 * The handles of the batch's ids, 0 for the unknown. It goes stage by stage over all of them, so that the cache misses
 * of a stage overlap.
 */
export function findHandles(layout: PlayerLayout, table: Address, ids: IdBatch, count: number): Handle[] {
  const { slabs } = layout;
  const handles: Handle[] = [];
  for (let i = 0; i < count; i++) slabs.want(slotOf(slabs, table, ids.hashes[i * 2]));
  slabs.fetch();
  for (let i = 0; i < count; i++) handles.push(probe(layout, table, ids, i, false));
  layout.fetch(handles);
  for (let i = 0; i < count; i++) {
    if (handles[i] !== 0 && !isPlayer(layout, handles[i], ids, i)) handles[i] = probe(layout, table, ids, i, true);
  }
  return handles;
}

/** Where the search for a hash starts. */
function slotOf(slabs: Slabs, table: Address, hash: number): Address {
  return slabs.int(table, PAGES + pageIndex(hash, slabs.int(table, DEPTH))) + (hash & slabs.int(table, MASK));
}

/** The first player with an id's hash; or, if `exact`, with the id itself. */
function probe(layout: PlayerLayout, table: Address, ids: IdBatch, index: number, exact: boolean): Handle {
  const { slabs } = layout;
  const hash = ids.hashes[index * 2];
  const mask = slabs.int(table, MASK);
  const page = slabs.int(table, PAGES + pageIndex(hash, slabs.int(table, DEPTH)));
  const ints = slabs.ints[slabOf(page)];
  const first = wordOf(page) * 2;
  for (let slot = hash & mask; ; slot = (slot + 1) & mask) {
    const handle = ints[first + slot * 2 + 1];
    if (handle === 0) return 0;
    if (ints[first + slot * 2] !== hash) continue;
    slabs.reach(handle);
    if (!exact || isPlayer(layout, handle, ids, index)) return handle;
  }
}

function isPlayer(layout: PlayerLayout, handle: Handle, ids: IdBatch, index: number): boolean {
  return layout.hasId(handle, ids, index) && !layout.isErased(handle);
}

interface Page {
  readonly address: Address;
  readonly depth: number;
  count: number;
}

export class Directory {
  readonly #arena: Arena;
  readonly #maxSlots: number;
  #pages: Page[];
  #depth = 0;
  #slots = FIRST_SLOTS;
  #table: Address = 0;

  constructor(arena: Arena, maxSlots: number) {
    this.#arena = arena;
    this.#maxSlots = maxSlots;
    this.#pages = [this.#newPage(0)];
  }

  /** What `findHandles` reads. It lasts until the next insert, or as long as the version that it is published in. */
  table(): Address {
    if (this.#table !== 0) return this.#table;
    const { slabs } = this.#arena;
    this.#table = this.#arena.allocateDraft(1 + Math.ceil(this.#pages.length / 2));
    slabs.setInt(this.#table, DEPTH, this.#depth);
    slabs.setInt(this.#table, MASK, this.#slots - 1);
    for (let i = 0; i < this.#pages.length; i++) slabs.setInt(this.#table, PAGES + i, this.#pages[i].address);
    return this.#table;
  }

  candidates(hash: number): Handle[] {
    const { address } = this.#pages[pageIndex(hash, this.#depth)];
    const { slabs } = this.#arena;
    const slots = Array.from({ length: this.#slots }, (_, slot) => slot * 2);
    return slots.filter((at) => slabs.int(address, at) === hash).flatMap((at) => slabs.int(address, at + 1) || []);
  }

  /** Where an insert of this hash will start. */
  slotOf(hash: number): Address {
    return this.#pages[pageIndex(hash, this.#depth)].address + (hash & (this.#slots - 1));
  }

  /** The player's block must be whole, and fenced: readers can reach it from now on. */
  insert(hash: number, player: Handle): void {
    while (this.#pages[pageIndex(hash, this.#depth)].count >= this.#slots * MAX_LOAD) this.#grow(hash);
    this.#put(hash, player);
  }

  dispose(): void {
    for (const page of new Set(this.#pages)) this.#arena.retire(page.address);
    this.#arena.retire(this.#table);
  }

  #put(hash: number, player: Handle): void {
    const page = this.#pages[pageIndex(hash, this.#depth)];
    const ints = this.#arena.slabs.ints[slabOf(page.address)];
    const first = wordOf(page.address) * 2;
    const mask = this.#slots - 1;
    let slot = hash & mask;
    while (ints[first + slot * 2 + 1] !== 0) slot = (slot + 1) & mask;
    ints[first + slot * 2] = hash;
    ints[first + slot * 2 + 1] = player;
    page.count++;
  }

  /** The only page doubles until it is full-sized. After that, pages split. */
  #grow(hash: number): void {
    const full = this.#pages[pageIndex(hash, this.#depth)];
    const slots = this.#slots;
    if (slots < this.#maxSlots) {
      this.#slots *= 2;
      this.#pages = [this.#newPage(0)];
    } else {
      if (full.depth === this.#depth) {
        this.#pages = this.#pages.flatMap((page) => [page, page]);
        this.#depth++;
      }
      const half = 1 << (this.#depth - full.depth - 1);
      const start = pageIndex(hash, full.depth) * half * 2;
      this.#pages.fill(this.#newPage(full.depth + 1), start, start + half);
      this.#pages.fill(this.#newPage(full.depth + 1), start + half, start + half * 2);
    }
    const { slabs } = this.#arena;
    for (let slot = 0; slot < slots; slot++) {
      const player = slabs.int(full.address, slot * 2 + 1);
      if (player !== 0) this.#put(slabs.int(full.address, slot * 2), player);
    }
    this.#arena.retire(full.address);
    this.#arena.retire(this.#table);
    this.#table = 0;
  }

  #newPage(depth: number): Page {
    const address = this.#arena.allocateDraft(this.#slots);
    this.#arena.slabs.fill(address, this.#slots, 0);
    return { address, depth, count: 0 };
  }
}
