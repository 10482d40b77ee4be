import { Refusal } from "../../rules/refusal.ts";
import { compareScores } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import { mapAll } from "./miss.ts";
import { nameIndex, type Segment } from "./season-view.ts";
import type { Entry, Place, View } from "./view.ts";

export type PageStart = { readonly offset: number } | { readonly after: Place } | { readonly before: Place };

export interface RankedPage {
  /** The position of the first entry, counted from 0. */
  readonly offset: number;
  readonly entries: Entry[];
}

export function page(view: View, start: PageStart, limit: number): RankedPage {
  if ("offset" in start) return { offset: start.offset, entries: rankedSlice(view, start.offset, limit) };
  const spot = view.around("after" in start ? start.after : start.before);
  if (!spot) throw new Refusal("invalid_cursor", "the cursor names no place in this season");
  if ("after" in start) return page(view, { offset: spot.through }, limit);
  return page(view, { offset: Math.max(0, spot.before - limit) }, Math.min(limit, spot.before));
}

export function rankedSlice(view: View, from: number, count: number): Entry[] {
  const entries = view.slice(from, count);
  if (entries.length === 0) return entries;
  setRanks(view, [entries[0]]);
  const inOrder = ranksOfRun(view.rules, entries, from, entries[0].rank);
  for (let i = 1; i < entries.length; i++) entries[i].rank = inOrder[i];
  return entries;
}

/** The ranks of a run of neighbours, from that of its first, which stands at position `from`. */
function ranksOfRun({ ties, columns }: Rules, entries: readonly Entry[], from: number, firstRank: number): number[] {
  let rank = firstRank;
  return entries.map((entry, i) => {
    if (i > 0 && (ties === "earliest" || compareScores(columns, entries[i - 1].score, entry.score))) {
      rank = ties === "dense" ? rank + 1 : from + i + 1;
    }
    return rank;
  });
}

export function setRanks(view: View, entries: readonly Entry[]): void {
  if (view.rules.ties === "dense") {
    const better = mapAll(entries, ({ score }) => view.countBetterScores(score));
    for (let i = 0; i < entries.length; i++) entries[i].rank = better[i] + 1;
    return;
  }
  const above = view.countAbove(entries);
  for (let i = 0; i < entries.length; i++) entries[i].rank = above[i] + 1;
}

/** The ranked entries of these players, in the order asked. */
export function ranks(view: View, playerIds: readonly string[]): (Entry | undefined)[] {
  const entries = view.find(playerIds);
  setRanks(
    view,
    entries.filter((entry) => entry !== undefined),
  );
  return entries;
}

/** The segment of this name that a ranked player is in. `view` is of the whole season. */
export function ownSegment(view: View, playerId: string, name: string): Segment | undefined {
  nameIndex(view.rules, name);
  const segments = view.find([playerId])[0]?.segments;
  return segments && Object.hasOwn(segments, name) ? { name, value: segments[name] as string } : undefined;
}

/** 100 × the players not ranked above ÷ all. */
export function percentile(view: View, entry: Entry): number {
  const above = view.rules.ties === "dense" ? view.countBetter(entry.score) : entry.rank - 1;
  return (100 * (view.total - above)) / view.total;
}

export function neighbors(view: View, playerId: string, radius: number): Entry[] | undefined {
  const [entry] = view.find([playerId]);
  if (!entry) return undefined;
  const position = view.positionOf(entry);
  const from = Math.max(0, position - radius);
  return rankedSlice(view, from, position - from + 1 + radius);
}

/** These players, best first, with their global ranks; and their ranks among themselves. A repeated id counts once. */
export function friends(view: View, playerIds: readonly string[]): { entries: Entry[]; ranks: number[] } {
  const sorted = ranks(view, playerIds)
    .filter((entry) => entry !== undefined)
    .sort((a, b) => a.rank - b.rank || view.compare(a, b));
  const entries = sorted.filter((entry, i) => i === 0 || entry.handle !== sorted[i - 1].handle);
  return { entries, ranks: ranksOfRun(view.rules, entries, 0, 1) };
}
