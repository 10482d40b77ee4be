import { undoBans } from "./bans.ts";
import { closing, exportCsv, exportLines } from "./closing.ts";
import { failover, followerLag, postgresWrites } from "./cluster.ts";
import {
  detailedNeighbors,
  fairQueue,
  loneWrite,
  matchBatches,
  matches,
  matchesToThreeBoards,
  singleEvents,
} from "./game.ts";
import { csvImport } from "./import.ts";
import { limitedMemory, loadedBoards, midnight, spreadWrites } from "./many-boards.ts";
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
import { oldVersion, readLatency, sustainedWrites, timeToVisible } from "./under-load.ts";
import { liveWatchers } from "./watchers.ts";
import { wideBans } from "./wide-bans.ts";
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
  visible: timeToVisible,
  restart,
  close: closing,
  export: exportLines,
  "export-csv": exportCsv,
};

const GAME_TRAFFIC = {
  single: singleEvents,
  match: matches,
  "match-batches": matchBatches,
  "three-boards": matchesToThreeBoards,
  "detailed-neighbors": detailedNeighbors,
  "fair-queue": fairQueue,
  lone: loneWrite,
};

const ON_MANY_BOARDS = {
  "boards-memory": loadedBoards,
  spread: spreadWrites,
  "boards-limited": limitedMemory,
  midnight,
};

const ON_OWN_SERVERS = {
  "wide-bans": wideBans,
  import: csvImport,
  partitions: readsByPartitions,
  postgres: postgresWrites,
  follower: followerLag,
  failover,
};

const ALL = { ...ON_THE_BIG_BOARD, ...GAME_TRAFFIC, ...ON_MANY_BOARDS, ...ON_OWN_SERVERS };

/** They run in this order, however they are named, since each leaves the shared board as the next one needs it. */
export const SCENARIOS: Readonly<Record<string, Scenario>> = { ...ALL, soak };

export const GROUPS: Readonly<Record<string, readonly string[]>> = {
  core: ["memory", "writes", "ranks"],
  operations: Object.keys(OPERATIONS),
  "big-board": Object.keys(ON_THE_BIG_BOARD),
  game: Object.keys(GAME_TRAFFIC),
  "many-boards": Object.keys(ON_MANY_BOARDS),
  "own-servers": Object.keys(ON_OWN_SERVERS),
  all: Object.keys(ALL),
};
