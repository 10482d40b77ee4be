import type { Address, Slabs } from "../memory/slabs.ts";
import { divisionIndex } from "../rules/leagues/seats.ts";
import type { Rules } from "../rules/settings.ts";
import { type SegmentValue, VALUE_RULES, ValueNames } from "./groups/value-names.ts";
import type { Seed } from "./players/id-batch.ts";
import { type Handle, PlayerLayout } from "./players/player-layout.ts";
import { KeyFormat } from "./set/key-batch.ts";
import type { IndexLimits } from "./set/range.ts";
import { fieldOf, tablesOf, VERSION } from "./version.ts";

/** What a thread must be told to read a season's index. */
export interface ShapeDescription {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
}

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

let serials = 0;

/** How one season's index is laid out. On the writing thread, it also knows the segment values of the newest version. */
export class IndexShape {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly limits: IndexLimits;
  readonly layout: PlayerLayout;
  readonly playerKey: KeyFormat;
  readonly scoreKey: KeyFormat;
  /** No other shape on this thread has it. */
  readonly serial: number = ++serials;
  /** The shapes of the nested indexes, where the rules call for them. */
  readonly valueShape: IndexShape | undefined;
  readonly teamShape: IndexShape | undefined;
  /**
   * How many of the first segments are a league's divisions, whose members the season's own ranking leaves out: a read
   * merges them. It is 0 with dense ties, since those ranks do not add up.
   */
  readonly mergedDivisions: number = 0;
  /** The newest version, on the writing thread. It is 0 once the index has been disposed of. */
  newest: Address = 0;

  constructor(slabs: Slabs, description: ShapeDescription) {
    const { rules, seed, limits } = description;
    this.rules = rules;
    this.seed = seed;
    this.limits = limits;
    const formats = formatsFor(slabs, rules);
    this.layout = formats.layout;
    this.playerKey = formats.playerKey;
    this.scoreKey = formats.scoreKey;
    if (rules.segments.length > 0) this.valueShape = new IndexShape(slabs, { ...description, rules: VALUE_RULES });
    if (this.valueShape && rules.league && rules.ties !== "dense") this.mergedDivisions = rules.league.divisions.length;
    if (rules.teams)
      this.teamShape = new IndexShape(slabs, { ...description, rules: { ...rules, segments: [], teams: undefined } });
  }

  describe(): ShapeDescription {
    return { rules: this.rules, seed: this.seed, limits: this.limits };
  }

  /** The segment values of a version. Undefined if the season declares no segments. */
  valuesAt(version: Address): ValueNames | undefined {
    const { slabs } = this.layout;
    return this.valueShape && new ValueNames(this.valueShape, tablesOf(slabs, fieldOf(slabs, version, VERSION.values)));
  }

  isMergedDivision(segment: number): boolean {
    return segment > 0 && segment <= this.mergedDivisions;
  }

  /** Whether the standing in a player's block puts them in one of the merged divisions. */
  isInMergedDivision(player: Handle): boolean {
    return this.mergedDivisions > 0 && this.isMergedDivision(this.layout.segment(player, divisionIndex(this.rules)));
  }

  get segmentCount(): number {
    return this.valuesAt(this.newest)?.count ?? 0;
  }

  segmentAt(number: number): SegmentValue {
    return (this.valuesAt(this.newest) as ValueNames).at(number);
  }

  /** How many values one name has had, with or without players. */
  valuesEverOf(name: number): number {
    return fieldOf(this.layout.slabs, this.newest, VERSION.valueCounts + name);
  }
}
