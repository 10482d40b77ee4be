/** Checks an index against itself: its order, its table of players and its counts must all agree. */

import type { Engine, Held, Hold, Season } from "../../engine/index.ts";
import { valuePage } from "../../index/groups/group-views.ts";
import { rankedSlice } from "../../index/query/queries.ts";
import { SeasonView, type Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { segmentsNamed } from "../standings/segments.ts";
import { auditCounts } from "./audit-counts.ts";
import { insist, Mismatch, type Tick } from "./mismatch.ts";
import { describeEntry } from "./rankings/entries.ts";
import { lookupFault } from "./rankings/ranking-walk.ts";

const ENTRIES_PER_PAGE = 500;
const ENTRIES_PER_SAMPLE = 32;

/**
 * Checks every entry of the season, or of one partition, and of each segment. A segment's view refuses to list a stranger, so if a name's
 * segments list as many as have a value, they miss nobody. Throws a `Mismatch`.
 */
export async function checkInvariants(whole: Hold, tick: Tick, partition?: number): Promise<void> {
  const hold = partition === undefined ? whole : partOf(whole, partition);
  const withValue = new Map(hold.season.rules.segments.map((name) => [name, 0]));
  await checkRanking(hold, undefined, tick, ({ segments }) => {
    for (const name in segments) withValue.set(name, (withValue.get(name) as number) + 1);
  });
  for (const [name, expected] of withValue) {
    let listed = 0;
    for await (const segment of segmentsNamed(hold, name)) await checkRanking(hold, segment, tick, () => listed++);
    if (listed !== expected)
      throw new Mismatch(`the values of segment ${name} list ${listed} players, but ${expected} belong there`);
  }
}

type Checked = Pick<Held, "season" | "view" | "values">;

function partOf(hold: Hold, partition: number): Checked {
  const [{ shape }, address] = [hold.season.indexOf(partition), hold.version.addresses[partition]];
  return {
    season: hold.season,
    view: (segment) => hold.part(partition, segment),
    values: (name, after, limit) => hold.part(partition) && valuePage([shape], [address], name, after, limit),
  };
}

async function checkRanking(
  hold: Checked,
  segment: Segment | undefined,
  tick: Tick,
  count: (entry: Entry) => void,
): Promise<void> {
  const pause = hold.season.pacer.start();
  const { total } = hold.view(segment);
  for (let from = 0; from < total; from += ENTRIES_PER_PAGE) {
    insist(segment, () => {
      const view = hold.view(segment);
      // One entry more than a page, so that the order is also checked between pages.
      const entries = rankedSlice(view, from, ENTRIES_PER_PAGE + 1);
      entries.slice(0, ENTRIES_PER_PAGE).forEach(count);
      return faultIn(view, entries, from, ENTRIES_PER_PAGE + 1);
    });
    await tick();
    await pause();
  }
}

/** Describes the first fault in `entries`, which the view gave when asked for `count` from a position. */
function faultIn(view: View, entries: readonly Entry[], from: number, count: number): string | undefined {
  const { rules, total } = view;
  if (entries.length !== Math.min(count, total - from)) return `${total} players are counted, but not that many listed`;
  const lost = lookupFault(
    view,
    entries.filter((entry) => entry.playerId !== null),
  );
  if (lost) return lost;
  const unordered = entries.findIndex((entry, i) => i > 0 && view.compare(entries[i - 1], entry) >= 0);
  if (unordered < 0) return undefined;
  return `place ${from + unordered + 1} gives ${describeEntry(rules, entries[unordered])}, who is repeated or out of order`;
}

/** Checks a few entries of one season in memory each time it runs, and takes the seasons in turn. */
export class Sampler {
  readonly #engine: Engine;
  readonly #reported = new WeakSet<Season>();
  #seasons: Iterator<Season, undefined> | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  run(): void {
    const season = this.#nextSeason();
    if (!season) return;
    const segment = this.#random(2) === 0 ? undefined : this.#someSegment(season);
    try {
      insist(segment, () => {
        const { shape } = season.held[this.#random(season.held.length)]?.index ?? {};
        if (!shape) return undefined;
        const view = season.isWhole ? season.view(segment) : new SeasonView(shape, shape.newest, segment);
        const from = this.#random(Math.ceil(view.total / ENTRIES_PER_SAMPLE)) * ENTRIES_PER_SAMPLE;
        return faultIn(view, rankedSlice(view, from, ENTRIES_PER_SAMPLE + 1), from, ENTRIES_PER_SAMPLE + 1);
      });
    } catch (error) {
      if (!(error instanceof Mismatch)) throw error;
      auditCounts(this.#engine).failures++;
      if (this.#reported.has(season)) return;
      this.#reported.add(season);
      this.#engine.context.log.error({ season: season.seasonId }, `the index needs a rebuild: ${error.message}`);
    }
  }

  #someSegment({ held, rules }: Season): Segment | undefined {
    const shape = held.at(this.#random(held.length))?.index.shape;
    if (!shape || shape.segmentCount === 0) return undefined;
    const [name, value] = shape.segmentAt(1 + this.#random(shape.segmentCount));
    return { name: rules.segments[name], value };
  }

  #nextSeason(): Season | undefined {
    const season = this.#seasons?.next().value;
    if (season) return season;
    this.#seasons = this.#engine.context.loadedSeasons.allParts();
    return this.#seasons.next().value;
  }

  #random(below: number): number {
    return this.#engine.context.randomBytes(4).readUInt32LE() % Math.max(1, below);
  }
}
