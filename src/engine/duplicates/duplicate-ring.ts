/**
 * Fingerprints in a ring, in order of arrival, and hash chains through it from newer to older. A chain ends where it
 * leaves the ring, so forgetting takes no work. Each of a chain's entries sets one bit of its head's filter, which spares
 * most new events a look at the ring.
 *
 *     a head    | the ordinal of the newest entry: 25 bits | filter: 7 bits |
 */
import { fetched } from "../../memory/slabs.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";

export type Fingerprinted = Pick<LedgerRecord, "kind" | "fingerprint" | "time">;

export interface Candidate {
  readonly stream: number;
  readonly record: number;
}

/** Records of one stream. */
export interface Stretch {
  /** Its place among the table's stretches. */
  readonly id: number;
  readonly stream: number;
  /** No event that has left the table, or never entered it, was completed later than this. */
  forgottenUpTo: number;
}

/** What all the tables of an engine may take together, beyond the small size that each can always have. */
export interface DuplicateBudget {
  readonly eventsPerBoard: number;
  readonly bytes: number;
  usedBytes: number;
  /** The part of that in tables of the small size. Only letting go of their boards bounds it. */
  smallBytes: number;
}

// An entry, in ints. The stretch's id shares an int with the top of the record number.
const LOW = 0;
const BACK = 1;
const HIGH = 2;
const RECORD_LOW = 3;
const RECORD_HIGH = 4;
const SECOND = 5;
const INTS = 6;
/** Buckets and entries are fetched in short loops of their own, where the cache misses overlap. */
const places = new Int32Array(128);
const FILTER_BITS = 7;
const FILTER_MASK = (1 << FILTER_BITS) - 1;
/** Ordinals wrap, long after their entries have left a ring of any size. */
const ORDINAL_MASK = 2 ** (32 - FILTER_BITS) - 1;
const ALWAYS_ALLOWED = 4096;

const highOf = (fingerprint: number): number => (fingerprint / 2 ** 32) | 0;
const filterBits = (high: number): number => (high < 0 ? FILTER_MASK : 1 << (high % FILTER_BITS));

/** Whatever a board's size, its table may hold this many events. Past that, it follows the number of players. */
const LEAST_REMEMBERED = 2 ** 20;
const PLAYERS_PER_EVENT = 4;

/** How many events the table of a partition with this many players may hold. It moves in doublings. */
export function rememberedEvents(budget: DuplicateBudget, players: number): number {
  let events = LEAST_REMEMBERED;
  while (2 * events * PLAYERS_PER_EVENT <= players) events *= 2;
  return Math.min(events, budget.eventsPerBoard);
}

/** Stands for every fingerprint with this low half. */
export const halfKnown = (low: number): number => (low >>> 0) - 2 ** 34;

export class DuplicateRing {
  stretches: readonly Stretch[];
  /** It grows no further than this. Raising it later is fine. */
  mostEvents: number;
  readonly #budget: DuplicateBudget;
  #entries = new Int32Array(0);
  #heads = new Int32Array(1);
  #capacity = 0;
  #size = 0;
  /** The next entry's place in the ring, and its ordinal. */
  #next = 0;
  #ordinal = 1;

  constructor(budget: DuplicateBudget, stretches: readonly Stretch[], mostEvents: number) {
    this.mostEvents = mostEvents;
    this.stretches = stretches;
    this.#budget = budget;
  }

