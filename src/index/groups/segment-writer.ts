import type { Address } from "../../memory/slabs.ts";
import { divisionIndex } from "../../rules/leagues/seats.ts";
import { emptyStanding, type Standing } from "../../rules/scores/standing.ts";
import type { IndexShape } from "../index-shape.ts";
import type { Handle } from "../players/player-layout.ts";
import { isList, openOrder, type Roots, type StoredOrder } from "../set/order.ts";
import { Ranking } from "../set/ranking.ts";
import type { RankingContext } from "../set/sorted-ranking.ts";
import { fieldOf, VERSION } from "../version.ts";
import { NestedIndex, type OpenWriter, type ValueChange } from "./nested-index.ts";
import { SegmentTable } from "./segment-table.ts";
import { Teams } from "./teams.ts";
import { FEW_VALUES, idOfValue, type SegmentValue, ValueNames } from "./value-names.ts";

/** Up to this many sorted rankings stay open between commits, which spares busy segments being opened for each. */
const MOST_OPEN = 4096;
const FEW_OPEN = 16;
const SEGMENTS_PER_STEP = 1024;

/**
 * The writer's side of a stream's segments: their values, their rankings and the teams. A commit costs what it touches.
 * A list is changed straight in the table, and only a sorted ranking has an object that lasts.
 */
export class SegmentWriter {
  readonly names: ValueNames;
  readonly teams: Teams | undefined;
  readonly #context: RankingContext;
  readonly #table: SegmentTable;
  readonly #values: NestedIndex;
  /** For each name. */
  readonly #valueCounts: number[];
  readonly #numbers: number[];
  readonly #open = new Map<number, Ranking>();
  /** The open rankings whose roots in the table are out of date. */
  readonly #touched = new Map<number, Ranking>();
  /** The segments that have gained their first player or lost their last. */
  readonly #filledOrEmptied = new Set<number>();
  /** After a load: the segments up to this number have yet to be listed as values and ranked as teams. */
  #underived = 0;

