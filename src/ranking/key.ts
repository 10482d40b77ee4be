/**
 * The one order. In memory a key is a few floats that hold exact integers, smallest first, then a word for ties:
 *
 *     | score columns, negated where higher is better | reached at, if ties go to the earliest | handle, id prefix |
 *
 * The prefix settles most ties without a cache miss on the player's block.
 */
import { type Address, slabOf, wordOf } from "../memory/slabs.ts";
import type { Score } from "../rules/score.ts";
import type { Rules } from "../rules/settings.ts";
import type { Handle, PlayerLayout } from "./player-layout.ts";

const MAX_WIDTH = 6;
const HANDLE = 0;
const PREFIX = 1;

/** A key to search for, insert or remove. It is filled in again for each use. */
export class Key {
  readonly layout: PlayerLayout;
  /** The words of a stored key, the tie word included. */
  readonly stride: number;
  readonly #signs: readonly number[];
  readonly #values = new Float64Array(MAX_WIDTH);
  #length = 0;
  #player: Handle = 0;
  #prefix = 0;
  /** With no player: how stored keys with the same values compare to this one. */
  #equalsAre = 0;

  /** A key of `scores` is a score alone, for the set of different scores that gives dense ranks. */
  constructor(layout: PlayerLayout, rules: Rules, of: "players" | "scores") {
    this.layout = layout;
    this.#signs = rules.columns.map((column) => (column.order === "asc" ? 1 : -1));
    this.stride = rules.columns.length + (of === "players" && rules.ties === "earliest" ? 2 : 1);
  }

  /** The key of a player's standing as it is in their block now. */
  ofPlayer(player: Handle): this {
    const signs = this.#signs;
    for (let i = 0; i < signs.length; i++) this.#values[i] = signs[i] * this.layout.column(player, i) + 0;
    return this.#finish(this.layout.reachedAt(player), player);
  }

  ofPlace(score: Score, reachedAt: number, player: Handle): this {
    return this.ofScore(score, "at").#finish(reachedAt, player);
  }

  /** A key just before or after all that have this score, or the key of the score itself. */
  ofScore(score: Score, side: "before" | "at" | "after"): this {
    // Adding 0 turns -0 into 0, so that equal keys have equal bits.
    for (let i = 0; i < score.length; i++) this.#values[i] = this.#signs[i] * score[i] + 0;
    this.#length = score.length;
    this.#player = 0;
    this.#prefix = 0;
    this.#equalsAre = side === "before" ? 1 : side === "after" ? -1 : 0;
    return this;
  }

  load(floats: Float64Array, ints: Int32Array, word: number): this {
    const length = this.stride - 1;
    for (let i = 0; i < length; i++) this.#values[i] = floats[word + i];
    this.#length = length;
    this.#player = ints[(word + length) * 2 + HANDLE];
    this.#prefix = ints[(word + length) * 2 + PREFIX];
    this.#equalsAre = 0;
    return this;
  }

  store(address: Address): void {
    const floats = this.layout.slabs.floats[slabOf(address)];
    const ints = this.layout.slabs.ints[slabOf(address)];
    const word = wordOf(address);
    const length = this.stride - 1;
    for (let i = 0; i < length; i++) floats[word + i] = this.#values[i];
    ints[(word + length) * 2 + HANDLE] = this.#player;
    ints[(word + length) * 2 + PREFIX] = this.#prefix;
  }

  handleAt(ints: Int32Array, word: number): Handle {
    return ints[(word + this.stride - 1) * 2 + HANDLE];
  }

  scoreAt(floats: Float64Array, word: number): Score {
    return this.#signs.map((sign, i) => sign * floats[word + i] + 0);
  }

  /** Negative when the key stored at `word` comes before this one. */
  compareStored(floats: Float64Array, ints: Int32Array, word: number): number {
    for (let i = 0; i < this.#length; i++) {
      if (floats[word + i] !== this.#values[i]) return floats[word + i] < this.#values[i] ? -1 : 1;
    }
    if (this.#player === 0) return this.#equalsAre;
    const tie = (word + this.#length) * 2;
    const byPrefix = ints[tie + PREFIX] - this.#prefix;
    if (byPrefix !== 0 || ints[tie + HANDLE] === this.#player) return byPrefix;
    return this.layout.compareIds(ints[tie + HANDLE], this.#player);
  }

  /** How many of `count` sorted keys come before this one; with `orEqual` 1, before it or equal to it. */
  search(address: Address, count: number, orEqual: 0 | 1): number {
    const floats = this.layout.slabs.floats[slabOf(address)];
    const ints = this.layout.slabs.ints[slabOf(address)];
    const start = wordOf(address);
    const { stride } = this;
    const leading = this.#values[0];
    let low = 0;
    // Arithmetic in place of a branch: which half comes next cannot be predicted.
    for (let left = count; left > 0; left >>= 1) {
      const half = left >> 1;
      const word = start + (low + half) * stride;
      const value = floats[word];
      const before = value === leading ? +(this.compareStored(floats, ints, word) < orEqual) : +(value < leading);
      low += -before & (left - half);
    }
    return low;
  }

  /** How many of `count` unsorted keys come before this one. */
  scan(address: Address, count: number): number {
    const floats = this.layout.slabs.floats[slabOf(address)];
    const ints = this.layout.slabs.ints[slabOf(address)];
    const { stride } = this;
    const leading = this.#values[0];
    let before = 0;
    for (let word = wordOf(address), end = word + count * stride; word < end; word += stride) {
      const value = floats[word];
      before += value === leading ? +(this.compareStored(floats, ints, word) < 0) : +(value < leading);
    }
    return before;
  }

  /** The index of the slice that holds this key, given the first key of each. The first slice has no lower end. */
  sliceAmong(bounds: Address, count: number): number {
    return this.search(bounds + this.stride, count - 1, 1);
  }

  #finish(reachedAt: number, player: Handle): this {
    this.#values[this.#signs.length] = reachedAt;
    this.#length = this.stride - 1;
    this.#player = player;
    this.#prefix = this.layout.idPrefix(player);
    return this;
  }
}
