/** Puts a range's base and log together in order: all of it to fold the log away, or a stretch of it for a read. */
import { type Address, slabOf, wordOf } from "../../memory/slabs.ts";
import { KeyBatch, type KeyFormat, WIDEST_KEY } from "./key-batch.ts";
import {
  addsOf,
  baseOf,
  INDEX_LIMITS,
  type IndexLimits,
  type Lengths,
  removesAt,
  removesOf,
  wantLog,
} from "./range.ts";

const LOG_KEYS = 256;
const CANCEL_BITS = 11;
const USED = -1;
const BIN_BITS = 4;

/** Merging is synchronous, so one thread needs one of these. Two full ranges of the widest keys fit. */
class Merger {
  readonly floats = new Float64Array(WIDEST_KEY * 2 * (INDEX_LIMITS.baseKeys + LOG_KEYS));
  readonly ints = new Int32Array(this.floats.buffer);
  /** The last merge wrote `count` keys, the first of which has `skipped` members before it. */
  count = 0;
  skipped = 0;
  readonly #keys = new KeyBatch(LOG_KEYS);
  /** Addresses of the log's keys that fall in the stretch. */
  readonly #adds = new Int32Array(LOG_KEYS);
  readonly #removes = new Int32Array(LOG_KEYS);
  /** An open hash table of the removes that have yet to meet their key, as their words plus one. */
  readonly #waiting = new Int32Array(1 << CANCEL_BITS);
  /** Indexes in the base: of removed keys, and of where each add goes. Both end with -1. */
  readonly #dead = new Int32Array(LOG_KEYS + 1);
  readonly #places = new Int32Array(LOG_KEYS + 1);
  readonly #sortedAdds = new Int32Array(LOG_KEYS);
  readonly #binStarts = new Int32Array((INDEX_LIMITS.baseKeys >> BIN_BITS) + 2);
  readonly #byBin = new Int32Array(LOG_KEYS);

  /**
   * Writes members to `floats` from key `at` on. They cover at least positions `from` up to `to`, and come from only
   * that stretch of the base which the log could have shifted into those.
   */
  merge(
    format: KeyFormat,
    block: Address,
    lengths: Lengths,
    limits: IndexLimits,
    from: number,
    to: number,
    at = 0,
  ): void {
    const { stride } = format;
    const floats = format.layout.slabs.floats[slabOf(block)];
    const ints = format.layout.slabs.ints[slabOf(block)];
    const base = baseOf(lengths);
    const low = Math.max(0, Math.min(from - addsOf(lengths), base - 1));
    const high = Math.min(base, to + removesOf(lengths));
    const start = wordOf(block);

    const { slabs } = format.layout;
    wantLog(slabs, block, lengths, stride, limits);
    slabs.wantAll(block + low * stride, (high - low) * stride);
    slabs.fetch();

    const edges = this.#keys.clear(format);
    const lowEdge = low > 0 ? edges.addStored(floats, ints, start + low * stride).size - 1 : -1;
    const highEdge = high < base ? edges.addStored(floats, ints, start + high * stride).size - 1 : -1;
    const removesStart = removesAt(block, lengths, stride, limits);
    let adds = this.#select(floats, block + base * stride, addsOf(lengths), lowEdge, highEdge, this.#adds);
    this.skipped = low + this.count;
    const removes = this.#select(floats, removesStart, removesOf(lengths), lowEdge, highEdge, this.#removes);
    this.skipped -= this.count;

    this.#dead[0] = -1;
    if (removes > 0) adds = this.#cancel(ints, start, stride, low, high, adds, removes);
    this.#sortAdds(floats, ints, block, low, high, adds);
    this.count = this.#interleave(floats, start, stride, low, high, at * stride) / stride - at;
  }

