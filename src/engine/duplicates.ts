/**
 * The fingerprints of a board's recent events, each with the record that holds it. The table only points at candidates;
 * the ledger says whether one is really the same event. A small board's are plain lists, which take a quarter of the
 * room and are quick enough to search. When it grows, they move to a ring.
 */
import { NEVER } from "../rules/standing.ts";
import {
  type Candidate,
  type DuplicateBudget,
  DuplicateRing,
  type Fingerprinted,
  type Stretch,
} from "./duplicate-ring.ts";

/** The stretch of one stream that the table has taken in. */
export interface Coverage extends Stretch {
  readonly start: number;
  /** The next record that it has yet to see. */
  end: number;
  /** Until there is a ring: a fingerprint for each record from `start` on, and the latest time among them. */
  listed: number[] | undefined;
  latest: number;
}

const MOST_LISTED = 1024;
const NO_EVENT = Number.NEGATIVE_INFINITY;

export class Duplicates {
  readonly #budget: DuplicateBudget;
  #coverages: readonly Coverage[] = [];
  #ring: DuplicateRing | undefined;
  #listed = 0;

  constructor(budget: DuplicateBudget) {
    this.#budget = budget;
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
      listed: undefined,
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

  /** The records whose events have this fingerprint, newest first, or undefined for none. */
  find(fingerprint: number): Candidate[] | undefined {
    if (this.#ring) return this.#ring.find(fingerprint);
    let found: Candidate[] | undefined;
    for (const { stream, start, listed } of this.#coverages) {
      if (!listed) continue;
      for (let at = listed.indexOf(fingerprint); at >= 0; at = listed.indexOf(fingerprint, at + 1))
        found = [{ stream, record: start + at }, ...(found ?? [])];
    }
    return found;
  }

  /** A stream's events come in the order of their records. */
  add(coverage: Coverage, record: number, fingerprint: number, time: number): void {
    const listed = this.#listUpTo(coverage, record + 1);
    if (listed) listed[record - coverage.start] = fingerprint;
    else this.#ring?.add(coverage, record, fingerprint, time);
    if (time > coverage.latest) coverage.latest = time;
  }

  /** Adds the events among a commit's records. */
  addAll(coverage: Coverage, first: number, records: readonly Fingerprinted[]): void {
    if (this.#listUpTo(coverage, first + records.length)) {
      for (let i = 0; i < records.length; i++)
        if (records[i].kind === "event") this.add(coverage, first + i, records[i].fingerprint, records[i].time);
    } else this.#ring?.addAll(coverage, first, records);
  }

  dispose(): void {
    this.#ring?.dispose();
    this.#countListed(-this.#listed);
  }

  /** The stream's list, made long enough. Undefined once the lists have moved to the ring. */
  #listUpTo(coverage: Coverage, end: number): number[] | undefined {
    if (this.#ring) return undefined;
    const missing = Math.max(0, end - coverage.start - (coverage.listed?.length ?? 0));
    if (this.#listed + missing > Math.min(MOST_LISTED, this.#budget.eventsABoard)) return void this.#moveToRing();
    this.#countListed(missing);
    if (!coverage.listed) coverage.listed = Array<number>(missing).fill(NO_EVENT);
    else for (let i = 0; i < missing; i++) coverage.listed.push(NO_EVENT);
    return coverage.listed;
  }

  #moveToRing(): void {
    this.#ring = new DuplicateRing(this.#budget, this.#coverages);
    for (const coverage of this.#coverages) {
      for (const [at, fingerprint] of coverage.listed?.entries() ?? []) {
        if (fingerprint !== NO_EVENT) this.#ring.add(coverage, coverage.start + at, fingerprint, coverage.latest);
      }
      coverage.listed = undefined;
    }
    this.#countListed(-this.#listed);
  }

  #countListed(more: number): void {
    this.#listed += more;
    this.#budget.usedBytes += more * Float64Array.BYTES_PER_ELEMENT;
  }
}
