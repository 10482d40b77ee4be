/**
 * The one order. In memory a key is a few floats that hold exact integers, smallest first, then a word for ties:
 *
 *     | score columns, negated where higher is better | reached at, if ties go to the earliest | handle, id prefix |
 *
 * The prefix (see id-code.ts) settles most ties without a cache miss on the player's block. It is the high half of its word, so as a
 * float that word sorts by prefix, and most comparisons take two floats and no branch.
 */
import { type Address, slabOf, wordOf } from "../../memory/slabs.ts";
import type { Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";

/** The words of the longest stored key. */
export const WIDEST_KEY = 7;
const HANDLE = 0;
const PREFIX = 1;

export class KeyFormat {
  readonly layout: PlayerLayout;
  readonly signs: readonly number[];
  /** The words of a stored key, the tie word included. */
  readonly stride: number;

  /** A key of `scores` is a score alone, for the set of different scores that gives dense ranks. */
  constructor(layout: PlayerLayout, rules: Rules, of: "players" | "scores") {
    this.layout = layout;
    this.signs = rules.columns.map((column) => (column.order === "asc" ? 1 : -1));
    this.stride = rules.columns.length + (of === "players" && rules.ties === "earliest" ? 2 : 1);
  }

  handleAt(ints: Int32Array, word: number): Handle {
    return ints[(word + this.stride - 1) * 2 + HANDLE];
  }

  /** Writes the values of a standing's key, from a player's block or one of their undo cells. */
  writeValues(cell: Address, floats: Float64Array, word: number): void {
    const { signs, layout } = this;
    for (let i = 0; i < signs.length; i++) floats[word + i] = signs[i] * layout.column(cell, i) + 0;
    if (this.stride - 1 > signs.length) floats[word + signs.length] = layout.reachedAt(cell);
  }

  /** Writes the word that follows a key's values. */
  writeTie(player: Handle, prefix: number, ints: Int32Array, word: number): void {
    ints[(word + this.stride - 1) * 2 + HANDLE] = player;
    ints[(word + this.stride - 1) * 2 + PREFIX] = prefix;
  }

  /** Negative when the key at word `a` comes before another player's at word `b`. */
  compare(floats: Float64Array, ints: Int32Array, a: number, b: number): number {
    const length = this.stride - 1;
    for (let i = 0; i < length; i++) if (floats[a + i] !== floats[b + i]) return floats[a + i] < floats[b + i] ? -1 : 1;
    const byPrefix = ints[(a + length) * 2 + PREFIX] - ints[(b + length) * 2 + PREFIX];
    return byPrefix || this.layout.compareIds(this.handleAt(ints, a), this.handleAt(ints, b));
  }

  scoreAt(floats: Float64Array, word: number): Score {
    return this.signs.map((sign, i) => sign * floats[word + i] + 0);
  }
}

// A key in a batch: up to six values, and the tie word; the span of second words that leave a comparison open; how
// many values count; and, with no player, how stored keys with the same values compare to it.
const TIE = 6;
const SECOND_LOW = 7;
const SECOND_HIGH = 8;
const LENGTH = 9;
const EQUALS_ARE = 10;
const WORDS = 11;

const OPEN = 2;

/** 1 if a stored key that starts with these words comes before a batch's key, 0 if after; `OPEN` or more if they cannot tell. */
function byTwoWords(first: number, second: number, own: number, secondLow: number, secondHigh: number): number {
  const tied = +(first === own);
  const lower = +(second < secondLow);
  return +(first < own) | (tied & lower) | ((tied & ~lower & +(second <= secondHigh)) << 1);
}

/** How many of the floats from `start` up to `end`, `stride` apart, are below a value. */
export function countBelow(floats: Float64Array, start: number, end: number, stride: number, value: number): number {
  let below = 0;
  for (let word = start; word < end; word = (word + stride) | 0) below = (below + +(floats[word] < value)) | 0;
  return below;
}

/** Keys to search for, insert or remove, named by index. It is filled again for each use. */
export class KeyBatch {
  readonly capacity: number;
  /** What the searches read: for each key, an address and a count of sorted keys. They leave their answers in `found`. */
  readonly starts: Int32Array;
  readonly counts: Int32Array;
  readonly found: Int32Array;
  format = undefined as unknown as KeyFormat;
  size = 0;
  readonly #floats: Float64Array;
  readonly #ints: Int32Array;

  constructor(capacity: number) {
    this.capacity = capacity;
    this.starts = new Int32Array(capacity);
    this.counts = new Int32Array(capacity);
    this.found = new Int32Array(capacity);
    this.#floats = new Float64Array(capacity * WORDS);
    this.#ints = new Int32Array(this.#floats.buffer);
  }

  clear(format: KeyFormat): this {
    this.format = format;
    this.size = 0;
    return this;
  }

  /** The key of a player's standing, as it is in their block or in one of their undo cells. */
  addStanding(cell: Address, player: Handle, prefix: number): this {
    this.format.writeValues(cell, this.#floats, this.size * WORDS);
    return this.#finish(this.format.stride - 1, player, prefix, 0);
  }

  addPlace(score: Score, reachedAt: number, player: Handle, prefix: number): this {
    this.#putScore(score);
    this.#floats[this.size * WORDS + score.length] = reachedAt;
    return this.#finish(this.format.stride - 1, player, prefix, 0);
  }

  /** A key just before or after all that have this score, or the key of the score itself. */
  addScore(score: Score, side: "before" | "at" | "after"): this {
    this.#putScore(score);
    return this.#finish(score.length, 0, 0, side === "before" ? 1 : side === "after" ? -1 : 0);
  }

  addStored(floats: Float64Array, ints: Int32Array, word: number): this {
    const length = this.format.stride - 1;
    for (let i = 0; i < length; i++) this.#floats[this.size * WORDS + i] = floats[word + i];
    return this.#finish(length, ints[(word + length) * 2 + HANDLE], ints[(word + length) * 2 + PREFIX], 0);
  }

  store(key: number, address: Address): void {
    this.storeIn(key, this.format.layout.slabs.floats[slabOf(address)], wordOf(address));
  }

  storeIn(key: number, floats: Float64Array, word: number): void {
    const length = this.format.stride - 1;
    for (let i = 0; i < length; i++) floats[word + i] = this.#floats[key * WORDS + i];
    floats[word + length] = this.#floats[key * WORDS + TIE];
  }

  /** Negative when the key stored at an address comes before this one. */
  #compareAt(key: number, address: Address): number {
    const { floats, ints } = this.format.layout.slabs;
    return this.compareStored(key, floats[slabOf(address)], ints[slabOf(address)], wordOf(address));
  }

  /** Negative when the key stored at a word comes before this one. */
  compareStored(key: number, floats: Float64Array, ints: Int32Array, word: number): number {
    const own = this.#floats;
    const at = key * WORDS;
    const length = own[at + LENGTH] | 0;
    for (let i = 0; i < length; i++)
      if (floats[word + i] !== own[at + i]) return floats[word + i] < own[at + i] ? -1 : 1;
    const player = this.#ints[(at + TIE) * 2 + HANDLE];
    if (player === 0) return own[at + EQUALS_ARE] | 0;
    const tie = (word + length) * 2;
    const byPrefix = ints[tie + PREFIX] - this.#ints[(at + TIE) * 2 + PREFIX];
    if (byPrefix !== 0 || ints[tie + HANDLE] === player) return byPrefix;
    return this.format.layout.compareIds(ints[tie + HANDLE], player);
  }

  /** 1 if the key stored at an address comes before this one; otherwise 0. */
  follows(key: number, floats: Float64Array, address: Address): number {
    const word = wordOf(address);
    const own = this.#floats;
    const at = key * WORDS;
    const verdict = byTwoWords(floats[word], floats[word + 1], own[at], own[at + SECOND_LOW], own[at + SECOND_HIGH]);
    return verdict < OPEN ? verdict : +(this.#compareAt(key, address) < 0);
  }

  /** For each key from `from` up to `to`, the index of the slice that holds it. */
  searchSlices(from = 0, to: number = this.size): void {
    for (let key = from; key < to; key++)
      this.found[key] = this.countBefore(key, this.starts[key], this.counts[key], 1);
  }

  /**
   * For each key, how many of the same `count` sorted keys come before it. The searches take each step together, so
   * that none waits for the one before.
   */
  searchSame(start: Address, count: number): void {
    const { found, size } = this;
    const { stride } = this.format;
    const floats = this.format.layout.slabs.floats[slabOf(start)];
    found.fill(0, 0, size);
    for (let left = count; left > 0; left >>= 1) {
      const [middle, step] = [left >> 1, left - (left >> 1)];
      for (let key = 0; key < size; key++)
        found[key] += -this.follows(key, floats, (start + Math.imul(found[key] + middle, stride)) | 0) & step;
    }
  }

  /** How many of `count` sorted keys come before this one, or with `orEqual` 1, before it or equal to it. */
  countBefore(key: number, start: Address, count: number, orEqual: 0 | 1): number {
    const floats = this.format.layout.slabs.floats[slabOf(start)];
    const { stride } = this.format;
    const leading = this.#floats[key * WORDS];
    const secondLow = this.#floats[key * WORDS + SECOND_LOW];
    const secondHigh = this.#floats[key * WORDS + SECOND_HIGH];
    const first = wordOf(start);
    let low = 0;
    // Which half comes next cannot be predicted, so it is worked out and not branched on.
    for (let left = count; left > 0; left >>= 1) {
      const word = (first + Math.imul(low + (left >> 1), stride)) | 0;
      let verdict = +(floats[word] < leading);
      if (floats[word] === leading) {
        verdict = byTwoWords(leading, floats[word + 1], leading, secondLow, secondHigh);
        if (verdict >= OPEN) verdict = +(this.#compareAt(key, start + word - first) < orEqual);
      }
      low = (low + (-verdict & (left - (left >> 1)))) | 0;
    }
    return low;
  }

  /**
   * For each key, how many of its sorted keys come before it, when those are not in the cache. The searches take their
   * first steps together, so that they wait for memory together.
   */
  searchCold(): void {
    const { starts, counts, found, size } = this;
    const { stride, layout } = this.format;
    const { slabs } = layout;
    found.fill(0, 0, size);
    for (let longest = size > 1 ? 3 : 0; longest > 2; ) {
      for (let key = 0; key < size; key++) slabs.want(starts[key] + Math.imul(found[key] + (counts[key] >> 1), stride));
      slabs.fetch();
      longest = 0;
      for (let key = 0; key < size; key++) {
        const left = counts[key];
        if (left === 0) continue;
        const address = (starts[key] + Math.imul(found[key] + (left >> 1), stride)) | 0;
        found[key] += Math.imul(this.follows(key, slabs.floats[slabOf(address)], address), left - (left >> 1));
        counts[key] = left >> 1;
        longest |= left >> 1;
      }
    }
    for (let key = 0; key < size; key++)
      found[key] += this.countBefore(key, starts[key] + found[key] * stride, counts[key], 0);
  }

  /** Readies a search for the slice that holds a key, given the first key of each. The first slice has no lower end. */
  aimAtSlices(key: number, bounds: Address, count: number): void {
    this.starts[key] = bounds + this.format.stride;
    this.counts[key] = count - 1;
  }

  /** How many of `count` unsorted keys come before this one. */
  scan(key: number, start: Address, count: number): number {
    const floats = this.format.layout.slabs.floats[slabOf(start)];
    const { stride } = this.format;
    const leading = this.#floats[key * WORDS];
    const first = wordOf(start);
    if (this.#floats[key * WORDS + SECOND_HIGH] === -Infinity)
      return countBelow(floats, first, first + count * stride, stride, leading);
    let before = 0;
    let tied = 0;
    for (let word = first, end = word + count * stride; word < end; word += stride) {
      before += +(floats[word] < leading);
      tied |= +(floats[word] === leading);
    }
    if (tied === 0) return before;
    before = 0;
    for (let i = 0; i < count; i++) before += this.follows(key, floats, start + i * stride);
    return before;
  }

  #putScore(score: Score): void {
    // Adding 0 turns -0 into 0, so that equal keys have equal bits.
    for (let i = 0; i < score.length; i++) this.#floats[this.size * WORDS + i] = this.format.signs[i] * score[i] + 0;
  }

  #finish(length: number, player: Handle, prefix: number, equalsAre: number): this {
    const floats = this.#floats;
    const at = this.size++ * WORDS;
    floats[at + LENGTH] = length;
    floats[at + EQUALS_ARE] = equalsAre;
    this.#putTie(at + TIE, player, prefix);
    if (length > 1) floats[at + SECOND_LOW] = floats[at + SECOND_HIGH] = floats[at + 1];
    else if (player !== 0) {
      this.#putTie(at + SECOND_LOW, 0, prefix);
      this.#putTie(at + SECOND_HIGH, -1, prefix);
    } else {
      floats[at + SECOND_LOW] = equalsAre < 0 ? Infinity : -Infinity;
      floats[at + SECOND_HIGH] = equalsAre > 0 ? -Infinity : Infinity;
    }
    return this;
  }

  #putTie(word: number, player: Handle, prefix: number): void {
    this.#ints[word * 2 + HANDLE] = player;
    this.#ints[word * 2 + PREFIX] = prefix;
  }
}
