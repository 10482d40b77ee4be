/**
 * A stream's segment values are the players of an index that is nested in it. So they live in shared memory, are found
 * by text or by number as players are, and can be listed in order. Value number n is player n − 1 there, and its id is
 * the index of its name, as one digit, and then its text. While it has players, its score is the index of its name.
 */
import { fetched } from "../../memory/slabs.ts";
import type { Rules } from "../../rules/settings.ts";
import { findHandles } from "../players/directory.ts";
import { IdBatch, type Seed } from "../players/id-batch.ts";
import type { Handle, PlayerLayout } from "../players/player-layout.ts";
import { fetchNumbered, handleOfNumber } from "../players/roster.ts";
import type { PlayerTables } from "../version.ts";

/** The index of a segment's name, and its value. */
export type SegmentValue = readonly [name: number, value: string];

export const VALUE_RULES: Rules = {
  columns: [{ name: "name", order: "asc", decimals: 0 }],
  operator: "latest",
  ties: "shared",
  segments: [],
  partitions: 1,
};

const DIGIT_ZERO = 0x30;
export const idOfValue = ([name, value]: SegmentValue): string => `${name}${value}`;
export const textOfId = (id: string): string => id.slice(1);

interface ValueShape {
  readonly layout: PlayerLayout;
  readonly seed: Seed;
  /** No other shape on this thread has it. */
  readonly serial: number;
}

/** The values of a stream with no more than this stay in the cache. */
export const FEW_VALUES = 1024;

// A direct-mapped cache of the texts that this thread has decoded. A number never changes its text.
const CACHED = 1 << 14;
/** For each slot: the shape's serial, and the number. */
const cachedKeys = new Float64Array(CACHED * 2);
const cachedTexts: string[] = new Array(CACHED).fill("");
const asked = new IdBatch();

/** Segment number ↔ value, as of one version or as the writer has them. */
export class ValueNames {
  readonly #shape: ValueShape;
  readonly #tables: PlayerTables;

  constructor(shape: ValueShape, tables: PlayerTables) {
    this.#shape = shape;
    this.#tables = tables;
  }

  /** Of all names, with or without players. */
  get count(): number {
    return this.#tables.playerCount;
  }

  /** 0 for a value that is not known. */
  numberOf(name: number, value: string): number {
    const { layout, seed } = this.#shape;
    asked.encodePrefixed(DIGIT_ZERO + name, value);
    asked.hash(0, seed[0], seed[1]);
    const [handle] = findHandles(layout, this.#tables.directory, asked, 1);
    // The directory's pages are shared with later versions.
    return handle !== 0 && layout.number(handle) < this.count ? layout.number(handle) + 1 : 0;
  }

  /** Empty for 0, and for the number of a later version, which a reader may see in a block that is being changed. */
  textOf(number: number): string {
    if (number === 0 || number > this.count) return "";
    if (!this.#isCached(number)) this.#cache(number, textOfId(this.#shape.layout.id(this.#handleOf(number))));
    return cachedTexts[this.#slotOf(number)];
  }

  /**
   * Readies `textOf` for the values of players whose blocks have been fetched, passing over a handle of 0. Their cache
   * misses overlap, and one call decodes them all. A few values stay cached anyway.
   */
  fetchFor(layout: PlayerLayout, names: number, players: readonly Handle[]): void {
    const { count } = this;
    if (count <= FEW_VALUES) return;
    const missing: number[] = [];
    let cachedLength = 0;
    for (const player of players) {
      for (let name = 0; player !== 0 && name < names; name++) {
        const number = layout.segment(player, name);
        if (this.#isCached(number)) cachedLength += cachedTexts[this.#slotOf(number)].length;
        else if (number !== 0 && number <= count) missing.push(number - 1);
      }
    }
    fetched[0] = cachedLength;
    if (missing.length === 0) return;
    const values = fetchNumbered(this.#shape.layout, this.#tables.roster, missing);
    asked.reserve(values.length, values.length * 256);
    for (let i = 0; i < values.length; i++) this.#shape.layout.copyId(values[i], asked, i);
    const ids = asked.decode(values.length);
    for (let i = 0; i < values.length; i++) this.#cache(missing[i] + 1, textOfId(ids[i]));
  }

  at(number: number): SegmentValue {
    const id = this.#shape.layout.id(this.#handleOf(number));
    return [id.charCodeAt(0) - DIGIT_ZERO, textOfId(id)];
  }

  /** Up to `count` values, from a number on. */
  slice(first: number, count: number): SegmentValue[] {
    return Array.from({ length: Math.min(count, this.count + 1 - first) }, (_, i) => this.at(first + i));
  }

  #slotOf(number: number): number {
    return (number + Math.imul(this.#shape.serial, 0x9e3779b1)) & (CACHED - 1);
  }

  #isCached(number: number): boolean {
    const at = this.#slotOf(number) * 2;
    return cachedKeys[at] === this.#shape.serial && cachedKeys[at + 1] === number;
  }

  #cache(number: number, text: string): void {
    const slot = this.#slotOf(number);
    cachedKeys[slot * 2] = this.#shape.serial;
    cachedKeys[slot * 2 + 1] = number;
    cachedTexts[slot] = text;
  }

  #handleOf(number: number): Handle {
    return handleOfNumber(this.#shape.layout.slabs, this.#tables.roster, number - 1);
  }
}
