/**
 * One version of a ranking, for any thread to read. A ranking has two forms, and two roots say which:
 *
 *     | a short array of handles | UNSORTED |                          a list: sorted when it is read
 *     | an ordered set of keys   | one of scores, on a dense board |
 *
 * A list takes four bytes a member, and a change of score costs it nothing. That suits a cohort, a clan or a tiny board.
 */
import { itemOf, lengthOf } from "../../memory/short-array.ts";
import type { Address } from "../../memory/slabs.ts";
import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";
import { idPrefix } from "./id-code.ts";
import { countBelow, type KeyBatch, type KeyFormat, WIDEST_KEY } from "./key-batch.ts";
import { merger } from "./merge.ts";
import { INDEX_LIMITS, type IndexLimits, longestList } from "./range.ts";
import { probes, SetRoot } from "./set-root.ts";
import type { SortedScores } from "./sorted-scores.ts";

/** No block has this address. */
export const UNSORTED = 1;

export interface RankingShape {
  readonly rules: Rules;
  readonly limits: IndexLimits;
  readonly layout: PlayerLayout;
  readonly playerKey: KeyFormat;
  readonly scoreKey: KeyFormat;
}

export interface Roots {
  readonly members: Address;
  readonly scores: Address;
}

export interface Order {
  readonly total: number;
  /** The id prefix that a player's key must have, to be compared with the members'. */
  prefixOf(player: Handle): number;
  /** For each of `probes`, how many members come before it. The answers last until the next call. */
  countBefore(keys: KeyBatch): Int32Array;
  /** Adds to each score's count the members who have a better one. */
  addCounts(scores: SortedScores): void;
  /** The members from a position on, with their blocks fetched. */
  handles(from: number, count: number): Handle[];
  /** Dense boards only. */
  countBetterScores(score: Score): number;
  /** Dense boards only. */
  scoreOfDenseRank(rank: number): Score | undefined;
}

/** An order that has keys of its own. */
export interface StoredOrder extends Order {
  /** `bar` is a guess at a value that the first word of their keys does not pass. Only the writing thread may give one. */
  handles(from: number, count: number, bar?: number): Handle[];
  /** Writes the keys of members that exist, in order, from word `at` on. */
  copyKeys(from: number, count: number, into: Float64Array, at: number): void;
}

/** An index has no id code while all its rankings are lists. */
export function prefixIn({ layout }: RankingShape, idCode: Address, player: Handle): number {
  return idCode === 0 ? 0 : idPrefix(layout, idCode, player);
}

export function isList({ members, scores }: Roots): boolean {
  return members === 0 || scores === UNSORTED;
}

/**
 * `records` and `idCode` are those of the version that the roots belong to. A list has its members' blocks in the cache,
 * so it leaves ties to their ids, unless its keys are to be `merged` with those of other rankings.
 */
export function openOrder(
  shape: RankingShape,
  roots: Roots,
  records: number,
  idCode: Address,
  merged = false,
): StoredOrder {
  return isList(roots)
    ? new ListOrder(shape, roots.members, records, merged ? idCode : 0)
    : new SetOrder(shape, roots, idCode);
}

class SetOrder implements StoredOrder {
  readonly total: number;
  readonly #shape: RankingShape;
  readonly #members: SetRoot;
  readonly #membersRoot: Address;
  readonly #scoresRoot: Address;
  readonly #idCode: Address;

  constructor(shape: RankingShape, { members, scores }: Roots, idCode: Address) {
    this.#shape = shape;
    this.#members = new SetRoot(shape.layout.slabs, members, shape.limits);
    this.#membersRoot = members;
    this.#scoresRoot = scores;
    this.#idCode = idCode;
    this.total = this.#members.total;
  }

  prefixOf(player: Handle): number {
    return idPrefix(this.#shape.layout, this.#idCode, player);
  }

  countBefore(keys: KeyBatch): Int32Array {
    return this.#members.countBefore(keys);
  }

  addCounts(scores: SortedScores): void {
    const { layout, playerKey, limits } = this.#shape;
    if (this.total > 0) scores.countIn(layout.slabs, this.#membersRoot, playerKey.stride, limits);
  }

  handles(from: number, count: number): Handle[] {
    const { playerKey, layout } = this.#shape;
    const handles: Handle[] = [];
    this.#members.visit(playerKey, from, count, (word) => handles.push(playerKey.handleAt(merger.ints, word)));
    layout.fetch(handles);
    return handles;
  }

  copyKeys(from: number, count: number, into: Float64Array, at: number): void {
    const { playerKey } = this.#shape;
    let out = at;
    this.#members.visit(playerKey, from, count, (word) => {
      for (let i = 0; i < playerKey.stride; i++) into[out++] = merger.floats[word + i];
    });
  }

  countBetterScores(score: Score): number {
    return this.#scores.countBefore(probes.clear(this.#shape.scoreKey).addScore(score, "before"))[0];
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    const { scoreKey } = this.#shape;
    let score: Score | undefined;
    this.#scores.visit(scoreKey, rank - 1, 1, (word) => {
      score = scoreKey.scoreAt(merger.floats, word);
    });
    return score;
  }

  get #scores(): SetRoot {
    return new SetRoot(this.#shape.layout.slabs, this.#scoresRoot, this.#shape.limits);
  }
}

