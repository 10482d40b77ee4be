export type { Board, Template } from "../contract/api/boards.ts";
export type { BulkPreview } from "../contract/api/bulk.ts";
export type { TeamEntry, TeamList } from "../contract/api/groups.ts";
export type { AdjustmentRecord, EventRecord } from "../contract/api/history.ts";
export type { Job } from "../contract/api/jobs.ts";
export type { Key } from "../contract/api/keys.ts";
export type { League } from "../contract/api/leagues.ts";
export type { Change, Entry, EntryList, PlayerRank, Reading, StoredEntry } from "../contract/api/reading.ts";
export type { Season, SeasonSummary, Snapshot } from "../contract/api/seasons.ts";
export type { SeriesRound } from "../contract/api/series.ts";
export type { Status, Traffic } from "../contract/api/status.ts";
export type { Receipt, Result, SentEvent } from "../contract/api/writing.ts";
export type { Score } from "../contract/common.ts";
export { LIMITS } from "../contract/limits.ts";
export type { OperationName, Output, Sent } from "../contract/operations.ts";
export type { Problem, Rejected } from "../contract/problem.ts";
export type { SentSettings, Settings } from "../contract/settings.ts";
export {
  Client,
  type NewAdjustment,
  type NewEvent,
  type NewMerge,
  type PlayerId,
  type Query,
  type ViewOptions,
} from "./client.ts";
export { type ClientErrorCode, RankledgerError } from "./error.ts";
export type { CallOptions, ClientOptions } from "./transport.ts";
