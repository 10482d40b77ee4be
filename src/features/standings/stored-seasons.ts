/** Reads on the engine's thread that a frozen season's table can answer, so that the season need not be loaded. */

import { type Board, type Engine, type Held, type Season, SeasonTable } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import { withBans } from "../holders/live-season.ts";
import { holdVersion } from "./past-versions.ts";

/** About as many as a thread's cache of blocks holds. */
const CACHED_PLAYERS = 500_000;

/** What reads its rankings or its players' ids must go through `fetching`. */
export type ReadableSeason = Season | SeasonTable | GatheredSeason;

/** A target's table, or else its season, here or gathered from its holders, with everything that any node has committed to it. */
export async function readable(engine: Engine, target: string): Promise<{ board: Board; season: ReadableSeason }> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  const board = await engine.boards.get(boardOf(target));
  return { board, season: await readableEntry(engine, board, await board.resolve(labelOf(target))) };
}

export async function readableEntry(engine: Engine, board: Board, entry: SeasonEntry): Promise<ReadableSeason> {
  const table = await engine.context.loadedSeasons.table(entry, board.entry.seed, true);
  return table ?? withBans(engine, board, entry);
}

/** Release it when done. A version with other standings than the table's loads the season. */
export async function holdReadable(engine: Engine, season: ReadableSeason, version: number): Promise<Held> {
  if (!(season instanceof SeasonTable || season instanceof GatheredSeason)) return holdVersion(engine, season, version);
  if (version > season.version)
    throw new Refusal("not_found", `${season.seasonId} has no version ${version}; its newest is ${season.version}`);
  if (season instanceof GatheredSeason) return season.hold(version);
  if (version >= season.milestones.changed) return season.hold();
  const board = await engine.boards.get(boardOf(season.seasonId));
  return holdReadable(engine, await withBans(engine, board, season.entry), version);
}

/**
 * For going through every cohort or team. Their members lie all over a table, so one that the cache cannot hold would be
 * fetched a block for each player, and loading the season is quicker. So it is than asking a holder for each group.
 */
export async function forEveryGroup(engine: Engine, season: ReadableSeason): Promise<ReadableSeason> {
  const { league, teams } = season.rules;
  if (!league && !teams) return season;
  const isScattered =
    season instanceof GatheredSeason || (season instanceof SeasonTable && season.view().total > CACHED_PLAYERS);
  return isScattered ? (await engine.season(season.seasonId)).season : season;
}
