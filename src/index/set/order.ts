/**
 * One version of a ranking, for any thread to read. A ranking has two forms, and two roots say which:
 *
 *     | a short array of handles | UNSORTED |                          a list: sorted when it is read
 *     | an ordered set of keys   | one of scores, on a dense board |
 *
 * A list takes four bytes a member, and a change of score costs it nothing. That suits a cohort, a clan or a tiny board.
 */
import { itemsOf, lengthOf } from "../../memory/short-array.ts";
import type { Address } from "../../memory/slabs.ts";
import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";
import { idPrefix } from "./id-code.ts";
import { KeyBatch, type KeyFormat, WIDEST_KEY } from "./key-batch.ts";
import { merger } from "./merge.ts";
import { INDEX_LIMITS, type IndexLimits, longestList } from "./range.ts";
import { probes, SetRoot } from "./set-root.ts";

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
  /** The members from a position on, with their blocks fetched. */
  handles(from: number, count: number): Handle[];
  /** Dense boards only. */
  countBetterScores(score: Score): number;
  /** Dense boards only. */
  scoreOfDenseRank(rank: number): Score | undefined;
}

export function isList({ members, scores }: Roots): boolean {
  return members === 0 || scores === UNSORTED;
}

/** `records` and `idCode` are those of the version that the roots belong to. */
export function openOrder(shape: RankingShape, roots: Roots, records: number, idCode: Address): Order {
  return isList(roots) ? new ListOrder(shape, roots.members, records) : new SetOrder(shape, roots, idCode);
}

class SetOrder implements Order {
  readonly total: number;
  readonly #shape: RankingShape;
  readonly #members: SetRoot;
  readonly #scoresRoot: Address;
  readonly #idCode: Address;

  constructor(shape: RankingShape, { members, scores }: Roots, idCode: Address) {
    this.#shape = shape;
    this.#members = new SetRoot(shape.layout.slabs, members, shape.limits);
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

  handles(from: number, count: number): Handle[] {
    const { playerKey, layout } = this.#shape;
    const handles: Handle[] = [];
    this.#members.visit(playerKey, from, count, (word) => handles.push(playerKey.handleAt(merger.ints, word)));
    layout.fetch(handles);
    return handles;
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

// The keys of the list that was read last, both as a batch and as they would be stored; and their indexes in order.
const LONGEST = longestList(INDEX_LIMITS);
const listKeys = new KeyBatch(LONGEST);
const floats = new Float64Array(LONGEST * WIDEST_KEY);
const ints = new Int32Array(floats.buffer);
const inOrder = new Int32Array(LONGEST);
const counts = new Int32Array(probes.capacity);
let loaded: ListOrder | undefined;
let sorted: ListOrder | undefined;

class ListOrder implements Order {
  readonly total: number;
  readonly #shape: RankingShape;
  readonly #list: Address;
  readonly #records: number;
  #differentScores: Score[] | undefined;

  constructor(shape: RankingShape, list: Address, records: number) {
    this.#shape = shape;
    this.#list = list;
    this.#records = records;
    this.total = lengthOf(shape.layout.slabs, list);
  }

  /** The members' blocks are in the cache, so ties are left to their ids. */
  prefixOf(): number {
    return 0;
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

  handles(from: number, count: number): Handle[] {
    this.#sort();
    const { playerKey } = this.#shape;
    const handles: Handle[] = [];
    for (let i = from, end = Math.min(this.total, from + count); i < end; i++)
      handles.push(playerKey.handleAt(ints, inOrder[i] * playerKey.stride));
    return handles;
  }

  countBetterScores(score: Score): number {
    return this.#scores().filter((other) => compareScores(this.#shape.rules.columns, score, other) > 0).length;
  }

  scoreOfDenseRank(rank: number): Score | undefined {
    return this.#scores()[rank - 1];
  }

  #scores(): Score[] {
    if (this.#differentScores) return this.#differentScores;
    this.#sort();
    const { playerKey, rules } = this.#shape;
    const all = Array.from({ length: this.total }, (_, i) => playerKey.scoreAt(floats, inOrder[i] * playerKey.stride));
    this.#differentScores = all.filter((score, i) => i === 0 || compareScores(rules.columns, score, all[i - 1]) !== 0);
    return this.#differentScores;
  }

  /** The writer may be changing a block. Where the stamp afterwards is a later version's, an undo cell has the key. */
  #load(): void {
    if (loaded === this) return;
    const { layout, playerKey } = this.#shape;
    const players = itemsOf(layout.slabs, this.#list);
    layout.fetch(players);
    listKeys.clear(playerKey);
    for (const player of players) listKeys.addStanding(player, player, 0);
    layout.slabs.fence();
    for (let i = 0; i < players.length; i++) {
      const cell = layout.cellAt(players[i], this.#records);
      listKeys.size = i;
      if (cell !== players[i]) listKeys.addStanding(cell, players[i], 0);
      listKeys.storeIn(i, floats, i * playerKey.stride);
    }
    loaded = this;
    sorted = undefined;
  }

  /** A binary insertion sort: the list is short, and a comparison can be dear. */
  #sort(): void {
    this.#load();
    if (sorted === this) return;
    const { stride } = this.#shape.playerKey;
    for (let key = 0; key < this.total; key++) {
      let low = 0;
      for (let left = key; left > 0; left >>= 1) {
        const word = inOrder[low + (left >> 1)] * stride;
        const tied = floats[word] === floats[key * stride];
        const before = tied
          ? +(listKeys.compareStored(key, floats, ints, word) < 0)
          : +(floats[word] < floats[key * stride]);
        low += -before & (left - (left >> 1));
      }
      for (let i = key; i > low; i--) inOrder[i] = inOrder[i - 1];
      inOrder[low] = key;
    }
    sorted = this;
  }
}
