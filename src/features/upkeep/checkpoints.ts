/** Loads the big seasons that have no table at start, and writes their checkpoints. */

import {
  type Engine,
  PRELOAD,
  PRELOAD_RECORDS,
  type Season,
  SeasonTable,
  writeCheckpoint,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Placement } from "../placement.ts";
import { readable } from "../standings/stored-seasons.ts";

const QUIET_MS = 30_000;
/** A busy season gets no checkpoint for fewer new records than this, which replay in about ten seconds. */
const BUSY_RECORDS = 4_000_000;

export async function preloadSeasons(engine: Engine): Promise<void> {
  const { catalog, log } = engine.context;
  for await (const page of catalog.pages(PRELOAD)) {
    for (const { key } of page) {
      try {
        const { season } = await readable(engine, key);
        if (season instanceof SeasonTable) continue;
        log.info({ season: key, players: season.playerCount, version: season.version }, "loaded");
      } catch (error) {
        // A season that is gone or damaged refuses its own requests. The others can still be served.
        if (!(error instanceof Refusal)) throw error;
      }
    }
  }
}

/**
 * Writing a player costs a fraction of replaying a record. Under load a checkpoint is written once there is a record to
 * replay for each player, and when the season is quiet or the node is stopping, as soon as it saves a fair part.
 */
export async function writeCheckpoints(engine: Engine, placement: Placement, stopping = false): Promise<void> {
  const { home, store, clock } = engine.context;
  const isDue = (season: Season): boolean => {
    // An approved season has a table instead.
    if (season.entry.life.status === "FINAL") return false;
    const quiet = stopping || clock() - season.versions.newestCommittedAt > QUIET_MS;
    const worthwhile = quiet ? season.playerCount / 8 : Math.max(season.playerCount, BUSY_RECORDS);
    return season.records - season.checkpointed >= Math.max(PRELOAD_RECORDS, worthwhile);
  };
  for (const season of [...home.accounting.big].filter(isDue)) {
    if (!season.disposed && (await placement.ownsBoard(season.entry.boardId))) await writeCheckpoint(store, season);
  }
}
