/** A game with a daily board for each level, each of a hundred players. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { secondsFor, until } from "../load/clock.ts";
import { compare, settle } from "../load/compare.ts";
import { atRate, flatOut, forSeconds, warmUp } from "../load/loops.ts";
import { atMost, p99, rateAgainstItself, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { peakBytes, residentBytes } from "../servers/usage.ts";
import { writes } from "../sides/http-writes.ts";
import { Levels, PLAYERS_PER_BOARD } from "../sides/levels.ts";
import { smallBoard } from "../stage.ts";
import { type Context, type Findings, READS_PER_SECOND } from "./scenario.ts";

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

export async function* manyBoards(context: Context): Findings {
  const { boards } = context.options;
  for await (const finding of measure(context)) {
    yield { ...finding, name: `${exact(boards)} boards: ${finding.name}`, players: boards * PLAYERS_PER_BOARD };
  }
}

async function* measure(context: Context): Findings {
  const { options, sandbox } = context;
  const levels = new Levels(await Rankledger.start(sandbox, options), options);
  const { server } = levels;
  await levels.create();
  await settle([server.pid]);
  const megabytes = residentBytes(server.pid) / 1e6;
  yield { name: "the process, with all of them loaded", unit: "MB", value: megabytes, target: atMost(FIT_MB) };
  yield* spreadWrites(context, levels);
  yield { name: "the process, after those writes", unit: "MB", value: residentBytes(server.pid) / 1e6 };
  for (const limit of MEMORY_LIMITS) yield* withinMemory(context, levels, limit);

  await server.stop("SIGTERM");
  const startSeconds = await secondsFor(() => server.resume());
  await levels.verify();
  yield { name: "start until ready", unit: "s", value: startSeconds, target: atMost(5) };
  yield* rollOver(levels, startSeconds);
}

async function* spreadWrites({ options, sandbox }: Context, levels: Levels): Findings {
  const other = await Rankledger.start(sandbox, options);
  const single = { ...writes(await smallBoard(other, options)), name: "one board" };
  const [alone, inMatches, baseline] = await compare(
    [levels.writes(1), levels.writes(MATCH_SIZE), single],
    options.seconds * 3,
  );
  await other.stop("SIGKILL");
  yield rateAgainstItself("writes spread over all, one event a board", alone, baseline, timesBetter(1 / 3));
  yield rateAgainstItself(
    `writes spread over all, in matches of ${MATCH_SIZE}`,
    inMatches,
    baseline,
    timesBetter(1 / 3),
  );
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
  yield { name: `${name}: still loaded`, unit: "boards", value: loaded_seasons };
  yield { name: `${name}: writes, one event a board`, unit: "events/s", value: operations / seconds };
}

async function* rollOver(levels: Levels, startSeconds: number): Findings {
  const { server } = levels;
  const seasons = await levels.sampledSeasons();
  await server.stop("SIGTERM");
  const midnightAt = Date.now() + Math.ceil(1500 * startSeconds) + LULL_MS;
  await server.resume(["--require", SHIFTED_CLOCK], { CLOCK_SHIFT_MS: `${levels.midnight - midnightAt}` });
  await warmUp(levels.reads());
  assert(Date.now() < midnightAt, "the server was not ready by midnight");
  await setTimeout(midnightAt - Date.now());
  const freezing = secondsFor(() => untilFrozen(server, [...seasons]));
  const read = await atRate(levels.reads(), READS_PER_SECOND, freezing);
  await levels.verify(seasons);
  yield { name: "midnight until the old seasons are frozen", unit: "s", value: await freezing };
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