// The keys of the list that was read last; and the words of its first `sortedCount` keys in order.
const LONGEST = longestList(INDEX_LIMITS);
const floats = new Float64Array(LONGEST * WIDEST_KEY);
const ints = new Int32Array(floats.buffer);
const inOrder = new Int32Array(LONGEST);
const chosen = new Int32Array(LONGEST);
const counts = new Int32Array(probes.capacity);
let loaded: ListOrder | undefined;
let sortedCount = 0;

class ListOrder implements StoredOrder {
  readonly total: number;
  readonly #shape: RankingShape;
  readonly #list: Address;
  readonly #records: number;
  readonly #idCode: Address;
  #differentScores: Score[] | undefined;

  constructor(shape: RankingShape, list: Address, records: number, idCode: Address) {
    this.#shape = shape;
    this.#list = list;
    this.#records = records;
    this.#idCode = idCode;
    this.total = lengthOf(shape.layout.slabs, list);
  }

  prefixOf(player: Handle): number {
    return prefixIn(this.#shape, this.#idCode, player);
  }

  countBefore(keys: KeyBatch): Int32Array {
    this.#load();
    const { stride } = this.#shape.playerKey;
    for (let key = 0; key < keys.size; key++) {
      let before = 0;
      for (let i = 0; i < this.total; i++) before += +(keys.compareStored(key, floats, ints, i * stride) < 0);
      counts[key] = before;
    }
    return counts;
  }

  addCounts(scores: SortedScores): void {
    this.#load();
    const { stride } = this.#shape.playerKey;
    for (const [i, value] of scores.values.entries())
      scores.counts[i] += countBelow(floats, 0, this.total * stride, stride, value);
  }

  handles(from: number, count: number, bar = Infinity): Handle[] {
    const end = Math.min(this.total, from + count);
    const ahead = bar === Infinity ? 0 : this.#loadUpTo(bar);
    if (ahead > 0 && ahead >= end) sortKeys(this.#shape.playerKey, ahead, end);
    else this.#sort(end);
    const { playerKey } = this.#shape;
    const handles: Handle[] = [];
    for (let i = from; i < end; i++) handles.push(playerKey.handleAt(ints, inOrder[i]));
    return handles;
  }

  copyKeys(from: number, count: number, into: Float64Array, at: number): void {
    this.#sort(from + count);
    const { stride } = this.#shape.playerKey;
    for (let key = 0; key < count; key++)
      for (let i = 0; i < stride; i++) into[at + key * stride + i] = floats[inOrder[from + key] + i];
  }

  countBetterScores(score: Score): number {
    return this.#scores().filter((other) => compareScores(this.#shape.rules.columns, score, other) > 0).length;
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    return this.#scores()[rank - 1];
  }

  #scores(): Score[] {
    if (this.#differentScores) return this.#differentScores;
    this.#sort(this.total);
    const { playerKey, rules } = this.#shape;
    const all = Array.from({ length: this.total }, (_, i) => playerKey.scoreAt(floats, inOrder[i]));
    this.#differentScores = all.filter((score, i) => i === 0 || compareScores(rules.columns, score, all[i - 1]) !== 0);
    return this.#differentScores;
  }

  /** The writer may be changing a block. Where the stamp afterwards is a later version's, an undo cell has the key. */
  #load(): void {
    if (loaded === this) return;
    const { layout, playerKey } = this.#shape;
    const { slabs } = layout;
    const total = this.#loadUpTo(Infinity);
    slabs.fence();
    for (let word = 0; word < total * playerKey.stride; word += playerKey.stride) {
      const player = playerKey.handleAt(ints, word);
      const cell = layout.cellAt(player, this.#records);
      if (cell !== player) playerKey.writeValues(cell, floats, word);
    }
    loaded = this;
    sortedCount = 0;
  }

  /** Writes the keys that the members' blocks hold, but for those whose first word is past `bar`. Gives how many. */
  #loadUpTo(bar: number): number {
    const { layout, playerKey } = this.#shape;
    const { slabs } = layout;
    const { total } = this;
    const list = this.#list;
    const [sign] = playerKey.signs;
    for (let i = 0; i < total; i++) layout.want(itemOf(slabs, list, i));
    slabs.fetch();
    let count = 0;
    for (let i = 0; i < total; i++) {
      const player = itemOf(slabs, list, i);
      chosen[count] = player;
      count += +(bar === Infinity) | +(sign * layout.column(player, 0) <= bar);
    }
    for (let i = 0; i < count; i++) {
      playerKey.writeValues(chosen[i], floats, i * playerKey.stride);
      playerKey.writeTie(chosen[i], this.prefixOf(chosen[i]), ints, i * playerKey.stride);
    }
    loaded = undefined;
    return count;
  }

  #sort(count: number): void {
    this.#load();
    if (sortedCount >= count) return;
    sortKeys(this.#shape.playerKey, this.total, count);
    sortedCount = count;
  }
}

/** Puts the first `count` of `total` keys in order, by insertion: a list is short. */
function sortKeys(format: KeyFormat, total: number, count: number): void {
  for (let key = 0, word = 0; key < total; key++, word += format.stride) {
    const leading = floats[word];
    let slot = Math.min(key, count);
    for (; slot > 0; slot--) {
      const other = inOrder[slot - 1];
      if (floats[other] < leading) break;
      if (floats[other] === leading && format.compare(floats, ints, other, word) < 0) break;
      inOrder[slot] = other;
    }
    inOrder[slot] = word;
  }
}
