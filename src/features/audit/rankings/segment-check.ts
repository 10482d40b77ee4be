/**
 * Checks a partition's segments against its players. As the players go by in rank order, each value gets a count and a
 * fingerprint of its members in that order. The value's own ranking must then give the same two.
 */
import type { Hold } from "../../../engine/index.ts";
import { ValueList } from "../../../index/groups/group-views.ts";
import type { ValueNames } from "../../../index/groups/value-names.ts";
import type { IndexShape } from "../../../index/index-shape.ts";
import type { SeasonView } from "../../../index/query/season-view.ts";
import type { Entry } from "../../../index/query/view.ts";
import { longestList } from "../../../index/set/range.ts";
import { inSegment } from "../mismatch.ts";
import { withInt } from "./fingerprints.ts";
import { RankingWalk, sampleFault } from "./ranking-walk.ts";

const VALUES_PER_PAGE = 200;
const MEMBERS_PER_STEP = 2000;

export class SegmentCheck {
  readonly #shape: IndexShape;
  readonly #version: number;
  readonly #everyone: SeasonView;
  readonly #values: ValueNames;
  /** By value number. */
  readonly #counts: Int32Array;
  readonly #prints: Int32Array;
  /** For each name, how many of its values have players. */
  readonly #filled: number[];

  constructor({ season, version }: Hold, partition: number, everyone: SeasonView) {
    this.#shape = season.partitions[partition].index.shape;
    this.#version = version.addresses[partition];
    this.#everyone = everyone;
    this.#values = this.#shape.valuesAt(this.#version) as ValueNames;
    this.#counts = new Int32Array(this.#values.count + 1);
    this.#prints = new Int32Array(this.#values.count + 1);
    this.#filled = season.rules.segments.map(() => 0);
  }

  /** Takes the partition's next entries. */
  add(page: readonly Entry[]): void {
    const { layout } = this.#shape;
    for (const { handle } of page) {
      const cell = layout.cellAt(handle, this.#everyone.records);
      for (let name = 0; name < this.#filled.length; name++) {
        const number = layout.segment(cell, name);
        if (number === 0) continue;
        if (this.#counts[number]++ === 0) this.#filled[name]++;
        this.#prints[number] = withInt(this.#prints[number], handle);
      }
    }
  }

  /** Goes through every value, once all entries have been added. Each short step gives the fault that it found, if any. */
  *steps(): Generator<string | undefined> {
    for (const [index, name] of this.#shape.rules.segments.entries()) {
      const list = new ValueList(this.#shape, this.#version, name);
      const otherValues = `the live index lists other values of the segment ${name} than the ledger`;
      if (list.count !== this.#filled[index]) yield otherValues;
      let last = Buffer.alloc(0);
      for (let from = 0; from < list.count; from += VALUES_PER_PAGE) {
        for (const { value } of list.slice(from, VALUES_PER_PAGE)) {
          const [bytes, number] = [Buffer.from(value), this.#values.numberOf(index, value)];
          if (bytes.compare(last) <= 0 || this.#counts[number] === 0) yield otherValues;
          last = bytes;
          const segment = { name, value };
          for (const fault of this.#faultsIn(this.#everyone.within(segment), number))
            yield fault && inSegment(segment, fault);
        }
      }
    }
  }

  *#faultsIn(view: SeasonView, number: number): Generator<string | undefined> {
    const { total, rules } = view;
    if (total !== this.#counts[number])
      yield `the live index has ${total} players, and the ledger ${this.#counts[number]}`;
    let print = 0;
    for (let from = 0; from < total; from += MEMBERS_PER_STEP) {
      if (from > 0) yield undefined;
      for (const handle of view.handles(from, MEMBERS_PER_STEP)) print = withInt(print, handle);
    }
    yield print === this.#prints[number] ? undefined : "the live index lists other players, or lists them out of order";
    // A list stores no keys and no counts, so its members are all that can be wrong with it.
    if (total <= longestList(this.#shape.limits)) return;
    // Only counting from the top shows what a dense rank should be.
    if (rules.ties === "dense") for (const walk = new RankingWalk(view); !walk.isDone; ) yield walk.step();
    else
      for (let from = 0; from < total; from += MEMBERS_PER_STEP)
        yield sampleFault(view, from, Math.min(MEMBERS_PER_STEP, total - from));
  }
}
