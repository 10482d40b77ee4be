/**
 * The fingerprints of a board's recent events, each with the record that holds it. The table only points at candidates;
 * the ledger says whether one is really the same event. A small board has a list for each stream, with the low half of
 * each record's fingerprint. That takes a seventh of the room, and is quick enough to search. When the board grows, the
 * lists move to a ring.
 */
import type { Pool } from "../../memory/pool.ts";
import { type Address, slabOf, wordOf } from "../../memory/slabs.ts";
import { NEVER } from "../../rules/scores/standing.ts";
import {
  type Candidate,
  type DuplicateBudget,
  DuplicateRing,
  type Fingerprinted,
  halfKnown,
  rememberedEvents,
  type Stretch,
} from "./duplicate-ring.ts";

/** The stretch of one stream that the table has taken in. */
export interface Coverage extends Stretch {
  readonly start: number;
  /** The next record that it has yet to see. */
  end: number;
  /** Until there is a ring: an int for each record from `start` on, and the latest time among them. */
  list: Address;
  latest: number;
}

export const MOST_LISTED = 2048;
/** After this many events from the past, the table grows to its full size, whatever the number of players. */
const BACKFILL_EVENTS = 10_000;

export class Duplicates {
  readonly #pool: Pool;
  readonly #budget: DuplicateBudget;
  #coverages: readonly Coverage[] = [];
  #ring: DuplicateRing | undefined;
  /** How many events it may hold. */
  mostEvents: number;
  #backfilled = 0;

  constructor(pool: Pool, budget: DuplicateBudget) {
    this.#pool = pool;
    this.#budget = budget;
    this.mostEvents = rememberedEvents(budget, 0);
  }

  /** Lets the table grow with a season of this many players. It never shrinks. */
  fit(players: number): void {
    this.mostEvents = Math.max(this.mostEvents, rememberedEvents(this.#budget, players));
    if (this.#ring) this.#ring.mostEvents = this.mostEvents;
  }

  /** Counts an event that would have to be looked for in the ledger if the table forgot anything, as an import's are. */
  countBackfilled(): void {
    if (++this.#backfilled === BACKFILL_EVENTS) this.mostEvents = this.#budget.eventsPerBoard;
  }

  coverageOf(stream: number): Coverage | undefined {
    return this.#coverages.findLast((coverage) => coverage.stream === stream);
  }

  /** Starts to follow a stream from a record on. */
  cover(stream: number, from: number, forgottenUpTo: number): Coverage {
    const coverage: Coverage = {
      id: this.#coverages.length,
      stream,
      forgottenUpTo: from === 0 ? NEVER : forgottenUpTo,
      start: from,
      end: from,
      list: 0,
      latest: NEVER,
    };
    this.#coverages = this.#coverages.concat(coverage);
    if (this.#ring) this.#ring.stretches = this.#coverages;
    return coverage;
  }

  /** Fetches the cache lines that looking up these, 128 at most, will need. */
  prefetch(fingerprints: Float64Array, count: number): void {
    this.#ring?.prefetch(fingerprints, count);
  }

  /** The records whose events may have this fingerprint, newest first, or undefined for none. */
  find(fingerprint: number): Candidate[] | undefined {
    if (this.#ring) return this.#ring.find(fingerprint);
    const low = fingerprint | 0;
    let found: Candidate[] | undefined;
    for (const { stream, start, end, list } of this.#coverages) {
      const [ints, first] = [this.#pool.slabs.ints[slabOf(list)], wordOf(list) * 2];
      for (let at = first, stop = first + end - start; at < stop; at++)
        if (ints[at] === low) found = [{ stream, record: start + at - first }, ...(found ?? [])];
    }
    return found;
  }

  /** Takes in the stream's next commit or row. One with no records still takes a number. */
  add(coverage: Coverage, records: readonly Fingerprinted[]): void {
    const count = Math.max(1, records.length);
    if (!this.#ring && this.#listed + count > Math.min(MOST_LISTED, this.#budget.eventsPerBoard)) this.#moveToRing();
    if (this.#ring) this.#ring.addAll(coverage, coverage.end, records);
    else {
      const at = coverage.end - coverage.start;
      this.#makeRoom(coverage, at + count);
      for (let i = 0; i < count; i++) this.#pool.slabs.setInt(coverage.list, at + i, records[i]?.fingerprint ?? 0);
      for (const { kind, time } of records) if (kind === "event" && time > coverage.latest) coverage.latest = time;
    }
    coverage.end += count;
  }

  /** Nothing may use it afterwards. */
  dispose(): void {
    this.#ring?.dispose();
    for (const coverage of this.#coverages) this.#replaceList(coverage, 0);
  }

  get #listed(): number {
    return this.#coverages.reduce((total, { start, end }) => total + end - start, 0);
  }

  #makeRoom(coverage: Coverage, ints: number): void {
    const bytes = this.#bytesOf(coverage.list);
    if (bytes >= ints * 4) return;
    const list = this.#pool.allocate(1 + (ints >> 1) + (ints >> 5));
    if (bytes > 0) this.#pool.slabs.copy(coverage.list, list, bytes / 8);
    this.#replaceList(coverage, list);
  }

  #moveToRing(): void {
    this.#ring = new DuplicateRing(this.#budget, this.#coverages, this.mostEvents);
    for (const coverage of this.#coverages) {
      const { start, end, list, latest } = coverage;
      for (let record = start; record < end; record++)
        this.#ring.add(coverage, record, halfKnown(this.#pool.slabs.int(list, record - start)), latest);
      this.#replaceList(coverage, 0);
    }
  }

  #replaceList(coverage: Coverage, list: Address): void {
    const more = this.#bytesOf(list) - this.#bytesOf(coverage.list);
    this.#budget.usedBytes += more;
    this.#budget.smallBytes += more;
    if (coverage.list !== 0) this.#pool.free(coverage.list);
    coverage.list = list;
  }

  #bytesOf(list: Address): number {
    return list === 0 ? 0 : this.#pool.bytesAt(list);
  }
}
