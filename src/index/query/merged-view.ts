import type { Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import type { IndexShape } from "../index-shape.ts";
import { IdBatch, type Seed } from "../players/id-batch.ts";
import { type Cut, narrowCut, sum } from "../set/cuts.ts";
import { SortedScores } from "../set/sorted-scores.ts";
import { SeasonView, type Segment } from "./season-view.ts";
import type { Entry, Place, View } from "./view.ts";

/** A smaller batch gains nothing by being sorted. */
const LEAST_SORTED = 4;
const routedIds = new IdBatch();

/** For each partition, the indexes of the ids that belong to it. It leaves them hashed in `routedIds`. */
export function splitByPartition(playerIds: readonly string[], seed: Seed, partitions: number): number[][] {
  const indexes = Array.from({ length: partitions }, (): number[] => []);
  routedIds.encodeAndHash(playerIds, seed);
  for (let i = 0; i < playerIds.length; i++) indexes[(routedIds.hashes[i * 2 + 1] >>> 0) % partitions].push(i);
  return indexes;
}

/** The view of a version, given each partition's shape and address. */
export function viewOf(shapes: readonly IndexShape[], addresses: readonly number[], segment?: Segment): View {
  if (shapes.length === 1) return new SeasonView(shapes[0], addresses[0], segment);
  return new MergedView(
    shapes.map((shape, i) => new SeasonView(shape, addresses[i], segment)),
    shapes[0].seed,
  );
}

/** For each entry, how many players of these partitions rank above it. */
export function countAboveIn(parts: readonly SeasonView[], entries: readonly Entry[]): number[] {
  const { ties, columns } = parts[0].rules;
  if (ties === "earliest" || columns.length > 1 || entries.length < LEAST_SORTED) {
    const counts = parts.map((part) => part.countAbove(entries));
    return entries.map((_, i) => counts.reduce((total, above) => total + above[i], 0));
  }
  const sign = columns[0].order === "asc" ? 1 : -1;
  const values = entries.map(({ score }) => sign * score[0] + 0);
  const scores = new SortedScores(new Float64Array(values));
  for (const part of parts) part.addCounts(scores);
  return values.map((value) => scores.countOf(value));
}

/** A season's partitions as one ranking. Counts add up, and lists merge. Player n of partition p is n × partitions + p. */
class MergedView implements View {
  readonly rules: Rules;
  readonly total: number;
  readonly #parts: readonly SeasonView[];
  readonly #seed: Seed;

  constructor(parts: readonly SeasonView[], seed: Seed) {
    this.#parts = parts;
    this.#seed = seed;
    this.rules = parts[0].rules;
    this.total = this.#sum((part) => part.total);
  }

  find(playerIds: readonly string[]): (Entry | undefined)[] {
    const entries = playerIds.map((): Entry | undefined => undefined);
    const shares = splitByPartition(playerIds, this.#seed, this.#parts.length);
    const found = SeasonView.findIn(this.#parts, playerIds, routedIds, shares);
    for (let partition = 0; partition < shares.length; partition++) {
      for (let i = 0; i < shares[partition].length; i++) {
        const entry = found[partition][i];
        entries[shares[partition][i]] = entry && this.#numbered(entry, partition);
      }
    }
    return entries;
  }

  slice(from: number, count: number): Entry[] {
    const end = Math.min(this.total, from + count);
    if (from >= end) return [];
    const slack = Math.max(16, count >> 3);
    const [starts, ends] = [this.#cutNear(from, slack)[0], this.#cutNear(end, slack)[1]];
    const entries = this.#parts.flatMap((part, i) =>
      part.slice(starts[i], ends[i] - starts[i]).map((entry) => this.#numbered(entry, i)),
    );
    const skipped = sum(starts);
    return entries.sort((a, b) => this.compare(a, b)).slice(from - skipped, end - skipped);
  }

  positionOf(entry: Entry): number {
    return this.#sum((part) => part.positionOf(entry));
  }

  around(place: Place): { before: number; through: number } | undefined {
    const home = this.#parts[place.player % this.#parts.length];
    const local = { ...place, player: Math.floor(place.player / this.#parts.length) };
    const own = home?.around(local);
    if (!own) return undefined;
    const spot = home.spotOf(local);
    const others = this.#sum((part) => (part === home ? 0 : part.positionOf(spot)));
    return { before: others + own.before, through: others + own.through };
  }

  countAbove(entries: readonly Entry[]): number[] {
    return countAboveIn(this.#parts, entries);
  }

  countBetter(score: Score): number {
    return this.#sum((part) => part.countBetter(score));
  }

  countAtLeast(score: Score): number {
    return this.#sum((part) => part.countAtLeast(score));
  }

  countBetterScores(): number {
    throw new Error("dense ranks do not add across partitions");
  }

  scoreOfDenseRank(): undefined {
    throw new Error("dense ranks do not add across partitions");
  }

  compare(a: Entry, b: Entry): number {
    return this.#parts[0].compare(a, b);
  }

  /** Two cuts through all partitions: at or before a position, and at or after it. */
  #cutNear(position: number, slack: number): [before: Cut, after: Cut] {
    const parts = this.#parts;
    return narrowCut([parts.map(() => 0), parts.map((part) => part.total)], position, slack, (home, index) => {
      const [pivot] = parts[home].slice(index, 1);
      return parts.map((part) => part.positionOf(pivot));
    });
  }

  /** Changes an entry that a partition has just made: a copy would cost as much as finding it. */
  #numbered(entry: Entry, partition: number): Entry {
    (entry as { player: number }).player = entry.player * this.#parts.length + partition;
    return entry;
  }

  #sum(count: (part: SeasonView) => number): number {
    return this.#parts.reduce((total, part) => total + count(part), 0);
  }
}
