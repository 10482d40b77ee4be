/** A game with a daily board for each level, each of a hundred players. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { secondsFor, until } from "../load/clock.ts";
import { compare, settle } from "../load/compare.ts";
import { atRate, warmUp } from "../load/loops.ts";
import { atMost, type Finding, p99, rateAgainstItself, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { residentBytes } from "../servers/usage.ts";
import { writes } from "../sides/http-writes.ts";
import { Levels, PLAYERS_A_BOARD } from "../sides/levels.ts";
import { smallBoard } from "../stage.ts";
import { type Context, type Findings, READS_A_SECOND } from "./scenario.ts";

const SHIFTED_CLOCK = fileURLToPath(new URL("../servers/shifted-clock.cjs", import.meta.url));
/** Time to warm up between the start and midnight. */
const LULL_MS = 3000;

export async function* manyBoards(context: Context): Findings {
  const { boards } = context.options;
  for await (const finding of measure(context)) {
    yield { ...finding, name: `${exact(boards)} boards: ${finding.name}`, players: boards * PLAYERS_A_BOARD };
  }
}

async function* measure(context: Context): Findings {
  const { options, sandbox } = context;
  const levels = new Levels(await Rankledger.start(sandbox, options), options);
  const { server } = levels;
  await levels.create();
  await settle([server.pid]);
  yield { name: "the whole process", unit: "MB", value: residentBytes(server.pid) / 1e6, target: atMost(1500) };
  yield await spreadWrites(context, levels);

  await server.stop("SIGTERM");
  const startSeconds = await secondsFor(() => server.resume());
  await levels.verify();
  yield { name: "start until ready", unit: "s", value: startSeconds, target: atMost(5) };
  yield* rollOver(levels, startSeconds);
}

async function spreadWrites({ options, sandbox }: Context, levels: Levels): Promise<Finding> {
  const other = await Rankledger.start(sandbox, options);
  const single = { ...writes(await smallBoard(other, options)), name: "one board" };
  const spread = { ...writes(levels.asBoard(), { submit: levels.submit }), verify: () => levels.verify() };
  const [ours, baseline] = await compare([spread, single], options.seconds);
  await other.stop("SIGKILL");
  return rateAgainstItself("writes spread over all", ours, baseline, timesBetter(1 / 3));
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
  const read = await atRate(levels.reads(), READS_A_SECOND, freezing);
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
