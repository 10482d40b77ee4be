import type { Arena } from "../../memory/arena.ts";
import { type Address, slabOf } from "../../memory/slabs.ts";
import type { KeyBatch, KeyFormat } from "./key-batch.ts";
import { capacityOf, type IndexLimits, lengthsOfBase, type Range } from "./range.ts";

/** A run's first block starts with room for this many, and grows: there can be millions of runs, nearly all short. */
const FIRST_KEYS = 2;

/** Writes keys that arrive in order straight into the bases of new ranges, with no search and no fold. */
export class SortedRun {
  readonly #arena: Arena;
  readonly #stride: number;
  readonly #limits: IndexLimits;
  /** Short enough that no range splits at its first fold. */
  readonly #baseKeys: number;
  readonly #blocks: Address[] = [];
  #last: Address = 0;
  /** How many keys the last block has, and how many it can take. */
  #count = 0;
  #room = 0;

  constructor(arena: Arena, format: KeyFormat, limits: IndexLimits) {
    this.#arena = arena;
    this.#stride = format.stride;
    this.#limits = limits;
    this.#baseKeys = Math.max(limits.baseKeys - limits.logKeys, limits.baseKeys >> 1);
  }

  /** Adds a batch's first key, if it comes after all so far. */
  append(keys: KeyBatch): boolean {
    const last = this.#last;
    if (last !== 0 && !keys.follows(0, this.#arena.slabs.floats[slabOf(last)], last)) return false;
    if (this.#count === this.#room) this.#extend();
    this.#last = this.#blocks[this.#blocks.length - 1] + this.#count++ * this.#stride;
    keys.store(0, this.#last);
    return true;
  }

  /** Ends the run. Its blocks are the caller's from now on. */
  finish(): Range[] {
    if (this.#count < this.#room) this.#resizeLast(this.#count);
    return this.#blocks.map((block, i) => {
      const base = i === this.#blocks.length - 1 ? this.#count : this.#baseKeys;
      return { block, lengths: lengthsOfBase(base), bound: block };
    });
  }

  #extend(): void {
    if (this.#room > 0 && this.#room < this.#baseKeys) this.#resizeLast(Math.min(this.#room * 2, this.#baseKeys));
    else {
      this.#room = this.#room === 0 ? Math.min(FIRST_KEYS, this.#baseKeys) : this.#baseKeys;
      this.#count = 0;
      this.#blocks.push(this.#allocate(this.#room));
    }
  }

  #resizeLast(room: number): void {
    const outgrown = this.#blocks.pop() as Address;
    const block = this.#allocate(room);
    this.#arena.slabs.copy(outgrown, block, this.#count * this.#stride);
    this.#arena.retire(outgrown);
    this.#blocks.push(block);
    this.#room = room;
  }

  #allocate(base: number): Address {
    return this.#arena.allocateDraft(capacityOf(base, this.#limits) * this.#stride);
  }
}
