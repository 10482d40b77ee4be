import type { Slabs } from "../memory/slabs.ts";
import type { Rules } from "../rules/settings.ts";
import type { Seed } from "./id-batch.ts";
import { KeyFormat } from "./key-batch.ts";
import { PlayerLayout } from "./player-layout.ts";
import type { IndexLimits } from "./range.ts";

/** What a thread must be told to read a season's index. */
export interface ShapeDescription {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
  /** Segments in the order they were first seen, each as the index of its name and its value. */
  readonly segments: readonly (readonly [name: number, value: string])[];
}

/**
 * A version is one block of ints. Ranking 0 is the whole season, and ranking n is segment n.
 *
 *     | records (a float) | directory, roster | players, rankings | for each ranking: its members, its different scores |
 */
export const VERSION = { directory: 2, roster: 3, players: 4, rankings: 5, ints: 6 } as const;

/** How one season's index is laid out. */
export class IndexShape {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
  readonly layout: PlayerLayout;
  readonly playerKey: KeyFormat;
  readonly scoreKey: KeyFormat;
  /** By segment number. */
  readonly segmentValues: string[] = [""];
  readonly #segments: (readonly [number, string])[] = [];
  readonly #numbers: Map<string, number>[];

  constructor(slabs: Slabs, { rules, seed, limits, segments }: ShapeDescription) {
    this.rules = rules;
    this.seed = seed;
    this.limits = limits;
    this.layout = new PlayerLayout(slabs, rules);
    this.playerKey = new KeyFormat(this.layout, rules, "players");
    this.scoreKey = rules.ties === "dense" ? new KeyFormat(this.layout, rules, "scores") : this.playerKey;
    this.#numbers = rules.segments.map(() => new Map());
    for (const [name, value] of segments) this.addSegment(name, value);
  }

  describe(): ShapeDescription {
    return { rules: this.rules, seed: this.seed, limits: this.limits, segments: this.#segments };
  }

  segmentNumber(name: number, value: string): number | undefined {
    return this.#numbers[name].get(value);
  }

  valuesOf(name: number): ReadonlyMap<string, number> {
    return this.#numbers[name];
  }

  addSegment(name: number, value: string): number {
    const number = this.segmentValues.push(value) - 1;
    this.#segments.push([name, value]);
    this.#numbers[name].set(value, number);
    return number;
  }
}
