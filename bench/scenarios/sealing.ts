/** Sealed rows: what an event then takes, and what sealing costs the writes beside it. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { secondsFor } from "../load/clock.ts";
import { metered, summary } from "../load/compare.ts";
import { flatOut, forSeconds, times, warmUp } from "../load/loops.ts";
import { GAME, SEGMENT_NAMES, segmentValue } from "../model/game.ts";
import { Standings } from "../model/standings.ts";
import { rulesOf } from "../model/workloads.ts";
import { atMost, type Finding, rateAgainstItself, timesBetter } from "../report/row.ts";
import { exact, rounded } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import { Rankledger, SHIFTED_CLOCK } from "../servers/rankledger.ts";
import type { Board } from "../sides/board.ts";
import { verifyBoard } from "../sides/http-reads.ts";
import { fill, submitter, writes } from "../sides/http-writes.ts";
import { ManyBoards, PLAYERS_PER_BOARD } from "../sides/many-boards.ts";
import { smallBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const TWO_HOURS_MS = 7_200_000;
const SIX_MINUTES_MS = 360_000;
/** More than sealing gets through beside a flood of writes. */
const OLD_EVENTS_PER_SECOND = 50_000;
const TARGET_BYTES = 45;
const MOST_PLAYERS = 100_000;
/** Each waits for its own sync. */
const LONE_EVENTS = 10_000;
const ROUNDS = 3;
const LEDGER_PAGES = `SELECT SUM(pgsize) FROM dbstat JOIN sqlite_schema USING (name)
  WHERE tbl_name IN ('rankledger_ledger', 'rankledger_blocks', 'rankledger_sealed', 'rankledger_marks')`;
const HAS_PLAIN_ROWS = "SELECT EXISTS (SELECT 1 FROM rankledger_ledger WHERE length(facts) > 0)";
const SEALED_BYTES = "SELECT COALESCE(MAX(row_bytes), 0) FROM rankledger_sealed";

/** Each player has a 17-digit id, and sends a first score and then two more on average. */
export async function* sealedBytes({ sandbox, options }: Context): Findings {
  const players = Math.min(options.players, MOST_PLAYERS);
  const ways = [
    { name: "sent alone", players: Math.min(players, LONE_EVENTS / 2), size: 1, detailed: false },
    { name: "in batches", players, size: Math.min(players, 1000), detailed: false },
    { name: "in matches of 10, with segments and metadata", players, size: 10, detailed: true },
  ];
  for (const { name, players, size, detailed } of ways) {
    const server = await Rankledger.start(sandbox, options);
    const workload = { ...GAME, extras: detailed };
    await server.client.putBoard("arena", { ...rulesOf(workload), segments: detailed ? SEGMENT_NAMES : [] });
    const standings = new Standings(workload, players);
    const board: Board = { name, port: server.port, pids: [server.pid], season: "arena", standings };
    const submit = submitter("/internal/v1/seasons/arena/scores:apply", workload, (out, player) => {
      const segments = SEGMENT_NAMES.map((segment) => `"${segment}":"${segmentValue(segment, player, players)}"`);
      if (detailed) out.ascii(`,"segments":{${segments}}`);
    });
    const load = { ...writes(board, { submit, size }), connections: size === 1 ? 1 : 16 };
    let joined = 0;
    if (size > 1) await fill(board, submit);
    else
      await flatOut(
        { ...load, send: async (to) => void (await submit(to, standings.join([joined++]))) },
        times(players),
      );
    await flatOut(load, times(Math.ceil((2 * players) / size)));
    const finding = await sealAndMeasure(server, name, standings.events);
    await verifyBoard(board);
    await server.stop("SIGKILL");
    yield { ...finding, players, workload: "game", target: detailed ? undefined : atMost(TARGET_BYTES) };
  }
}

export async function* sealedSmallBoards({ sandbox, options }: Context): Findings {
  const boards = await ManyBoards.start(sandbox, { ...options, workload: "game" });
  const events = options.boards * PLAYERS_PER_BOARD;
  const finding = await sealAndMeasure(boards.server, `on ${exact(options.boards)} small boards`, events);
  await boards.verify();
  yield { ...finding, players: events, workload: "game", target: atMost(TARGET_BYTES) };
}

/** The two sides take turns. With the clock ahead, the first writes are old enough to seal. Without, no row is. */
export async function* writesBesideSealing({ sandbox, options }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const board = await smallBoard(server, options);
  await flatOut(writes(board), () => board.standings.events < OLD_EVENTS_PER_SECOND * options.seconds);
  let allSealed = 0;
  const round = async (shiftMs: number): ReturnType<typeof metered> => {
    await restartLater(server, shiftMs);
    const writer = writes(board);
    await warmUp(writer);
    const before = readNumber(server.location, SEALED_BYTES);
    const measured = await metered([server.pid], () => flatOut(writer, forSeconds(options.seconds / ROUNDS)));
    const sealed = readNumber(server.location, SEALED_BYTES) - before;
    assert(shiftMs > 0 || sealed === 0, "rows were sealed on the side without: use fewer --seconds");
    allSealed += sealed;
    return measured;
  };
  const turns = [];
  for (let turn = 0; turn < ROUNDS; turn++)
    turns.push({ without: await round(0), beside: await round(SIX_MINUTES_MS) });
  assert(allSealed > 0, "nothing was sealed beside the writes: use more --seconds");
  await verifyBoard(board);
  const without = summary(
    "with nothing to seal",
    turns.map((turn) => turn.without),
  );
  const beside = summary(
    "while sealing",
    turns.map((turn) => turn.beside),
  );
  const cpu = `${rounded(beside.cpuMicroseconds)} µs of CPU an event, against ${rounded(without.cpuMicroseconds)}`;
  const note = `${cpu}; ${rounded(allSealed / 1e6 / options.seconds)} MB sealed a second`;
  yield { ...rateAgainstItself("writes while sealing runs", beside, without, timesBetter(0.9)), note };
}

/** Counts whole pages of the ledger's tables and their indexes. */
async function sealAndMeasure(server: Rankledger, name: string, events: number): Promise<Finding> {
  const bytes = (): number => readNumber(server.location, LEDGER_PAGES) / events;
  const against = { name: "before sealing", isPeer: false, value: bytes() };
  await restartLater(server, TWO_HOURS_MS);
  const seconds = await secondsFor(async () => {
    while (readNumber(server.location, HAS_PLAIN_ROWS)) await setTimeout(250);
  });
  const note = `${exact(events)} events, sealed in ${rounded(seconds)} s`;
  return { name: `a sealed event, ${name}`, note, unit: "bytes", value: bytes(), against };
}

async function restartLater(server: Rankledger, shiftMs: number): Promise<void> {
  await server.stop("SIGTERM");
  await server.resume(["--require", SHIFTED_CLOCK], { CLOCK_SHIFT_MS: `${shiftMs}` });
}
