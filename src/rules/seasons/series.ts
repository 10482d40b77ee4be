/** Which boards feed a series, and the settings that would have a board feed itself. */
import { mayTouch } from "../access.ts";
import { Refusal } from "../refusal.ts";
import type { BoardSettings } from "../settings.ts";
import type { BoardEntry } from "./board-settings.ts";

/** The source patterns of each series board, by its name. */
export type SeriesSources = ReadonlyMap<string, readonly string[]>;

export function namesSource(patterns: readonly string[], board: string): boolean {
  return mayTouch({ boards: patterns }, board);
}

/** The sources of all a board's seasons: a correction can still reach one that has ended. */
export function sourcePatterns({ settings, next, earlier = [] }: BoardEntry): string[] {
  return patternsIn([settings, next, ...earlier.map((past) => past.settings)]);
}

export function patternsIn(all: readonly (BoardSettings | undefined)[]): string[] {
  return [...new Set(all.flatMap((settings) => settings?.series?.sources ?? []))];
}

/** The boards through which a board would feed itself, from it and back to it, each fed by the next. */
export function circleThrough(series: SeriesSources, name: string): string[] | undefined {
  const paths = new Map([[name, [name]]]);
  for (const [board, path] of paths) {
    const sources = [...series.keys()].filter((other) => namesSource(series.get(board) ?? [], other));
    if (sources.includes(name)) return [...path, name];
    for (const source of sources) if (!paths.has(source)) paths.set(source, [...path, source]);
  }
  return undefined;
}

export function refuseCircle(series: SeriesSources, name: string, patterns: readonly string[]): void {
  const circle = circleThrough(new Map(series).set(name, patterns), name);
  if (circle) throw new Refusal("invalid_request", `series: the sources make a circle: ${circle.join(" is fed by ")}`);
}

/** The writer of the events that a series gives itself. */
export const SERIES_AUTHOR = "series";
