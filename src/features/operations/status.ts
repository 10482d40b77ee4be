import { hostname } from "node:os";
import type { Status } from "../../contract/api/status.ts";
import type { Engine, PartitionWriter, Season } from "../../engine/index.ts";
import { timeText } from "../../rules/time.ts";
import type { Feature, Parts } from "../feature.ts";
import { copiesOf, rankedHere } from "./copies.ts";
import { largestSeasons, ledgerBytesOf } from "./largest-seasons.ts";

export function statusFeature({ engine, placement }: Parts): Feature {
  const { store, loadedSeasons, clock } = engine.context;
  const startedAt = timeText(clock());
  return {
    handlers: {
      memoryInUse: async () => memoryOf(engine),
      async status({ query }) {
        const seasons = largestSeasons(engine, query.limit);
        const partitionWriters = new Map(
          Array.from(engine.boards.inUse(), (board) => [board.id, board.partitionWriters]),
        );
        const described = await Promise.all(
          seasons.map((season) => describe(engine, season, partitionWriters.get(season.entry.boardId))),
        );
        return {
          node: placement.report?.().node ?? hostname(),
          started_at: startedAt,
          database: store.shared ? "postgres" : "sqlite",
          boards: engine.boards.entries.size,
          loaded_seasons: loadedSeasons.size,
          writes_refused: engine.writer.refusal?.message,
          memory: memoryOf(engine),
          sealing: await sealingOf(engine),
          seasons: described,
          copies: await copiesOf(engine, placement, query.limit),
        };
      },
    },
  };
}

export function memoryOf({ context: { home, loadedSeasons, duplicateBudget } }: Engine): Status["memory"] {
  let index = 0;
  for (const season of loadedSeasons.allParts()) index += season.memoryBytes;
  return {
    index_bytes: index,
    kept_versions_bytes: home.publisher.keptBytes,
    table_cache_bytes: loadedSeasons.tables.cachedBytes,
    duplicate_table_bytes: duplicateBudget.usedBytes,
    resident_bytes: process.memoryUsage.rss(),
  };
}

async function sealingOf({ context }: Engine): Promise<Status["sealing"]> {
  const { rowBytes, blockBytes, waitingBytes, held } = await context.store.sealing.report();
  return { sealed_bytes: rowBytes, block_bytes: blockBytes, waiting_bytes: waitingBytes, held };
}

async function describe(
  engine: Engine,
  season: Season,
  partitionWriters: readonly PartitionWriter[] = [],
): Promise<Status["seasons"][0]> {
  const { store } = engine.context;
  const { stream, life } = season.entry;
  const inMemory = {
    season_id: season.seasonId,
    status: life.status,
    total_players: rankedHere(season),
    held_partitions: season.isWhole ? undefined : season.held.map(({ number }) => number),
    leaderboard_version: season.version,
    freshness_seconds: engine.freshnessSeconds(season),
    outcomes: { ...season.outcomes },
    queued: partitionWriters.reduce((total, partitionWriter) => total + partitionWriter.queuedFor(stream), 0),
    memory_bytes: season.memoryBytes,
  };
  const [bytes, [last]] = await Promise.all([
    ledgerBytesOf(store, season),
    store.shared ? store.ledger.rowsHolding(stream, [Number.MAX_SAFE_INTEGER]) : [],
  ]);
  return {
    ...inMemory,
    lag_versions: Math.max(0, (last?.version ?? 0) - season.version),
    ledger_bytes: bytes,
  };
}
