import { ageing } from "./ageing.ts";
import { diskGivenBack, secondBackup, secondBackupOfManyBoards } from "./backups.ts";
import { undoBans } from "./bans.ts";
import { closing, exportCsv, exportLines } from "./closing.ts";
import { failover, followerLag, postgresWrites } from "./cluster.ts";
import { competitions, leagueRollover } from "./competitions.ts";
import { consume } from "./consume.ts";
import { spreadSeason } from "./copies.ts";
import { firstVisit } from "./first-visit.ts";
import { frozenSeason } from "./frozen.ts";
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
import { limitedMemory, loadedBoards, midnight, spreadWrites, visitAmongBoards } from "./many-boards.ts";
import { memory } from "./memory.ts";
import { merge } from "./merge.ts";
import { onePlayer } from "./one-player.ts";
import { profiles } from "./profiles.ts";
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
import { sealedBytes, sealedSmallBoards, writesBesideSealing } from "./sealing.ts";
import { soak } from "./soak.ts";
import { oldVersion, readLatency, sustainedWrites, timeToVisible } from "./under-load.ts";
import { liveWatchers } from "./watchers.ts";
import { wideBans } from "./wide-bans.ts";
import { batchedWrites } from "./writes.ts";

type Scenarios = Readonly<Record<string, readonly [run: Scenario, description: string]>>;

const OPERATIONS: Scenarios = {
  memory: [memory, "bytes a player, in the process and in the index; the duplicate table, kept versions and ledger"],
  writes: [batchedWrites, "batches of 1,000 events, each raising its player's score, against Redis alone"],
  ranks: [ranksInBatches, "batches of 100 random players, against Redis alone"],
  rank: [rankOverHttp, "one rank a request"],
  neighbors: [neighborsOverHttp, "21 neighbours a request"],
  top: [topOverHttp, "the top 100, and 100 entries from any offset"],
  friends: [friendsOverHttp, "a player among 200 friends"],
};

const ON_THE_BIG_BOARD: Scenarios = {
  ...OPERATIONS,
  sdk: [ranksThroughSdk, "1,000 concurrent rank() calls, against plain GETs"],
  visit: [firstVisit, "a first visit to the console in Chromium, until standings show"],
  "old-version": [oldVersion, "batches of ranks at a version from before 5 s of writes, against the current one"],
  latency: [readLatency, "2,000 single ranks a second, under 100,000 writes a second"],
  watchers: [liveWatchers, "4,000 live top tens and 1,000 live neighbours, while the lead changes 10 times a second"],
  bans: [undoBans, "`rankledger bulk revert` of 40,000 bans, with writes going on"],
  sustained: [sustainedWrites, "writes as fast as they are taken; earlier writes make a checkpoint fall due meanwhile"],
  visible: [timeToVisible, "the same at an offered 200,000 events a second, each batch timed until a read shows it"],
  restart: [
    restart,
    "from starting the process to the first read, after an orderly stop, with files in the page cache",
  ],
  close: [
    closing,
    "verify, then the close under 2,000 reads a second, with the memory of each; both read all earlier writes",
  ],
  export: [exportLines, "`rankledger export` of that snapshot into a pipe, as JSON Lines"],
  "export-csv": [exportCsv, "the same as CSV"],
};

const GAME_TRAFFIC: Scenarios = {
  single: [singleEvents, "one plain event a request"],
  match: [matches, "a match of 10 events, with two segments, a match id and metadata"],
  "match-batches": [matchBatches, "such events, 500 a request"],
  "three-boards": [matchesToThreeBoards, "such a match to three boards; an event counts once"],
  "detailed-neighbors": [detailedNeighbors, "21 neighbours, each with a profile and metadata"],
  "fair-queue": [
    fairQueue,
    "20 writes a second to one board, while 36 connections flood another with batches of 5,000",
  ],
  lone: [loneWrite, "one write at a time, 5 ms apart"],
};

const ON_MANY_BOARDS: Scenarios = {
  "boards-memory": [loadedBoards, "the process, once the boards are filled"],
  "boards-visit": [visitAmongBoards, "a first visit to the console in Chromium, until one board's standings show"],
  spread: [spreadWrites, "batches with one event a board, and with a match a board"],
  "boards-limited": [limitedMemory, "such writes under two values of --memory-mb, after one write to each board"],
  midnight: [midnight, "a restart with the clock just before midnight, then the rollover under 2,000 reads a second"],
};

