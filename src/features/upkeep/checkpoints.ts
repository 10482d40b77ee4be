/** Loads the big seasons that have no table at start, and writes checkpoints. */

import {
  type Engine,
  MIDDLING_RECORDS,
  type Partition,
  PRELOAD,
  PRELOAD_RECORDS,
  type Season,
  SeasonTable,
  writeCheckpoint,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import { DAY_MS } from "../../rules/time.ts";
import type { Placement } from "../placement.ts";
import { readable } from "../standings/stored-seasons.ts";

const QUIET_MS = 30_000;
/** A season's partitions fall quiet together. Their writers take turns, so that they do not all load the database at once. */
const TURN_MS = 5000;
/** A busy season gets no checkpoint for fewer new records than this, which replay in about ten seconds. */
const BUSY_RECORDS = 4_000_000;
const LONG_RUNNING_MS = 7 * DAY_MS;

export async function preloadSeasons(engine: Engine): Promise<void> {
  const { catalog, log, spread } = engine.context;
  // The cluster has loaded this node's share of them.
  if (spread.holders) return;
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
  const { home, store, spread, clock } = engine.context;
  const { holders } = spread;
  /** For the whole season, or for one of its partitions. */
  const isDue = (season: Season, own?: Partition): boolean => {
    const [part, players] = own ? [own, own.index.playerCount] : [season, season.playerCount];
    const shares = own ? season.rules.partitions : 1;
    const quiet = stopping || clock() - season.versions.newestCommittedAt > QUIET_MS + (own?.number ?? 0) * TURN_MS;
    const worthwhile = quiet ? players / 8 : Math.max(players, BUSY_RECORDS / shares);
    return !season.disposed && part.records - part.checkpointed >= Math.max(PRELOAD_RECORDS / shares, worthwhile);
  };
  // An approved season has a table instead.
  for (const season of [...home.accounting.big].filter(({ entry }) => entry.life.status !== "FINAL")) {
    const { boardId, rules } = season.entry;
    if (holders && rules.partitions > 1) {
      for (const own of season.held) {
        const isMine = own.isHeld && holders.writesHere(boardId, own.number);
        if (isMine && isDue(season, own)) await writeCheckpoint(store, season, own);
      }
    } else if (isDue(season) && (await placement.ownsBoard(boardId)) && !season.disposed)
      await writeCheckpoint(store, season);
  }
}

/** A small season that runs for years, such as an all-time board's, would otherwise replay them all at each load. */
export async function checkpointLongRunning(
  engine: Engine,
  placement: Placement,
  stopping: AbortSignal,
): Promise<void> {
  const { home, store, clock } = engine.context;
  const isDue = (season: Season): boolean => {
    const { openedAt, life } = season.entry;
    if (openedAt > clock() - LONG_RUNNING_MS || isFrozen(life) || season.disposed || !season.isWhole) return false;
    return season.records - season.checkpointed >= Math.max(MIDDLING_RECORDS, season.playerCount);
  };
  for (const season of [...home.accounting.middling].filter(isDue)) {
    if (stopping.aborted) return;
    if ((await placement.ownsBoard(season.entry.boardId)) && isDue(season)) await writeCheckpoint(store, season);
  }
}
