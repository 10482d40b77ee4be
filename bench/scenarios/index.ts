import { undoBans } from "./bans.ts";
import { closing, exportCsv, exportLines } from "./closing.ts";
import { failover, followerLag, postgresWrites } from "./cluster.ts";
import { csvImport } from "./import.ts";
import { manyBoards } from "./many-boards.ts";
import { memory } from "./memory.ts";
import {
  friendsOverHttp,
  neighborsOverHttp,
  rankOverHttp,
  ranksInBatches,
  ranksThroughSdk,
  readsByPartitions,
  topOverHttp,
} from "./reads.ts";
import { restart } from "./restart.ts";
import type { Scenario } from "./scenario.ts";
import { soak } from "./soak.ts";
import { oldVersion, readLatency, sustainedWrites } from "./under-load.ts";
import { liveWatchers } from "./watchers.ts";
import { batchedWrites } from "./writes.ts";

const OPERATIONS = {
  memory,
  writes: batchedWrites,
  ranks: ranksInBatches,
  rank: rankOverHttp,
  neighbors: neighborsOverHttp,
  top: topOverHttp,
  friends: friendsOverHttp,
};

const ON_THE_BIG_BOARD = {
  ...OPERATIONS,
  sdk: ranksThroughSdk,
  "old-version": oldVersion,
  latency: readLatency,
  watchers: liveWatchers,
  bans: undoBans,
  sustained: sustainedWrites,
  restart,
  close: closing,
  export: exportLines,
  "export-csv": exportCsv,
};

const ON_OWN_SERVERS = {
  import: csvImport,
  boards: manyBoards,
  partitions: readsByPartitions,
  postgres: postgresWrites,
  follower: followerLag,
  failover,
};

/** They run in this order, however they are named, since each leaves the shared board as the next one needs it. */
export const SCENARIOS: Readonly<Record<string, Scenario>> = { ...ON_THE_BIG_BOARD, ...ON_OWN_SERVERS, soak };

export const GROUPS: Readonly<Record<string, readonly string[]>> = {
  core: ["memory", "writes", "ranks"],
  operations: Object.keys(OPERATIONS),
  "big-board": Object.keys(ON_THE_BIG_BOARD),
  "own-servers": Object.keys(ON_OWN_SERVERS),
  all: Object.keys({ ...ON_THE_BIG_BOARD, ...ON_OWN_SERVERS }),
};
