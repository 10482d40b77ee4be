import type { Slabs } from "../memory/slabs.ts";
import type { Rules } from "../rules/settings.ts";
import type { Seed } from "./players/id-batch.ts";
import { PlayerLayout } from "./players/player-layout.ts";
import { KeyFormat } from "./set/key-batch.ts";
import type { IndexLimits } from "./set/range.ts";

/** The index of a segment's name, and its value. */
export type SegmentValue = readonly [name: number, value: string];

/** What a thread must be told to read a season's index. */
export interface ShapeDescription {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
  /** Segments in the order they were first seen. */
  readonly segments: readonly SegmentValue[];
}

/**
 * A version is one block of ints. Only a season that declares segments has the last word.
 *
 *     | records (a float) | directory, roster | players, segments | members, different scores | segment table |
 */
export const VERSION = { directory: 2, roster: 3, players: 4, segments: 5, roots: 6, segmentTable: 8 } as const;

interface Formats {
  readonly layout: PlayerLayout;
  readonly playerKey: KeyFormat;
  readonly scoreKey: KeyFormat;
}

const knownFormats = new WeakMap<Slabs, Map<string, Formats>>();

/** Seasons that are laid out alike share these. There are few ways to be laid out, and there can be very many seasons. */
function formatsFor(slabs: Slabs, rules: Rules): Formats {
  const known = knownFormats.get(slabs) ?? new Map<string, Formats>();
  knownFormats.set(slabs, known);
  const name = `${rules.columns.map((column) => column.order)} ${rules.ties} ${rules.segments.length}`;
  let formats = known.get(name);
  if (!formats) {
    const layout = new PlayerLayout(slabs, rules);
    const playerKey = new KeyFormat(layout, rules, "players");
    formats = {
      layout,
      playerKey,
      scoreKey: rules.ties === "dense" ? new KeyFormat(layout, rules, "scores") : playerKey,
    };
    known.set(name, formats);
  }
  return formats;
}

interface Segments {
  readonly values: string[];
  readonly seen: SegmentValue[];
  /** For each name. */
  readonly numbers: readonly Map<string, number>[];
}

function noSegmentsYet(names: readonly string[]): Segments {
  return { values: [""], seen: [], numbers: names.map(() => new Map()) };
}

/** Shared by all seasons that declare none. */
const NO_SEGMENTS = noSegmentsYet([]);

/** How one season's index is laid out. */
export class IndexShape {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
  readonly layout: PlayerLayout;
  readonly playerKey: KeyFormat;
  readonly scoreKey: KeyFormat;
  readonly #segments: Segments;

  constructor(slabs: Slabs, { rules, seed, limits, segments }: ShapeDescription) {
    this.rules = rules;
    this.seed = seed;
    this.limits = limits;
    const formats = formatsFor(slabs, rules);
    this.layout = formats.layout;
    this.playerKey = formats.playerKey;
    this.scoreKey = formats.scoreKey;
    this.#segments = rules.segments.length === 0 ? NO_SEGMENTS : noSegmentsYet(rules.segments);
    for (const [name, value] of segments) this.addSegment(name, value);
  }

  /** By segment number. */
  get segmentValues(): readonly string[] {
    return this.#segments.values;
  }

  get segmentCount(): number {
    return this.#segments.seen.length;
  }

  describe(): ShapeDescription {
    return { rules: this.rules, seed: this.seed, limits: this.limits, segments: this.segmentsAfter(0) };
  }

  /** The segments with a number above `count`, in order. */
  segmentsAfter(count: number): SegmentValue[] {
    return this.#segments.seen.slice(count);
  }

  segmentAt(number: number): SegmentValue {
    return this.#segments.seen[number - 1];
  }

  segmentNumber(name: number, value: string): number | undefined {
    return this.#segments.numbers[name].get(value);
  }

  valuesOf(name: number): ReadonlyMap<string, number> {
    return this.#segments.numbers[name];
  }

  addSegment(name: number, value: string): number {
    const { values, seen, numbers } = this.#segments;
    numbers[name].set(value, values.length);
    seen.push([name, value]);
    return values.push(value) - 1;
  }
}