  /** Lists the keys of one end of the log that lie between the edges. `count` says how many lay below. */
  #select(
    floats: Float64Array,
    start: Address,
    length: number,
    lowEdge: number,
    highEdge: number,
    into: Int32Array,
  ): number {
    const keys = this.#keys;
    let selected = 0;
    let below = 0;
    for (let i = 0; i < length; i++) {
      const address = start + i * keys.format.stride;
      const isBelow = lowEdge < 0 ? 0 : keys.follows(lowEdge, floats, address);
      into[selected] = address;
      selected += (highEdge < 0 ? 1 : keys.follows(highEdge, floats, address)) - isBelow;
      below += isBelow;
    }
    this.count = below;
    return selected;
  }

  /** Pairs each remove with the key that it repeats, in the base or among the adds. Gives how many adds are left. */
  #cancel(
    ints: Int32Array,
    start: number,
    stride: number,
    low: number,
    high: number,
    adds: number,
    removes: number,
  ): number {
    const waiting = this.#waiting.fill(0);
    for (let i = 0; i < removes; i++) {
      let slot = slotOf(ints, wordOf(this.#removes[i]), stride);
      while (waiting[slot] !== 0) slot = (slot + 1) & (waiting.length - 1);
      waiting[slot] = wordOf(this.#removes[i]) + 1;
    }
    let dead = 0;
    for (let i = low; i < high; i++) if (meets(waiting, ints, start + i * stride, stride)) this.#dead[dead++] = i;
    this.#dead[dead] = -1;
    let left = 0;
    for (let i = 0; i < adds; i++)
      if (!meets(waiting, ints, wordOf(this.#adds[i]), stride)) this.#adds[left++] = this.#adds[i];
    return left;
  }

  /** Sorting the adds by where they fall in the base leaves few of them to compare with each other. */
  #sortAdds(floats: Float64Array, ints: Int32Array, block: Address, low: number, high: number, adds: number): void {
    const keys = this.#keys.clear(this.#keys.format);
    const places = this.#places;
    const sorted = this.#sortedAdds;
    for (let i = 0; i < adds; i++) keys.addStored(floats, ints, wordOf(this.#adds[i]));
    keys.searchSame(block + low * keys.format.stride, high - low);
    const roughly = this.#orderRoughly(keys.found, adds);
    for (let i = 0; i < adds; i++) {
      const key = roughly[i];
      const place = low + keys.found[key];
      let slot = i;
      for (; slot > 0; slot--) {
        if (places[slot - 1] < place || (places[slot - 1] === place && keys.follows(key, floats, sorted[slot - 1])))
          break;
        places[slot] = places[slot - 1];
        sorted[slot] = sorted[slot - 1];
      }
      places[slot] = place;
      sorted[slot] = this.#adds[key];
    }
    places[adds] = -1;
  }

  /** The indexes of some places, by bin. That leaves an insertion sort little to do. */
  #orderRoughly(places: Int32Array, count: number): Int32Array {
    const starts = this.#binStarts.fill(0);
    for (let i = 0; i < count; i++) starts[(places[i] >> BIN_BITS) + 1]++;
    for (let bin = 1; bin < starts.length; bin++) starts[bin] += starts[bin - 1];
    for (let i = 0; i < count; i++) this.#byBin[starts[places[i] >> BIN_BITS]++] = i;
    return this.#byBin;
  }

  /** Copies the runs of the base between its dead keys and the adds' places. Gives the word after the last. */
  #interleave(floats: Float64Array, start: number, stride: number, low: number, high: number, at: number): number {
    const target = this.floats;
    let out = at;
    for (let i = low, add = 0, dead = 0; ; ) {
      // The -1 that ends each list is the largest number once it is unsigned.
      const next = Math.min(high, this.#places[add] >>> 0, this.#dead[dead] >>> 0) | 0;
      for (let word = start + i * stride, end = start + next * stride; word < end; word++) target[out++] = floats[word];
      i = next;
      if (this.#places[add] === i) {
        for (let word = wordOf(this.#sortedAdds[add++]), end = word + stride; word < end; word++)
          target[out++] = floats[word];
      } else if (this.#dead[dead] === i) {
        dead++;
        i++;
      } else return out;
    }
  }
}

function slotOf(ints: Int32Array, word: number, stride: number): number {
  const last = (word + stride - 1) * 2;
  return Math.imul(ints[last] ^ ints[last - 1] ^ ints[last - 2], 0x9e3779b1) >>> (32 - CANCEL_BITS);
}

/** Whether a remove is waiting for this key. If so, it is used up. */
function meets(waiting: Int32Array, ints: Int32Array, word: number, stride: number): boolean {
  for (let slot = slotOf(ints, word, stride); waiting[slot] !== 0; slot = (slot + 1) & (waiting.length - 1)) {
    if (waiting[slot] === USED) continue;
    const other = (waiting[slot] - 1) * 2;
    let i = stride * 2 - 1;
    while (i >= 0 && ints[other + i] === ints[word * 2 + i]) i--;
    if (i >= 0) continue;
    waiting[slot] = USED;
    return true;
  }
  return false;
}

export const merger: Merger = new Merger();
