import { type KeyBatch, WIDEST_KEY } from "./key-batch.ts";
import type { Lengths } from "./range.ts";

const CAPACITY = 2 ** 14;
/** Pages beyond this many share a bin. */
const BINS = 1024;

/**
 * Changes to large ordered sets, put off so that they can be made page by page. In the order that they come, each finds
 * its page's boundaries gone from the cache. Changes to one key share a page, and keep their order.
 */
export class DeferredChanges<Owner> {
  readonly owners: Owner[] = [];
  readonly changes: Int32Array = new Int32Array(CAPACITY);
  readonly pages: Int32Array = new Int32Array(CAPACITY);
  size = 0;
  readonly #floats = new Float64Array(CAPACITY * WIDEST_KEY);
  readonly #ints = new Int32Array(this.#floats.buffer);
  readonly #order = new Int32Array(CAPACITY);
  readonly #starts = new Int32Array(BINS + 1);

  get room(): number {
    return CAPACITY - this.size;
  }

  add(keys: KeyBatch, key: number, owner: Owner, change: Lengths, page: number): void {
    const index = this.size++;
    keys.storeIn(key, this.#floats, index * keys.format.stride);
    this.owners[index] = owner;
    this.changes[index] = change;
    this.pages[index] = page;
  }

  addKeyTo(keys: KeyBatch, index: number): void {
    keys.addStored(this.#floats, this.#ints, index * keys.format.stride);
  }

  /** Empties it, and gives the indexes of its changes by page. They hold until the next `add`. */
  drain(): Int32Array {
    const { size, pages } = this;
    const starts = this.#starts.fill(0);
    for (let i = 0; i < size; i++) starts[(pages[i] % BINS) + 1]++;
    for (let bin = 0; bin < BINS; bin++) starts[bin + 1] += starts[bin];
    for (let i = 0; i < size; i++) this.#order[starts[pages[i] % BINS]++] = i;
    this.size = 0;
    return this.#order.subarray(0, size);
  }
}
