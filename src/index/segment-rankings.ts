import type { Arena } from "../memory/arena.ts";
import type { Address } from "../memory/slabs.ts";
import type { IndexShape } from "./index-shape.ts";
import { Ranking } from "./query/ranking.ts";
import { type SegmentRoots, SegmentTable } from "./segment-table.ts";

/** Up to this many rankings stay open between commits, which spares busy segments being opened for each. */
const MOST_OPEN = 4096;
const DISPOSED_PER_STEP = 4096;

/** The writer's side of a stream's segments. A ranking is opened when it is touched, so the others cost a commit nothing. */
export class SegmentRankings {
  readonly table: SegmentTable;
  readonly #arena: Arena;
  readonly #shape: IndexShape;
  readonly #open = new Map<number, Ranking>();
  readonly #touched = new Map<number, Ranking>();

  constructor(arena: Arena, shape: IndexShape, table: Address, count: number) {
    this.#arena = arena;
    this.#shape = shape;
    this.table = new SegmentTable(arena, table, count);
  }

  get openCount(): number {
    return this.#open.size;
  }

  /** The number of a value, which is the next one if the value is new. */
  numberOf(name: number, value: string): number {
    return this.#shape.segmentNumber(name, value) ?? this.#shape.addSegment(name, value);
  }

  /** A segment's ranking, to change. */
  edit(number: number): Ranking {
    let ranking = this.#touched.get(number);
    if (ranking) return ranking;
    ranking = this.#open.get(number) ?? this.#read(number);
    this.#open.set(number, ranking);
    this.#touched.set(number, ranking);
    return ranking;
  }

  endRestore(): void {
    for (const ranking of this.#touched.values()) ranking.endRestore();
  }

  /** Brings the table up to date. */
  publish(): void {
    const numbers = [...this.#touched.keys()];
    for (let number = this.table.count + 1; number <= this.#shape.segmentCount; number++)
      if (!this.#touched.has(number)) numbers.push(number);
    const changes: SegmentRoots[] = [];
    for (const number of new Int32Array(numbers).sort()) {
      const ranking = this.#touched.get(number);
      changes.push({ number, members: ranking?.publishMembers() ?? 0, scores: ranking?.publishScores() ?? 0 });
    }
    this.table.update(changes);
    this.#touched.clear();
    if (this.#open.size > MOST_OPEN) this.#open.clear();
  }

  /** Retires everything, pausing now and then. */
  *dispose(): Generator<void> {
    for (let number = 1; number <= this.#shape.segmentCount; number++) {
      (this.#open.get(number) ?? this.#read(number)).dispose();
      if (number % DISPOSED_PER_STEP === 0) yield;
    }
    this.table.dispose();
  }

  #read(number: number): Ranking {
    const roots = this.table.rootsAt(number);
    const root = (set: 0 | 1): Address => (roots === 0 ? 0 : this.#arena.slabs.int(roots, set));
    return new Ranking(this.#arena, this.#shape, root(0), root(1));
  }
}