const ON_OWN_SERVERS: Scenarios = {
  merge: [merge, "merging a guest into an account, among --boards seasons and among a tenth of them"],
  "wide-bans": [wideBans, "2,000 bans of scope all, with and without 2,000 other boards"],
  "one-player": [
    onePlayer,
    "erase, export and merge among --boards seasons of --players events in all, and a tenth; a batch",
  ],
  import: [csvImport, "`rankledger import` of a CSV file with event ids and times, of at most 2 million rows"],
  consume: [
    consume,
    "`rankledger consume` of single events and of matches from NATS and a Kafka mock, against batches over HTTP",
  ],
  competitions: [
    competitions,
    "a league and clans against a plain board, each of --players; cohort reads; the rollover",
  ],
  profiles: [profiles, "--players new profiles in batches, against single PUTs; their memory, a restart, and search"],
  sealed: [sealedBytes, "bytes of ledger an event once it is sealed: sent alone, in batches, and with metadata"],
  "sealed-boards": [sealedSmallBoards, "the same on --boards daily boards of 100 events"],
  sealing: [writesBesideSealing, "batches of writes while old rows are sealed, against the same with none to seal"],
  frozen: [
    frozenSeason,
    "a frozen season of --players: the first read after a restart, and warm reads against a loaded copy",
  ],
  ageing: [
    ageing,
    "start, writes and reads after --aged-days of daily, weekly and all-time boards, against a new store",
  ],
  backups: [secondBackup, "a second backup of --players after 1% more events, also with sealing between; the restore"],
  "backups-boards": [secondBackupOfManyBoards, "the same for --boards boards of 100 players"],
  disk: [diskGivenBack, "from deleting a board of --players until the data folder has shrunk, under writes"],
  partitions: [readsByPartitions, "reads at 1, 4 and 16 partitions"],
  copies: [
    spreadSeason,
    "--players in 16 partitions with 2 copies on --nodes nodes, against one node and against Redis",
  ],
  postgres: [postgresWrites, "one node's writes on PostgreSQL, against SQLite"],
  follower: [followerLag, "from the writer's answer until a reader node shows that version"],
  failover: [failover, "from kill -9 of one node in three until each of 32 boards has taken a write"],
};

const SHORTCUTS: Scenarios = {
  rollover: [leagueRollover, "the rollover of `competitions` alone, on a league of --players"],
};

const SOAK: Scenarios = {
  soak: [
    soak,
    "2,000 events and 200 reads a second while boards come and go; memory in the last quarter less the second",
  ],
};

const ALL = { ...ON_THE_BIG_BOARD, ...GAME_TRAFFIC, ...ON_MANY_BOARDS, ...ON_OWN_SERVERS };

/** They run in this order, however they are named, since each leaves the shared board as the next one needs it. */
export const SCENARIOS: Scenarios = { ...ALL, ...SHORTCUTS, ...SOAK };

export const GROUPS: Readonly<Record<string, readonly string[]>> = {
  core: ["memory", "writes", "ranks"],
  operations: Object.keys(OPERATIONS),
  "big-board": Object.keys(ON_THE_BIG_BOARD),
  game: Object.keys(GAME_TRAFFIC),
  "many-boards": Object.keys(ON_MANY_BOARDS),
  "own-servers": Object.keys(ON_OWN_SERVERS),
  all: Object.keys(ALL),
};

const SECTIONS: Readonly<Record<string, Scenarios>> = {
  "big-board: one board of --players; `core` is the first three, and `operations` the first seven": ON_THE_BIG_BOARD,
  "game: the game workload, on at most 100,000 players, over 64 connections": GAME_TRAFFIC,
  "many-boards: --boards daily boards of 100 players; `midnight` needs Node": ON_MANY_BOARDS,
  "own-servers: at most 1 million players unless it says otherwise": ON_OWN_SERVERS,
  "Not in `all`, which covers it": SHORTCUTS,
  "Not in `all`, and only on Node": SOAK,
};

export function describeScenarios(): string {
  const lines = (scenarios: Scenarios): string[] =>
    Object.entries(scenarios).map(([name, [, description]]) => `  ${name.padEnd(20)}${description}`);
  return Object.entries(SECTIONS)
    .map(([heading, scenarios]) => [heading, ...lines(scenarios)].join("\n"))
    .join("\n\n");
}
