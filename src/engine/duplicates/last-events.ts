/**
 * A trace of each player's last three events in a season, however old they are. It catches a retry that the duplicate
 * table has forgotten and that was given a new time, which nothing else tells from a new event. Like the table, it only
 * says where to look: the ledger decides.
 *
 *     a player's word   | third last: 21 bits of its fingerprint | second last | last |
 *
 * Words lie in pages, by player number. The first page starts small and grows.
 */
import type { Pool } from "../../memory/pool.ts";
import { type Address, slabOf, wordOf } from "../../memory/slabs.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";

export const TRACED_EVENTS = 3;
const TRACE_BITS = 21;
const TRACE_MASK = (1 << TRACE_BITS) - 1;
const PAGE_SHIFT = 10;
const PAGE_WORDS = 1 << PAGE_SHIFT;
const NO_PAGES: Address[] = [];

/** Zero stands for no event. */
const traceOf = (fingerprint: number): number => fingerprint >>> (32 - TRACE_BITS) || 1;

export class LastEvents {
  readonly #pool: Pool;
  #pages = NO_PAGES;
  /** How many players have a word. */
  #room = 0;

  constructor(pool: Pool) {
    this.#pool = pool;
  }

  get bytes(): number {
    return this.#room * 8;
  }

  /** Notes a player's word for the next fetch. */
  want(player: number): void {
    if (player < this.#room) this.#pool.slabs.want(this.#wordOf(player));
  }

  mayHave(player: number, fingerprint: number): boolean {
    if (player >= this.#room) return false;
    const word = this.#wordOf(player);
    const { slabs } = this.#pool;
    return holds(slabs.int(word, 0), slabs.int(word, 1), traceOf(fingerprint));
  }

  add(records: readonly LedgerRecord[]): void {
    const { slabs } = this.#pool;
    for (const { kind, player, fingerprint } of records) {
      if (kind !== "event") continue;
      while (player >= this.#room) this.#grow();
      const word = this.#wordOf(player);
      const low = slabs.int(word, 0);
      const high = slabs.int(word, 1);
      const trace = traceOf(fingerprint);
      // A checkpoint's copy can be newer than its version, so a replay may bring an event that is here already.
      if (holds(low, high, trace)) continue;
      slabs.setInt(word, 0, (low << TRACE_BITS) | trace);
      slabs.setInt(word, 1, (high << TRACE_BITS) | (low >>> (32 - TRACE_BITS)));
    }
  }

  /** A copy of the words of `count` players, two ints each. `first` is a multiple of 1,024. */
  read(first: number, count: number): Int32Array {
    const ints = new Int32Array(2 * count);
    for (let player = first; player < Math.min(first + count, this.#room); player += PAGE_WORDS)
      ints.set(this.#page(player).subarray(0, 2 * (first + count - player)), 2 * (player - first));
    return ints;
  }

  /** Puts back what `read` gave. */
  write(first: number, ints: Int32Array): void {
    while (this.#room < first + ints.length / 2) this.#grow();
    for (let at = 0; at < ints.length; at += 2 * PAGE_WORDS)
      this.#page(first + at / 2).set(ints.subarray(at, at + 2 * PAGE_WORDS));
  }

  dispose(): void {
    for (const page of this.#pages) this.#pool.free(page);
    this.#pages = NO_PAGES;
    this.#room = 0;
  }

  #wordOf(player: number): Address {
    return this.#pages[player >> PAGE_SHIFT] + (player & (PAGE_WORDS - 1));
  }

  #page(player: number): Int32Array {
    const page = this.#pages[player >> PAGE_SHIFT];
    const start = 2 * wordOf(page);
    return this.#pool.slabs.ints[slabOf(page)].subarray(start, start + 2 * Math.min(this.#room, PAGE_WORDS));
  }

  #grow(): void {
    const pool = this.#pool;
    const words = Math.min(Math.max(4, this.#room * 2), PAGE_WORDS);
    const page = pool.allocate(words);
    pool.slabs.fill(page, words, 0);
    if (this.#room >= PAGE_WORDS) {
      this.#pages.push(page);
      this.#room += words;
      return;
    }
    if (this.#room > 0) pool.slabs.copy(this.#pages[0], page, this.#room);
    this.dispose();
    this.#pages = [page];
    this.#room = words;
  }
}

function holds(low: number, high: number, trace: number): boolean {
  const second = (low >>> TRACE_BITS) | (high << (32 - TRACE_BITS));
  const third = high >>> (2 * TRACE_BITS - 32);
  return (low & TRACE_MASK) === trace || (second & TRACE_MASK) === trace || (third & TRACE_MASK) === trace;
}
