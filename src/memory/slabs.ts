/**
 * Shared memory as one thread sees it. An address counts 8-byte words and fits an int32:
 *
 *     | slab: 9 bits | word in the slab: 23 bits |        0 is no address
 *
 * Slabs are fixed in size, since growable buffers are slow to read. Pages that nobody has touched cost nothing.
 * A slab's buffer ends with one more word, which holds its number, since a fresh buffer may replace one that is empty.
 */
export type Address = number;

const SLAB_SHIFT = 23;
const WORD_MASK = (1 << SLAB_SHIFT) - 1;
export const SLAB_WORDS: number = 1 << SLAB_SHIFT;
export const MAX_SLABS = 512;
export const WORD_BYTES = 8;
const CACHE_LINE_WORDS = 8;

export function slabOf(address: Address): number {
  return address >>> SLAB_SHIFT;
}

/** The index of an address in its slab's `floats`. Twice that indexes `ints`, and eight times that `bytes`. */
export function wordOf(address: Address): number {
  return address & WORD_MASK;
}

export function addressOf(slab: number, word: number): Address {
  return (slab << SLAB_SHIFT) | word;
}

export function newSlab(slab: number): SharedArrayBuffer {
  const buffer = new SharedArrayBuffer((SLAB_WORDS + 1) * WORD_BYTES);
  new Int32Array(buffer)[SLAB_WORDS * 2] = slab;
  return buffer;
}

export function wordsFor(bytes: number): number {
  return (bytes + WORD_BYTES - 1) >>> 3;
}

/** Loads that exist only to fetch a cache line add up here, so that the compiler cannot drop them. */
export const fetched: Int32Array = new Int32Array(1);
const wanted = new Int32Array(512);

/** Its accessors spell out `slabOf` and `wordOf`: V8 checks an exported binding at each use, and these are used most. */
export class Slabs {
  readonly buffers: SharedArrayBuffer[] = [];
  readonly floats: Float64Array[] = [];
  readonly ints: Int32Array[] = [];
  readonly bytes: Buffer[] = [];
  readonly #fence = new Int32Array(new SharedArrayBuffer(4));
  #wantedCount = 0;
  readonly #nextSlab: (() => SharedArrayBuffer | undefined) | undefined;

  /** A reading thread is told of new slabs through `nextSlab`, before anything points into them. */
  constructor(nextSlab?: () => SharedArrayBuffer | undefined) {
    this.#nextSlab = nextSlab;
  }

  /** Takes up the slabs that the writer has added. */
  catchUp(): void {
    for (let buffer = this.#nextSlab?.(); buffer; buffer = this.#nextSlab?.()) this.add(buffer);
  }

  /** Makes sure that this thread has an address's slab, which the writer may have added since it last caught up. */
  reach(address: Address): Address {
    if (slabOf(address) >= this.ints.length) this.catchUp();
    return address;
  }

  add(buffer: SharedArrayBuffer): void {
    const ints = new Int32Array(buffer);
    const slab = ints[SLAB_WORDS * 2];
    this.buffers[slab] = buffer;
    this.floats[slab] = new Float64Array(buffer);
    this.ints[slab] = ints;
    this.bytes[slab] = Buffer.from(buffer);
  }

  int(address: Address, index: number): number {
    return this.ints[address >>> SLAB_SHIFT][(address & WORD_MASK) * 2 + index];
  }

  setInt(address: Address, index: number, value: number): void {
    this.ints[address >>> SLAB_SHIFT][(address & WORD_MASK) * 2 + index] = value;
  }

  float(address: Address, index: number): number {
    return this.floats[address >>> SLAB_SHIFT][(address & WORD_MASK) + index];
  }

  setFloat(address: Address, index: number, value: number): void {
    this.floats[address >>> SLAB_SHIFT][(address & WORD_MASK) + index] = value;
  }

  copy(from: Address, to: Address, words: number): void {
    const source = this.ints[from >>> SLAB_SHIFT];
    const target = this.ints[to >>> SLAB_SHIFT];
    const start = (from & WORD_MASK) * 2;
    const at = (to & WORD_MASK) * 2;
    if (words > 24) target.set(source.subarray(start, start + words * 2), at);
    else for (let i = 0; i < words * 2; i++) target[at + i] = source[start + i];
  }

  fill(address: Address, words: number, value: number): void {
    this.ints[address >>> SLAB_SHIFT].fill(value, (address & WORD_MASK) * 2, ((address & WORD_MASK) + words) * 2);
  }

  /** Notes an address for the next `fetch`. */
  want(address: Address): void {
    if (this.#wantedCount === wanted.length) this.fetch();
    wanted[this.#wantedCount++] = address;
  }

  wantAll(address: Address, words: number): void {
    for (let word = 0; word < words; word += CACHE_LINE_WORDS) this.want(address + word);
  }

  /**
   * Brings what is wanted into the cache. JavaScript has no prefetch, but in a loop this short the processor has half a
   * dozen loads under way at once, where the work that follows would wait for each in turn.
   */
  fetch(): void {
    const { ints } = this;
    let sum = 0;
    for (let i = 0, count = this.#wantedCount; i < count; i++)
      sum ^= ints[wanted[i] >>> SLAB_SHIFT][(wanted[i] & WORD_MASK) << 1];
    fetched[0] = sum;
    this.#wantedCount = 0;
  }

  /** No access moves across this: earlier ones stay before the store, later ones after the load, and those two in order. */
  fence(): void {
    Atomics.store(this.#fence, 0, 0);
    Atomics.load(this.#fence, 0);
  }
}
