/**
 * Player id → handle, by extendible hashing: a hash's top bits pick a page, and its low bits a slot. A slot holds a
 * handle and a check, which is another byte of the hash and spares most looks at other players. Slots come in fours:
 *
 *     | four checks | handle | handle | handle | handle |
 *
 * A full page splits alone, so growing never stalls a season. Slots are only ever filled, so readers share the
 * writer's pages; a player who is newer than a reader's version has no standing in it.
 */
import type { Arena } from "../../memory/arena.ts";
import { type Address, type Slabs, slabOf, wordOf } from "../../memory/slabs.ts";
import type { IndexLimits } from "../set/range.ts";
import { IdBatch, type Seed } from "./id-batch.ts";
import type { Handle, PlayerLayout } from "./player-layout.ts";

const FIRST_SLOTS = 8;
const MAX_LOAD = 0.8;
const GROUP_INTS = 5;
/** A page's players are hashed again this many at a time when it splits. */
const MOVED_AT_ONCE = 128;
const PAGES_PER_STEP = 256;
const movedId = new IdBatch();

// The table is a block of ints: how many top bits pick the page, the slots in a page less one, then the pages.
const DEPTH = 0;
const MASK = 1;
const PAGES = 2;

const pageIndex = (hash: number, depth: number): number => (hash >>> 1) >>> (31 - depth);
export const checkByteOf = (ids: IdBatch, index: number): number => ids.hashes[index * 2 + 1] & 0xff;
// Offsets in a page, in ints; and where a slot's check is in its int.
const checksAt = (slot: number): number => (slot >> 2) * GROUP_INTS;
const handleAt = (slot: number): number => slot + (slot >> 2) + 1;
const checkShift = (slot: number): number => (slot & 3) << 3;

/**
 * The handles of the batch's ids, 0 for the unknown. It goes stage by stage over all of them, so that the cache misses
 * of a stage overlap.
 */
export function findHandles(
  layout: PlayerLayout,
  tables: Address | readonly Address[],
  ids: IdBatch,
  count: number,
): Handle[] {
  const { slabs } = layout;
  const handles: Handle[] = [];
  for (let i = 0; i < count; i++) {
    const table = tableOf(tables, i);
    handles.push(pageOf(slabs, table, ids.hashes[i * 2]));
    wantSlot(slabs, handles[i], ids.hashes[i * 2] & slabs.int(table, MASK));
  }
  slabs.fetch();
  for (let i = 0; i < count; i++)
    handles[i] = probe(layout, handles[i], slabs.int(tableOf(tables, i), MASK), ids, i, false);
  layout.fetch(handles);
  for (let i = 0; i < count; i++) {
    if (handles[i] === 0 || isPlayer(layout, handles[i], ids, i)) continue;
    const table = tableOf(tables, i);
    handles[i] = probe(layout, pageOf(slabs, table, ids.hashes[i * 2]), slabs.int(table, MASK), ids, i, true);
  }
  return handles;
}

/** A batch is looked for in one table, or each id in that of its partition. */
function tableOf(tables: Address | readonly Address[], index: number): Address {
  return typeof tables === "number" ? tables : tables[index];
}

function pageOf(slabs: Slabs, table: Address, hash: number): Address {
  return slabs.int(table, PAGES + pageIndex(hash, slabs.int(table, DEPTH)));
}

/** Every player with this hash, and a few others. */
export function candidatesIn(slabs: Slabs, table: Address, hash: number): Handle[] {
  const page = pageOf(slabs, table, hash);
  const players: Handle[] = [];
  for (let slot = hash; ; slot++) {
    const player = slabs.int(page, handleAt(slot & slabs.int(table, MASK)));
    if (player === 0) return players;
    players.push(player);
  }
}

/** A group of slots may lie across two cache lines. */
function wantSlot(slabs: Slabs, page: Address, slot: number): void {
  slabs.want(page + (checksAt(slot) >> 1));
  slabs.want(page + (handleAt(slot | 3) >> 1));
}

/** The first player with an id's check byte; or, if `exact`, with the id itself. */
function probe(layout: PlayerLayout, page: Address, mask: number, ids: IdBatch, index: number, exact: boolean): Handle {
  const { slabs } = layout;
  const ints = slabs.ints[slabOf(page)];
  const first = wordOf(page) * 2;
  const check = checkByteOf(ids, index);
  for (let slot = ids.hashes[index * 2] & mask; ; slot = (slot + 1) & mask) {
    const handle = ints[first + handleAt(slot)];
    if (handle === 0) return 0;
    if (((ints[first + checksAt(slot)] >>> checkShift(slot)) & 0xff) !== check) continue;
    slabs.reach(handle);
    if (!exact || isPlayer(layout, handle, ids, index)) return handle;
  }
}

function isPlayer(layout: PlayerLayout, handle: Handle, ids: IdBatch, index: number): boolean {
  return layout.hasId(handle, ids, index) && !layout.isErased(handle);
}

