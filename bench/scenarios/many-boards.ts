/** A game with a daily board for each level, each of a hundred players. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { secondsFor, until } from "../load/clock.ts";
import { compare, type Measured, metered, untilIdle } from "../load/compare.ts";
import { atRate, flatOut, forSeconds, warmUp } from "../load/loops.ts";
import { atMost, CPU, p99, timesOtherBuild } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import { SHIFTED_CLOCK } from "../servers/rankledger.ts";
import { peakBytes, residentBytes } from "../servers/usage.ts";
import { type ManyBoards, PLAYERS_PER_BOARD } from "../sides/many-boards.ts";
import { visits } from "./first-visit.ts";
import { type Context, type Findings, READS_PER_SECOND, type Scenario } from "./scenario.ts";

/** Time to warm up between the start and midnight. */
const LULL_MS = 3000;
const FIT_MB = 1500;
const MATCH_SIZE = 10;
const HOUR_MS = 3_600_000;
const SEASONS = "rankledger_documents WHERE kind = 'season'";

interface MemoryLimit {
  readonly name: string;
  readonly bytes: number;
}

const MEMORY_LIMITS: readonly MemoryLimit[] = [
  { name: "2 GiB", bytes: 2 ** 31 },
  { name: "1.5 GB", bytes: FIT_MB * 1e6 },
];

export const loadedBoards = onManyBoards(async function* (_, { server }) {
  await untilIdle([server.pid]);
  const megabytes = residentBytes(server.pid) / 1e6;
  yield { name: "the process, with all of them loaded", unit: "MB", value: megabytes, target: atMost(FIT_MB) };
});

export const visitAmongBoards = onManyBoards(async function* (_, { server }) {
  const { boards } = await server.client.call("listBoards", { query: { limit: 1 } });
  yield* visits(server, boards[0].board);
});

export const spreadWrites = onManyBoards(async function* ({ options }, manyBoards) {
  const [alone, inMatches] = await compare([manyBoards.writes(1), manyBoards.writes(MATCH_SIZE)], options.seconds * 3);
  const rate = ({ perSecond, latencyMs }: Measured) => ({
    unit: "events/s",
    moreIsBetter: true,
    value: perSecond,
    latencyMs,
  });
  yield { name: "one event a board", ...rate(alone), target: timesOtherBuild(2.5) };
  yield { name: "one event a board, cost of each", unit: CPU, value: alone.cpuMicroseconds };
  yield { name: `a match of ${MATCH_SIZE} a board`, ...rate(inMatches) };
  yield { name: "the process, after those writes", unit: "MB", value: residentBytes(manyBoards.server.pid) / 1e6 };
});

export const limitedMemory = onManyBoards(async function* (context, manyBoards) {
  for (const limit of MEMORY_LIMITS) yield* withinMemory(context, manyBoards, limit);
});

export const midnight = onManyBoards(async function* ({ options }, manyBoards) {
  await manyBoards.server.stop("SIGTERM");
  const startSeconds = await secondsFor(() => manyBoards.server.resume());
  await manyBoards.verify();
  yield { name: "start until ready", unit: "s", value: startSeconds, target: atMost(5) };
  yield* rollOver(manyBoards, options.boards, startSeconds);
});

/** A scenario on the shared server of many boards, whose findings say how many there are. */
function onManyBoards(measure: (context: Context, manyBoards: ManyBoards) => Findings): Scenario {
  return async function* (context) {
    const { boards } = context.options;
    for await (const finding of measure(context, await context.manyBoards())) {
      yield { ...finding, name: `${exact(boards)} boards: ${finding.name}`, players: boards * PLAYERS_PER_BOARD };
    }
  };
}

/** Every board is written once, which loads it. Then come the spread writes, to boards that may have left since. */
async function* withinMemory({ options }: Context, manyBoards: ManyBoards, limit: MemoryLimit): Findings {
  const { server } = manyBoards;
  await server.stop("SIGTERM");
  await server.resume([], { RANKLEDGER_MEMORY_MB: `${Math.floor(limit.bytes / 2 ** 20)}` });
  await manyBoards.writeEach();
  const { operations, seconds } = await flatOut(manyBoards.writes(1), forSeconds(options.seconds * 10));
  const { loaded_seasons } = await server.client.call("status", {});
  await manyBoards.verify();
  const name = `held to ${limit.name}`;
  const target = atMost(Math.floor(limit.bytes / 1e6));
  yield { name: `${name}: the process's peak`, unit: "MB", value: peakBytes(server.pid) / 1e6, target };
  yield { name: `${name}: still loaded`, unit: "boards", moreIsBetter: true, value: loaded_seasons };
  yield {
    name: `${name}: writes, one event a board`,
    unit: "events/s",
    moreIsBetter: true,
    value: operations / seconds,
  };
}

async function* rollOver(manyBoards: ManyBoards, boards: number, startSeconds: number): Findings {
  const { server } = manyBoards;
  const seasons = await manyBoards.sampledSeasons();
  await server.stop("SIGTERM");
  const midnightAt = Date.now() + Math.ceil(1500 * startSeconds) + LULL_MS;
  await server.resume(["--require", SHIFTED_CLOCK], { CLOCK_SHIFT_MS: `${manyBoards.midnight - midnightAt}` });
  await warmUp(manyBoards.reads());
  assert(Date.now() < midnightAt, "the server was not ready by midnight");
  await setTimeout(midnightAt - Date.now());
  const freezing = secondsFor(() => untilNoneIsDue(manyBoards));
  const read = await metered([server.pid], () => atRate(manyBoards.reads(), READS_PER_SECOND, freezing));
  await manyBoards.verify(seasons);
  const frozen = readNumber(server.location, `SELECT COUNT(*) FROM ${SEASONS} AND body LIKE '%"FROZEN"%'`);
  assert.equal(frozen, boards, "wrong answer: not every old season is frozen");
  yield { name: "midnight until the old seasons are frozen", unit: "s", value: await freezing, target: atMost(60) };
  yield { name: "that rollover, for each board, with the reads", unit: CPU, value: (1e6 * read.cpuSeconds) / boards };
  yield p99("read meanwhile", read.latenciesMs, atMost(100));
}

/** An old season stays due until it is frozen. A new one is not due for a day. */
function untilNoneIsDue({ server, midnight }: ManyBoards): Promise<void> {
  const sql = `SELECT EXISTS (SELECT 1 FROM ${SEASONS} AND due_at < ?)`;
  return until("the old seasons to freeze", () => readNumber(server.location, sql, midnight + HOUR_MS) === 0);
}
