const MAX_BINS = 256;
const BIN_ENTRIES = 2048;
/** The ints of an entry. */
export const ENTRY_INTS = 3;

/**
 * Gathers writes that would land all over a big table, by the part of the table that they are for. Such a write spends
 * most of its time finding its page of memory. Made a bin at a time, writes share a few hundred pages.
 */
export class Bins {
  readonly #entries: Int32Array;
  readonly #filled: Int32Array;
  readonly #binInts: number;
  readonly #shift: number;
  readonly #write: (entries: Int32Array) => void;

  /** For about `count` entries, whose places are spread evenly below `places`. */
  constructor(count: number, places: number, write: (entries: Int32Array) => void) {
    const bins = Math.min(MAX_BINS, Math.ceil((count + 1) / BIN_ENTRIES));
    this.#shift = 0;
    while (places / 2 ** this.#shift > bins) this.#shift++;
    this.#binInts = Math.min(BIN_ENTRIES, count + 1) * ENTRY_INTS;
    this.#entries = new Int32Array(bins * this.#binInts);
    this.#filled = new Int32Array(bins);
    this.#write = write;
  }

  add(place: number, first: number, second: number, third: number): void {
    const bin = place >> this.#shift;
    const filled = this.#filled[bin];
    const at = bin * this.#binInts + filled;
    const entries = this.#entries;
    entries[at] = first;
    entries[at + 1] = second;
    entries[at + 2] = third;
    this.#filled[bin] = filled + ENTRY_INTS;
    if (filled + ENTRY_INTS === this.#binInts) this.#empty(bin);
  }

  flush(): void {
    for (let bin = 0; bin < this.#filled.length; bin++) this.#empty(bin);
  }

  #empty(bin: number): void {
    this.#write(this.#entries.subarray(bin * this.#binInts, bin * this.#binInts + this.#filled[bin]));
    this.#filled[bin] = 0;
  }
}
