/** A game with a daily board for each level, each of a hundred players. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { secondsFor, until } from "../load/clock.ts";
import { compare, type Measured, metered, settle } from "../load/compare.ts";
import { atRate, flatOut, forSeconds, warmUp } from "../load/loops.ts";
import { atMost, CPU, p99, timesOtherBuild } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import type { Rankledger } from "../servers/rankledger.ts";
import { peakBytes, residentBytes } from "../servers/usage.ts";
import { type Levels, PLAYERS_PER_BOARD } from "../sides/levels.ts";
import { type Context, type Findings, READS_PER_SECOND, type Scenario } from "./scenario.ts";

const SHIFTED_CLOCK = fileURLToPath(new URL("../servers/shifted-clock.cjs", import.meta.url));
/** Time to warm up between the start and midnight. */
const LULL_MS = 3000;
const FIT_MB = 1500;
const MATCH_SIZE = 10;

interface MemoryLimit {
  readonly name: string;
  readonly bytes: number;
}

const MEMORY_LIMITS: readonly MemoryLimit[] = [
  { name: "2 GiB", bytes: 2 ** 31 },
  { name: "1.5 GB", bytes: FIT_MB * 1e6 },
];

export const loadedBoards = onLevels(async function* (_, { server }) {
  await settle([server.pid]);
  const megabytes = residentBytes(server.pid) / 1e6;
  yield { name: "the process, with all of them loaded", unit: "MB", value: megabytes, target: atMost(FIT_MB) };
});

export const spreadWrites = onLevels(async function* ({ options }, levels) {
  const [alone, inMatches] = await compare([levels.writes(1), levels.writes(MATCH_SIZE)], options.seconds * 3);
  const rate = ({ perSecond, latencyMs }: Measured) => ({
    unit: "events/s",
    moreIsBetter: true,
    value: perSecond,
    latencyMs,
  });
  yield { name: "one event a board", ...rate(alone), target: timesOtherBuild(2.5) };
  yield { name: "one event a board, cost of each", unit: CPU, value: alone.cpuMicroseconds };
  yield { name: `a match of ${MATCH_SIZE} a board`, ...rate(inMatches) };
  yield { name: "the process, after those writes", unit: "MB", value: residentBytes(levels.server.pid) / 1e6 };
});

export const limitedMemory = onLevels(async function* (context, levels) {
  for (const limit of MEMORY_LIMITS) yield* withinMemory(context, levels, limit);
});

export const midnight = onLevels(async function* ({ options }, levels) {
  await levels.server.stop("SIGTERM");
  const startSeconds = await secondsFor(() => levels.server.resume());
  await levels.verify();
  yield { name: "start until ready", unit: "s", value: startSeconds, target: atMost(5) };
  yield* rollOver(levels, options.boards, startSeconds);
});

/** A scenario on the shared server of many boards, whose findings say how many there are. */
function onLevels(measure: (context: Context, levels: Levels) => Findings): Scenario {
  return async function* (context) {
    const { boards } = context.options;
    for await (const finding of measure(context, await context.levels())) {
      yield { ...finding, name: `${exact(boards)} boards: ${finding.name}`, players: boards * PLAYERS_PER_BOARD };
    }
  };
}

/** Every board is written once, which loads it. Then come the spread writes, to boards that may have left since. */
async function* withinMemory({ options }: Context, levels: Levels, limit: MemoryLimit): Findings {
  const { server } = levels;
  await server.stop("SIGTERM");
  await server.resume([], { RANKLEDGER_MEMORY_MB: `${Math.floor(limit.bytes / 2 ** 20)}` });
  await levels.writeEach();
  const { operations, seconds } = await flatOut(levels.writes(1), forSeconds(options.seconds * 10));
  const { loaded_seasons } = await server.client.call("status", {});
  await levels.verify();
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

async function* rollOver(levels: Levels, boards: number, startSeconds: number): Findings {
  const { server } = levels;
  const seasons = await levels.sampledSeasons();
  await server.stop("SIGTERM");
  const midnightAt = Date.now() + Math.ceil(1500 * startSeconds) + LULL_MS;
  await server.resume(["--require", SHIFTED_CLOCK], { CLOCK_SHIFT_MS: `${levels.midnight - midnightAt}` });
  await warmUp(levels.reads());
  assert(Date.now() < midnightAt, "the server was not ready by midnight");
  await setTimeout(midnightAt - Date.now());
  const freezing = secondsFor(() => untilFrozen(server, [...seasons]));
  const read = await metered([server.pid], () => atRate(levels.reads(), READS_PER_SECOND, freezing));
  await levels.verify(seasons);
  yield { name: "midnight until the old seasons are frozen", unit: "s", value: await freezing, target: atMost(60) };
  yield { name: "that rollover, for each board, with the reads", unit: CPU, value: (1e6 * read.cpuSeconds) / boards };
  yield p99("read meanwhile", read.latenciesMs, atMost(100));
}

function untilFrozen({ client }: Rankledger, waiting: string[]): Promise<void> {
  return until("the old seasons to freeze", async () => {
    for (; waiting.length > 0; waiting.pop()) {
      const { status } = await client.call("getSeason", { params: { season: waiting[waiting.length - 1] } });
      if (status !== "FROZEN") return false;
    }
    return true;
  });
}