  constructor(context: RankingContext, shape: IndexShape, version: Address, open: OpenWriter) {
    const field = (index: number): number => fieldOf(context.arena.slabs, version, index);
    const valueShape = shape.valueShape as IndexShape;
    this.#context = context;
    this.#values = new NestedIndex(open, valueShape, field(VERSION.values));
    this.names = new ValueNames(valueShape, this.#values.writer);
    this.#table = new SegmentTable(context.arena, field(VERSION.segmentTable), this.names.count);
    this.#valueCounts = shape.rules.segments.map((_, name) => field(VERSION.valueCounts + name));
    this.#numbers = shape.rules.segments.map(() => 0);
    if (shape.teamShape)
      this.teams = new Teams(shape, new NestedIndex(open, shape.teamShape, field(VERSION.teams)), this);
  }

  /** Whether a new writer could take over quickly. */
  get dispensable(): boolean {
    return this.#open.size < FEW_OPEN && this.#values.writer.dispensable && (this.teams?.dispensable ?? true);
  }

  /** For each name, the number of a standing's value, or 0. A new value gets the next. They last until the next call. */
  numbersFor(player: Handle, { memberships }: Standing): readonly number[] {
    const numbers = this.#numbers;
    for (let name = 0; name < numbers.length; name++) {
      const held = this.#context.shape.layout.segment(player, name);
      const value = memberships[name]?.value;
      numbers[name] = !value ? 0 : value === this.names.textOf(held) ? held : this.#numberOf(name, value);
    }
    return numbers;
  }

  /** Gives new values the next numbers. */
  addValues(values: readonly SegmentValue[]): void {
    const first = this.#table.count + 1;
    this.#values.apply(values.map((value, i) => ({ number: first + i, id: idOfValue(value) })));
    for (const [name] of values) {
      this.#table.grow();
      this.#valueCounts[name]++;
    }
  }

  /** Gives a league's divisions the first numbers, which leave room in a player's block for their previous result. */
  addDivisions(): void {
    const { rules } = this.#context.shape;
    if (rules.league && this.#table.count === 0)
      this.addValues(rules.league.divisions.map((division) => [divisionIndex(rules), division]));
  }

  /** Fetches what a change needs of the segments of players whose blocks have been fetched. */
  fetchFor(players: readonly Handle[]): void {
    if (this.#table.count <= FEW_VALUES) return;
    const { layout } = this.#context.shape;
    const names = this.#valueCounts.length;
    for (const player of players) {
      for (let name = 0; name < names; name++) {
        const number = layout.segment(player, name);
        if (number !== 0) this.#table.want(number);
      }
    }
    layout.slabs.fetch();
    this.names.fetchFor(layout, names, players);
    this.teams?.fetchFor(players);
  }

  /** Fetches what `orderOf` needs. */
  fetchLists(numbers: Iterable<number>): void {
    const { slabs } = this.#context.arena;
    for (const number of numbers) slabs.want(this.#table.get(number).members);
    slabs.fetch();
  }

  isList(number: number): boolean {
    return !this.#open.has(number) && isList(this.#table.get(number));
  }

  add(number: number, player: Handle): void {
    const ranking = this.#edit(number);
    ranking.add(player);
    if (ranking.isList) this.#store(number, ranking.publish());
    else this.#keepOpen(number, ranking);
  }

  remove(number: number, player: Handle): void {
    const ranking = this.#edit(number);
    ranking.remove(player);
    if (ranking.isList) this.#store(number, ranking.publish());
    else this.#keepOpen(number, ranking);
  }

  /** Adds a player to a segment that is being loaded in order. False if it is sorted, and they do not come last. */
  restore(number: number, player: Handle): boolean {
    const ranking = this.#edit(number);
    const isInOrder = ranking.restore(player);
    if (ranking.isList) this.#table.set(number, ranking.publish());
    else this.#keepOpen(number, ranking);
    return isInOrder;
  }

  endRestore(): void {
    for (const ranking of this.#touched.values()) ranking.endRestore();
    this.#underived = this.#table.count;
  }

  /** A segment's members as they stand. It is for the teams, which are derived once the table is up to date. */
  orderOf(number: number): StoredOrder {
    const { shape, idCode } = this.#context;
    return openOrder(shape, this.#table.get(number), Number.MAX_SAFE_INTEGER, idCode);
  }

  /** After a load, works out all that follows from the rankings, pausing now and then. */
  *deriveAll(): Generator<void> {
    while (this.#underived > 0) {
      for (let left = SEGMENTS_PER_STEP; left > 0 && this.#underived > 0; left--) {
        const number = this.#underived--;
        this.#filledOrEmptied.add(number);
        if (this.teams?.name === this.names.at(number)[0]) this.teams.recount(number);
      }
      this.#derive();
      yield;
    }
  }

  /** Fills in the segments' fields of a new version. */
  publishInto(version: Address): void {
    const { slabs } = this.#context.arena;
    if (this.#underived > 0) Array.from(this.deriveAll());
    this.#derive();
    slabs.setInt(version, VERSION.segmentTable, this.#table.address);
    slabs.setInt(version, VERSION.values, this.#values.publish());
    slabs.setInt(version, VERSION.teams, this.teams?.publish() ?? 0);
    for (let name = 0; name < this.#valueCounts.length; name++)
      slabs.setInt(version, VERSION.valueCounts + name, this.#valueCounts[name]);
  }

  /** Retires everything, pausing now and then. */
  *dispose(): Generator<void> {
    for (let number = 1; number <= this.#table.count; number++) {
      this.#edit(number).dispose();
      if (number % SEGMENTS_PER_STEP === 0) yield;
    }
    this.#table.dispose();
    yield* this.#values.writer.dispose();
    if (this.teams) yield* this.teams.dispose();
  }

  #numberOf(name: number, value: string): number {
    const number = this.names.numberOf(name, value);
    if (number === 0) this.addValues([[name, value]]);
    return number || this.#table.count;
  }

  #edit(number: number): Ranking {
    return this.#open.get(number) ?? new Ranking(this.#context, this.#table.get(number));
  }

  #keepOpen(number: number, ranking: Ranking): void {
    if (this.#touched.has(number)) return;
    this.#open.set(number, ranking);
    this.#touched.set(number, ranking);
  }

  #store(number: number, roots: Roots): void {
    const { members, scores } = this.#table.get(number);
    if ((members === 0) !== (roots.members === 0)) this.#filledOrEmptied.add(number);
    if (members !== roots.members || scores !== roots.scores) this.#table.set(number, roots);
  }

  /** Brings the table, the list of values and the teams up to date with the rankings. */
  #derive(): void {
    for (const [number, ranking] of this.#touched) {
      this.#store(number, ranking.publish());
      if (ranking.isList) this.#open.delete(number);
    }
    this.#touched.clear();
    if (this.#open.size > MOST_OPEN) this.#open.clear();
    if (this.#filledOrEmptied.size > 0) {
      this.#values.apply(Array.from(this.#filledOrEmptied, (number) => this.#listing(number)));
      this.#filledOrEmptied.clear();
    }
    this.teams?.derive();
  }

  #listing(number: number): ValueChange {
    const after = emptyStanding();
    if (this.#table.get(number).members !== 0) after.score = [this.names.at(number)[0]];
    return { number, after };
  }
}
