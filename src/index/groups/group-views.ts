/** Reads of a version's segments as a whole: their values, and the teams. Any thread may make them. */
import type { Address } from "../../memory/slabs.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { IndexShape } from "../index-shape.ts";
import { nameIndex, SeasonView, segmentOrder } from "../query/season-view.ts";
import type { Place, Teams } from "../query/view.ts";
import { VERSION } from "../version.ts";
import { textOfId } from "./value-names.ts";

export interface ValueCount {
  readonly value: string;
  readonly players: number;
}

export const byBytes = (a: string, b: string): number => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** The values of one name that have players, in one stream, in byte order. */
export class ValueList {
  readonly count: number;
  readonly #shape: IndexShape;
  readonly #version: Address;
  readonly #view: SeasonView;
  /** The position of the name's first value among those of all names. */
  readonly #start: number;

  constructor(shape: IndexShape, version: Address, name: string) {
    const score = [nameIndex(shape.rules, name)];
    this.#shape = shape;
    this.#version = version;
    this.#view = new SeasonView(shape.valueShape as IndexShape, shape.layout.slabs.int(version, VERSION.values));
    this.#start = this.#view.countBetter(score);
    this.count = this.#view.countAtLeast(score) - this.#start;
  }

  slice(from: number, count: number): ValueCount[] {
    return this.#view.slice(this.#start + from, Math.min(count, this.count - from)).map(({ playerId, player }) => ({
      value: textOfId(playerId as string),
      players: segmentOrder(this.#shape, this.#version, player + 1).total,
    }));
  }

  /** How many values come before this text or equal it. */
  countThrough(text: string): number {
    let low = 0;
    for (let high = this.count; low < high; ) {
      const middle = (low + high) >> 1;
      if (byBytes(this.slice(middle, 1)[0].value, text) <= 0) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}

/** Up to `limit` values that have players in any partition, in byte order, from the first that comes after `after`. */
export function valuePage(
  shapes: readonly IndexShape[],
  addresses: readonly Address[],
  name: string,
  after: string,
  limit: number,
): ValueCount[] {
  const pages = shapes.map((shape, partition) => {
    const list = new ValueList(shape, addresses[partition], name);
    return list.slice(list.countThrough(after), limit);
  });
  return mergeValuePages(pages, limit);
}

/** The first `limit` values of the partitions' pages together. */
export function mergeValuePages(pages: readonly ValueCount[][], limit: number): ValueCount[] {
  if (pages.length === 1) return pages[0];
  const counts = new Map<string, number>();
  for (const { value, players } of pages.flat()) counts.set(value, (counts.get(value) ?? 0) + players);
  const values = Array.from(counts, ([value, players]) => ({ value, players }));
  return values.sort((a, b) => byBytes(a.value, b.value)).slice(0, limit);
}

export function refuseWithoutTeams(): never {
  throw new Refusal("invalid_request", "this season ranks no teams, since its board's settings have no `teams`");
}

/** The teams at one version of a season without partitions. */
export class TeamView extends SeasonView implements Teams {
  readonly #memberShape: IndexShape;
  readonly #memberVersion: Address;

  constructor(shape: IndexShape, version: Address) {
    super(shape.teamShape ?? refuseWithoutTeams(), shape.layout.slabs.int(version, VERSION.teams));
    this.#memberShape = shape;
    this.#memberVersion = version;
  }

  membersOf(team: Place): number {
    return segmentOrder(this.#memberShape, this.#memberVersion, team.player + 1).total;
  }
}
