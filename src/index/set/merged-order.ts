/**
 * Rankings of one index that share no member, read as one. A league is read this way, from its divisions, which spares
 * it a second key for every player. Counts add up, and lists are merged by their keys.
 */
import type { Address } from "../../memory/slabs.ts";
import type { Handle } from "../players/player-layout.ts";
import { type Cut, narrowCut, sum } from "./cuts.ts";
import type { KeyBatch } from "./key-batch.ts";
import { type Order, prefixIn, type RankingShape, type StoredOrder } from "./order.ts";
import { probes } from "./set-root.ts";
import type { SortedScores } from "./sorted-scores.ts";

const counts = new Int32Array(probes.capacity);
/** The keys that are being merged, one part's after another's. */
let floats = new Float64Array(1024);
let ints = new Int32Array(floats.buffer);

/** The parts must have been opened with `idCode`, so that their keys can be compared. */
export function mergeOrders(shape: RankingShape, parts: readonly StoredOrder[], idCode: Address): Order {
  const filled = parts.filter((part) => part.total > 0);
  return filled.length > 1 ? new MergedOrder(shape, filled, idCode) : (filled[0] ?? parts[0]);
}

class MergedOrder implements Order {
  readonly total: number;
  readonly #shape: RankingShape;
  readonly #parts: readonly StoredOrder[];
  readonly #idCode: Address;
  /** The cut that was found last. The next is seldom far off: a page follows a page, and neighbours follow a rank. */
  #lastCut: number[];

  constructor(shape: RankingShape, parts: readonly StoredOrder[], idCode: Address) {
    this.#shape = shape;
    this.#parts = parts;
    this.#idCode = idCode;
    this.#lastCut = parts.map(() => 0);
    this.total = sum(parts.map((part) => part.total));
  }

  prefixOf(player: Handle): number {
    return prefixIn(this.#shape, this.#idCode, player);
  }

  countBefore(keys: KeyBatch): Int32Array {
    counts.fill(0);
    this.#lastCut = this.#parts.map((part) => {
      const before = part.countBefore(keys);
      for (let key = 0; key < keys.size; key++) counts[key] += before[key];
      return keys.size > 0 ? before[0] : 0;
    });
    return counts;
  }

  addCounts(scores: SortedScores): void {
    for (const part of this.#parts) part.addCounts(scores);
  }

  handles(from: number, count: number): Handle[] {
    const { playerKey, layout } = this.#shape;
    const handles: Handle[] = [];
    this.#merge(from, Math.min(this.total, from + count), (word) => handles.push(playerKey.handleAt(ints, word)));
    layout.fetch(handles);
    return handles;
  }

  countBetterScores(): number {
    throw new Error("dense ranks do not add across rankings");
  }

  scoreOfDenseRank(): undefined {
    throw new Error("dense ranks do not add across rankings");
  }

  /** Visits the members from one position up to another, each as its word in `floats`. */
  #merge(from: number, to: number, visitor: (word: number) => void): void {
    if (from >= to) return;
    const { playerKey } = this.#shape;
    const { stride } = playerKey;
    const [starts, latestStarts] = this.#cutNear(from, this.#lastCut, this.#lastCut);
    const [, ends] = this.#cutNear(to, starts, latestStarts);
    reserve((sum(ends) - sum(starts)) * stride);
    const [heads, limits]: number[][] = [[], []];
    let word = 0;
    for (const [i, part] of this.#parts.entries()) {
      heads.push(word);
      part.copyKeys(starts[i], ends[i] - starts[i], floats, word);
      word += (ends[i] - starts[i]) * stride;
      limits.push(word);
    }
    for (let position = sum(starts); position < to; position++) {
      let first = -1;
      for (let i = 0; i < heads.length; i++)
        if (heads[i] < limits[i] && (first < 0 || playerKey.compare(floats, ints, heads[i], heads[first]) < 0))
          first = i;
      if (position >= from) visitor(heads[first]);
      heads[first] += stride;
    }
    this.#lastCut = ends.map((end, i) => end - (limits[i] - heads[i]) / stride);
  }

  /** Bounds on the cut at a position, given bounds on some other cut. */
  #cutNear(position: number, low: Cut, high: Cut): [low: Cut, high: Cut] {
    const [back, on] = [Math.max(0, sum(high) - position), Math.max(0, position - sum(low))];
    const bounds = [
      low.map((start) => Math.max(0, start - back)),
      high.map((end, i) => Math.min(this.#parts[i].total, end + on)),
    ] as const;
    // Merging a log's length of keys more takes about as long as one more round of the search.
    return narrowCut(bounds, position, this.#shape.limits.logKeys, (part, index) => {
      this.#parts[part].copyKeys(index, 1, floats, 0);
      probes.clear(this.#shape.playerKey).addStored(floats, ints, 0);
      return this.#parts.map((other, i) => (i === part ? index : other.countBefore(probes)[0]));
    });
  }
}

function reserve(words: number): void {
  if (words <= floats.length) return;
  floats = new Float64Array(words * 2);
  ints = new Int32Array(floats.buffer);
}
