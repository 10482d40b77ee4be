import type { Address } from "../../memory/slabs.ts";
import type { Effect } from "../../rules/scores/record.ts";
import type { Standing } from "../../rules/scores/standing.ts";
import type { IndexShape } from "../index-shape.ts";
import { readTallyEnd, wantDetailsEnd } from "../players/details.ts";
import type { Handle } from "../players/player-layout.ts";
import { fetchNumbered, handleOfNumber } from "../players/roster.ts";
import { type PlayerTables, recordsOf } from "../version.ts";

/** An `IndexWriter` on the outer index's arena. */
export interface InnerWriter extends PlayerTables {
  readonly dispensable: boolean;
  apply(effects: readonly Effect[], first: number): void;
  publish(records: number): Address;
  dispose(): Generator<void>;
}
export type OpenWriter = (shape: IndexShape, version: Address) => InnerWriter;

export interface ValueChange {
  readonly number: number;
  /** Needed for a value that the index does not have yet. */
  readonly id?: string;
  readonly after?: Standing;
}

/** An index whose players are segment values: value number n is player n − 1. It has no ledger, and counts its own records. */
export class NestedIndex {
  readonly writer: InnerWriter;
  readonly #shape: IndexShape;
  #version: Address;
  #records: number;
  #publishedRecords: number;

  constructor(open: OpenWriter, shape: IndexShape, version: Address) {
    this.writer = open(shape, version);
    this.#shape = shape;
    this.#version = version;
    this.#records = this.#publishedRecords = recordsOf(shape.layout.slabs, version);
  }

  /** 0 for a value that the index does not have. */
  handleOf(number: number): Handle {
    const { writer } = this;
    return number > writer.playerCount ? 0 : handleOfNumber(this.#shape.layout.slabs, writer.roster, number - 1);
  }

  standingOf(number: number): Standing | undefined {
    const handle = this.handleOf(number);
    return handle === 0 ? undefined : this.#shape.layout.standing(handle, undefined);
  }

  /** The last number of a value's tally, which takes less to read than their standing. */
  tallyEndOf(number: number): number | undefined {
    const { layout } = this.#shape;
    const handle = this.handleOf(number);
    return handle === 0 ? undefined : readTallyEnd(layout.slabs, layout.details(handle));
  }

  /** Fetches the standings of values. Those that the index does not have, and 0, are passed over. */
  fetch(numbers: readonly number[]): void {
    const { layout } = this.#shape;
    const { playerCount, roster } = this.writer;
    const players: number[] = [];
    for (const number of numbers) if (number > 0 && number <= playerCount) players.push(number - 1);
    const handles = fetchNumbered(layout, roster, players);
    layout.fetchDetails(handles);
    for (const handle of handles) wantDetailsEnd(layout.slabs, layout.details(handle));
    layout.slabs.fetch();
  }

  /** A value may be named once in a call. */
  apply(changes: readonly ValueChange[]): void {
    const effects = changes.map(({ number, id, after }): Effect => {
      const handle = this.handleOf(number);
      const stamp = handle === 0 ? 0 : this.#shape.layout.stamp(handle);
      // A standing that no version has shown needs no undo cell.
      const previous = stamp > this.#publishedRecords ? -1 : stamp - 1;
      const newPlayerId = handle === 0 ? id : undefined;
      return { player: number - 1, handle, previous, newPlayerId, erased: false, standIn: undefined, time: 0, after };
    });
    this.writer.apply(effects, this.#records);
    this.#records += effects.length;
  }

  /** Versions of the outer index share one of this for as long as it is unchanged. */
  publish(): Address {
    if (this.#version === 0 || this.#records > this.#publishedRecords)
      this.#version = this.writer.publish(this.#records);
    this.#publishedRecords = this.#records;
    return this.#version;
  }
}
