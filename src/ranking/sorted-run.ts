import type { Arena } from "../memory/arena.ts";
import { type Address, slabOf } from "../memory/slabs.ts";
import type { KeyBatch, KeyFormat } from "./key-batch.ts";
import { capacityOf, type IndexLimits, lengthsOfBase, type Range } from "./range.ts";

/** Writes keys that arrive in order straight into the bases of new ranges, with no search and no fold. */
export class SortedRun {
  readonly #arena: Arena;
  readonly #stride: number;
  readonly #limits: IndexLimits;
  /** Short enough that no range splits at its first fold. */
  readonly #baseKeys: number;
  readonly #blocks: Address[] = [];
  #last: Address = 0;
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
    if (this.#room > 0) this.#last = last + this.#stride;
    else {
      this.#last = this.#allocate(this.#baseKeys);
      this.#blocks.push(this.#last);
      this.#room = this.#baseKeys;
    }
    this.#room--;
    keys.store(0, this.#last);
    return true;
  }

  /** Ends the run. Its blocks are the caller's from now on. */
  finish(): Range[] {
    return this.#blocks.map((filled, i) => {
      const base = i === this.#blocks.length - 1 ? this.#baseKeys - this.#room : this.#baseKeys;
      const block = base === this.#baseKeys ? filled : this.#trim(filled, base);
      return { block, lengths: lengthsOfBase(base), bound: block };
    });
  }

  #trim(block: Address, base: number): Address {
    const trimmed = this.#allocate(base);
    this.#arena.slabs.copy(block, trimmed, base * this.#stride);
    this.#arena.retire(block);
    return trimmed;
  }

  #allocate(base: number): Address {
    return this.#arena.allocate(capacityOf(base, this.#limits) * this.#stride);
  }
}
