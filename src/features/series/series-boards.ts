import type { Engine } from "../../engine/index.ts";
import { type SeriesSources, sourcePatterns } from "../../rules/seasons/series.ts";
import { perEngine } from "../per-engine.ts";

/** The boards that are a series in any of their seasons. It follows the catalog. */
export const seriesBoardsOf = perEngine(({ boards: { entries }, context }: Engine): SeriesSources => {
  const series = new Map<string, readonly string[]>();
  const take = (name: string): void => {
    const entry = entries.get(name);
    const patterns = entry ? sourcePatterns(entry) : [];
    if (patterns.length > 0) series.set(name, patterns);
    else series.delete(name);
  };
  for (const [name] of entries.entries()) take(name);
  context.catalog.listen(entries.kind, (documents) => {
    for (const { key } of documents) take(key);
  });
  return series;
});
