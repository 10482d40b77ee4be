/** Sealed rows: what an event then takes, and what sealing costs the writes beside it. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { secondsFor } from "../load/clock.ts";
import { type Measured, metered, summary } from "../load/compare.ts";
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

/** The writes of the first half, when no row is old enough, are what there is to seal in the second. */
export async function* writesBesideSealing({ sandbox, options }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const board = await smallBoard(server, options);
  const measure = async (name: string, shiftMs: number): Promise<Measured> => {
    await restartLater(server, shiftMs);
    const writer = writes(board);
    await warmUp(writer);
    const rounds = [];
    for (let round = 0; round < ROUNDS; round++)
      rounds.push(await metered([server.pid], () => flatOut(writer, forSeconds(options.seconds / ROUNDS))));
    return summary(name, rounds);
  };
  const without = await measure("with nothing to seal", 0);
  assert.equal(readNumber(server.location, SEALED_BYTES), 0, "rows were sealed in the first half: use fewer --seconds");
  const oldBytes = readNumber(server.location, "SELECT MAX(total_bytes) FROM rankledger_ledger");
  const beside = await measure("while sealing", TWO_HOURS_MS);
  const share = readNumber(server.location, SEALED_BYTES) / oldBytes;
  assert(share > 0 && share < 0.95, "sealing did not run throughout the second half");
  await verifyBoard(board);
  const note = `${rounded(beside.cpuMicroseconds)} µs of CPU an event, against ${rounded(without.cpuMicroseconds)}`;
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