  /** Fetches the cache lines that looking up these, 128 at most, will need. */
  prefetch(fingerprints: Float64Array, count: number): void {
    const heads = this.#heads;
    const entries = this.#entries;
    for (let i = 0; i < count; i++) places[i] = fingerprints[i] & (heads.length - 1);
    for (let i = 0; i < count; i++) places[i] = heads[places[i]];
    let live = 0;
    for (let i = 0; i < count; i++) {
      if ((places[i] & filterBits(highOf(fingerprints[i]))) === 0) continue;
      const age = this.#ageOf(places[i] >>> FILTER_BITS);
      if (age > 0 && age <= this.#size) places[live++] = this.#intsAt(age);
    }
    let sum = 0;
    for (let i = 0; i < live; i++) sum ^= entries[places[i]];
    fetched[0] = sum;
  }

  /** The records whose events may have this fingerprint, or undefined for none. */
  find(fingerprint: number): Candidate[] | undefined {
    const entries = this.#entries;
    const low = fingerprint | 0;
    const high = highOf(fingerprint);
    const head = this.#heads[low & (this.#heads.length - 1)];
    if ((head & filterBits(high)) === 0) return undefined;
    let found: Candidate[] | undefined;
    for (let ordinal = head >>> FILTER_BITS, newer = 0; ; ) {
      const age = this.#ageOf(ordinal);
      if (age <= newer || age > this.#size) return found;
      const at = this.#intsAt(age);
      newer = age;
      ordinal = entries[at + BACK];
      if (entries[at + LOW] !== low || (entries[at + HIGH] !== high && entries[at + HIGH] >= 0)) continue;
      found ??= [];
      const record = (entries[at + RECORD_HIGH] & 0xfff) * 2 ** 32 + (entries[at + RECORD_LOW] >>> 0);
      found.push({ stream: this.stretches[entries[at + RECORD_HIGH] >>> 12].stream, record });
    }
  }

  add(stretch: Stretch, record: number, fingerprint: number, time: number): void {
    if (this.#size === this.#capacity && this.#next === 0) this.#grow();
    const entries = this.#entries;
    const at = this.#next * INTS;
    if (this.#size < this.#capacity) this.#size++;
    else {
      const evicted = this.stretches[entries[at + RECORD_HIGH] >>> 12];
      const second = entries[at + SECOND] >>> 0;
      evicted.forgottenUpTo = Math.max(evicted.forgottenUpTo, second * 1000 + 999);
    }
    entries[at + LOW] = fingerprint | 0;
    entries[at + HIGH] = highOf(fingerprint);
    entries[at + RECORD_LOW] = record | 0;
    entries[at + RECORD_HIGH] = (stretch.id << 12) | Math.floor(record / 2 ** 32);
    entries[at + SECOND] = Math.max(0, Math.floor(time / 1000));
    this.#link(this.#next, this.#ordinal);
    this.#ordinal = (this.#ordinal + 1) & ORDINAL_MASK;
    this.#next = this.#next + 1 === this.#capacity ? 0 : this.#next + 1;
  }

  /** Adds the events among a commit's records. */
  addAll(stretch: Stretch, first: number, records: readonly Fingerprinted[]): void {
    for (let start = 0; start < records.length; start += places.length) {
      const count = Math.min(places.length, records.length - start);
      const heads = this.#heads;
      for (let i = 0; i < count; i++) places[i] = records[start + i].fingerprint & (heads.length - 1);
      for (let i = 0; i < count; i++) places[i] = heads[places[i]];
      for (let i = start; i < start + count; i++) {
        if (records[i].kind === "event") this.add(stretch, first + i, records[i].fingerprint, records[i].time);
      }
    }
  }

  dispose(): void {
    this.#count(-1);
  }

  #count(sign: 1 | -1): void {
    const bytes = sign * this.#entries.buffer.byteLength;
    this.#budget.usedBytes += bytes;
    if (this.#capacity <= ALWAYS_ALLOWED) this.#budget.smallBytes += bytes;
  }

  /** The newest entry has age 1. */
  #ageOf(ordinal: number): number {
    return (this.#ordinal - ordinal) & ORDINAL_MASK;
  }

  #intsAt(age: number): number {
    return (age > this.#next ? this.#next - age + this.#capacity : this.#next - age) * INTS;
  }

  #link(index: number, ordinal: number): void {
    const bucket = this.#entries[index * INTS + LOW] & (this.#heads.length - 1);
    const head = this.#heads[bucket];
    const older = this.#ageOf(head >>> FILTER_BITS) <= this.#size ? head & FILTER_MASK : 0;
    this.#entries[index * INTS + BACK] = head >>> FILTER_BITS;
    this.#heads[bucket] = (ordinal << FILTER_BITS) | older | filterBits(this.#entries[index * INTS + HIGH]);
  }

  /** Called when the ring is full and in order. Big steps cost little, since untouched pages take no memory. */
  #grow(): void {
    const budget = this.#budget;
    const capacity = Math.min(Math.max(ALWAYS_ALLOWED, this.#capacity * 4), this.mostEvents);
    const buckets = 1 << (32 - Math.clz32(capacity - 1));
    const bytes = (capacity * INTS + buckets) * 4;
    if (capacity <= this.#capacity || (capacity > ALWAYS_ALLOWED && budget.usedBytes + bytes > budget.bytes)) return;
    this.#count(-1);
    const memory = new Int32Array(bytes / 4);
    memory.set(this.#entries);
    this.#entries = memory.subarray(0, capacity * INTS);
    this.#heads = memory.subarray(capacity * INTS);
    this.#capacity = capacity;
    this.#count(1);
    this.#next = this.#size;
    this.#ordinal = this.#size + 1;
    for (let index = 0; index < this.#size; index++) this.#link(index, index + 1);
  }
}
