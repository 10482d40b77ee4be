/**
 * The limit on a segment's values. Only a value with ranked players counts, and only a record that names a value is
 * refused. An unban, an admission or a void may fill one past the limit: a correction is never refused for room, and
 * the index has no limit of its own.
 */
import { ValueList } from "../../index/groups/group-views.ts";
import type { IndexShape } from "../../index/index-shape.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { listedScore } from "../../rules/scores/standing.ts";

/** The room that one segment name has during one commit. A value that the commit empties makes room in the next. */
export class SegmentRoom {
  readonly #shape: IndexShape;
  readonly #name: number;
  readonly #limit: number;
  /** The values that the commit gives their first players, as far as its records have been looked through. */
  readonly #filled = new Set<string>();
  #recordsSeen = 0;
  #countBefore: number | undefined;

  constructor(shape: IndexShape, name: number, limit: number) {
    this.#shape = shape;
    this.#name = name;
    this.#limit = limit;
  }

  /** `records` are those of the commit so far. Each fills one value at most, so far from the limit nothing is looked up. */
  admits(value: string, records: readonly LedgerRecord[]): boolean {
    const shape = this.#shape;
    if (shape.valuesEverOf(this.#name) + records.length < this.#limit) return true;
    this.#countBefore ??= new ValueList(shape, shape.newest, shape.rules.segments[this.#name]).count;
    if (this.#countBefore + records.length < this.#limit || this.#hasPlayers(value)) return true;
    for (; this.#recordsSeen < records.length; this.#recordsSeen++) {
      const { after } = records[this.#recordsSeen];
      const held = after && listedScore(after) && after.memberships[this.#name]?.value;
      if (held && !this.#hasPlayers(held)) this.#filled.add(held);
    }
    return this.#filled.has(value) || this.#countBefore + this.#filled.size < this.#limit;
  }

  #hasPlayers(value: string): boolean {
    const shape = this.#shape;
    return new SeasonView(shape, shape.newest, { name: shape.rules.segments[this.#name], value }).total > 0;
  }
}
