/** All that features may use of the engine. The linter keeps them from importing anything else of it. */
export { Catalog, type Table } from "./catalog.ts";
export { type Annotation, awaitPause } from "./commit/annotate.ts";
export { commit, commitTogether } from "./commit/commit.ts";
export { include, recover } from "./commit/manifests.ts";
export type { Content } from "./commit/prepare.ts";
export type { Context, RuleSwitch } from "./context.ts";
export type { Engine } from "./engine.ts";
export { type Gateway, STALE_SECONDS, type Write, type WriteOptions } from "./gateway.ts";
export { writeCheckpoint } from "./ledger/checkpoint.ts";
export { type CheckpointId, eraseFromCheckpoint, newestCheckpoint } from "./ledger/checkpoint-erasure.ts";
export { follow, readHistories, readRecords, type StoredRecord, type Walk } from "./ledger/history.ts";
export {
  adjustmentsOfPlayers,
  type FoundRecord,
  indexEntriesOf,
  playerIndexKey,
  ROW_FOR_REVIEW,
  ROW_WITH_ADJUSTMENTS,
  rowIndexKey,
} from "./ledger/ledger-index.ts";
export { segmentCorrection } from "./ledger/misread-segments.ts";
export type { PacedLedger } from "./ledger/paced-ledger.ts";
export { buildSeason, catchUp, type Replayed } from "./ledger/replay.ts";
export {
  type Head,
  NO_HEAD,
  type Position,
  partitionStream,
  partitionsOf,
  positionAt,
  type SeasonCommit,
  type StreamCommit,
  seasonCommits,
  startOf,
  streamCommits,
  streamsOf,
  versionOfRecord,
} from "./ledger/season-log.ts";
export { coalesce, nextTurn, type Pacer, sleep, within } from "./pacer.ts";
export { ERASED } from "./players.ts";
export { nameKey } from "./profiles/name-index.ts";
export {
  batchKey,
  type Member,
  membersOf,
  NO_BATCH,
  PROFILE,
  PROFILES_PER_DOCUMENT,
  profileDocument,
} from "./profiles/profile-documents.ts";
export { fetching } from "./publish/fetching.ts";
export { type Board, noSuchBoard } from "./seasons/board.ts";
export type { Held } from "./seasons/held.ts";
export { NoRoom } from "./seasons/load-meter.ts";
export { type LoadGuard, MIDDLING_RECORDS } from "./seasons/memory-accounting.ts";
export type { Partition } from "./seasons/partition.ts";
export type { Hold, IndexHome, Milestones, Season } from "./seasons/season.ts";
export { PRELOAD, PRELOAD_RECORDS, SEASON, seasonKey, seasonPrefix } from "./seasons/season-documents.ts";
export { TableGone } from "./tables/block-cache.ts";
export { checkTable } from "./tables/check-table.ts";
export { SeasonTable, type TablePartition } from "./tables/season-table.ts";
export { appendToPartitions, commitToTable, noteInTable } from "./tables/table-commits.ts";
export type { TablePlayer } from "./tables/table-header.ts";
export { loadedOrigin, type TableOrigin } from "./tables/table-origin.ts";
export { MOST_TAIL_RECORDS } from "./tables/table-tail.ts";
export { writeTable } from "./tables/write-table.ts";
export { EVERY_BOARD, WIDE_BAN } from "./wide-bans.ts";
export type { PartitionWriter } from "./write/partition-writer.ts";