interface DirectoryShape {
  readonly layout: PlayerLayout;
  readonly seed: Seed;
  readonly limits: IndexLimits;
}

interface DirectoryPage {
  readonly address: Address;
  readonly depth: number;
  count: number;
}

export class Directory {
  readonly #arena: Arena;
  readonly #shape: DirectoryShape;
  #pages: DirectoryPage[];
  #depth = 0;
  #slots: number;
  #table: Address;

  /** Continues from a table of one page, with at most `count` players; or from nothing, if that is 0. */
  constructor(arena: Arena, shape: DirectoryShape, table: Address, count: number) {
    const { slabs } = arena;
    this.#arena = arena;
    this.#shape = shape;
    this.#table = table;
    this.#slots = table === 0 ? FIRST_SLOTS : slabs.int(table, MASK) + 1;
    this.#pages = [table === 0 ? this.#newPage(0) : { address: slabs.int(table, PAGES), depth: 0, count }];
  }

  get isOnePage(): boolean {
    return this.#depth === 0;
  }

  /** The table that `findHandles` reads. It lasts until the next insert, or as long as the version that it is published in. */
  table(): Address {
    if (this.#table !== 0) return this.#table;
    const { slabs } = this.#arena;
    this.#table = this.#arena.allocateDraft(1 + Math.ceil(this.#pages.length / 2));
    slabs.setInt(this.#table, DEPTH, this.#depth);
    slabs.setInt(this.#table, MASK, this.#slots - 1);
    for (let i = 0; i < this.#pages.length; i++) slabs.setInt(this.#table, PAGES + i, this.#pages[i].address);
    return this.#table;
  }

  /** Gives an empty directory the size that `count` players would grow it to, pausing now and then. */
  *reserve(count: number): Generator<void> {
    this.dispose();
    while (count > (this.#slots << this.#depth) * MAX_LOAD) {
      if (this.#slots < this.#shape.limits.directorySlots) this.#slots *= 2;
      else this.#depth++;
    }
    this.#table = 0;
    this.#pages = [];
    while (this.#pages.length < 1 << this.#depth) {
      if (this.#pages.push(this.#newPage(this.#depth)) % PAGES_PER_STEP === 0) yield;
    }
  }

  /** Notes where an insert of this hash will start, for the next fetch. */
  want(hash: number): void {
    wantSlot(this.#arena.slabs, this.#pageOf(hash).address, hash & (this.#slots - 1));
  }

  /** Makes a player findable. Their block must be whole, and fenced: readers can reach it from now on. */
  insert(hash: number, check: number, player: Handle): void {
    while (this.#pageOf(hash).count >= this.#slots * MAX_LOAD) this.#grow(hash);
    this.#put(hash, check, player);
  }

  dispose(): void {
    for (const page of new Set(this.#pages)) this.#arena.retire(page.address);
    this.#arena.retire(this.#table);
  }

  #pageOf(hash: number): DirectoryPage {
    return this.#pages[pageIndex(hash, this.#depth)];
  }

  #put(hash: number, check: number, player: Handle): void {
    const page = this.#pageOf(hash);
    const ints = this.#arena.slabs.ints[slabOf(page.address)];
    const first = wordOf(page.address) * 2;
    const mask = this.#slots - 1;
    let slot = hash & mask;
    while (ints[first + handleAt(slot)] !== 0) slot = (slot + 1) & mask;
    ints[first + checksAt(slot)] |= check << checkShift(slot);
    ints[first + handleAt(slot)] = player;
    page.count++;
  }

  /** The only page doubles until it is full-sized. After that, pages split. */
  #grow(hash: number): void {
    const full = this.#pageOf(hash);
    const slots = this.#slots;
    if (slots < this.#shape.limits.directorySlots) {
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
    for (let from = 0; from < slots; from += MOVED_AT_ONCE)
      this.#move(full.address, from, Math.min(slots, from + MOVED_AT_ONCE));
    this.#arena.retire(full.address);
    this.#arena.retire(this.#table);
    this.#table = 0;
  }

  /** Puts the players of some slots of an outgrown page where they now belong. */
  #move(page: Address, from: number, to: number): void {
    const players: Handle[] = [];
    for (let slot = from; slot < to; slot++) {
      const player = this.#arena.slabs.int(page, handleAt(slot));
      if (player !== 0) players.push(player);
    }
    const { layout, seed } = this.#shape;
    layout.fetch(players);
    for (const player of players) {
      layout.copyId(player, movedId, 0);
      movedId.hash(0, seed[0], seed[1]);
      this.#put(movedId.hashes[0], checkByteOf(movedId, 0), player);
    }
  }

  #newPage(depth: number): DirectoryPage {
    const words = checksAt(this.#slots) / 2;
    const address = this.#arena.allocateDraft(words);
    this.#arena.slabs.fill(address, words, 0);
    return { address, depth, count: 0 };
  }
}
