/** Writes and reads as games send them, on servers of their own, beside Fastify + Redis. */
import { setTimeout } from "node:timers/promises";
import { compare, type Measured, type Side, untilIdle } from "../load/compare.ts";
import { withConnection } from "../load/connection.ts";
import { percentiles } from "../load/latencies.ts";
import { atRate, flatOut, forSeconds, times, warmUp } from "../load/loops.ts";
import {
  atMost,
  cpuAgainstPeer,
  type Figure,
  type Finding,
  p99,
  type Target,
  timesBetter,
  timesOtherBuild,
} from "../report/row.ts";
import { Game, type GameServer, type GameShape, startGameServers } from "../sides/game.ts";
import type { Context, Findings, Scenario } from "./scenario.ts";

const MOST_PLAYERS = 100_000;
const CONNECTIONS = 64;
const MATCH_SIZE = 10;
const [WARM_UP_REQUESTS, WARM_UP_OPERATIONS] = [20_000, 50_000];
const PLAIN: GameShape = { boards: ["arena"], detailed: false };
const DETAILED: GameShape = { ...PLAIN, detailed: true };
const THREE_BOARDS: GameShape = { boards: ["daily", "weekly", "all-time"], detailed: true };

const [FLOOD_CONNECTIONS, FLOOD_BATCH] = [36, 5000];
const QUIET_BOARD: GameShape = { boards: ["quiet"], detailed: false };
const QUIET_PLAYERS = 2000;
const QUIET_WRITES_PER_SECOND = 20;
/** Long enough for a server to go idle between two writes. */
const LONE_PAUSE_MS = 5;

/** These scenarios have a workload and a size of their own. */
function settingOf(context: Context): Pick<Finding, "players" | "workload"> {
  return { players: playersOf(context), workload: "game" };
}

export const singleEvents = writeCost("one plain event a request", PLAIN, 1, timesBetter(1.5));
export const matches = writeCost(
  "a match of 10 with two segments, a match id and metadata",
  DETAILED,
  MATCH_SIZE,
  timesBetter(3),
);
export const matchBatches = writeCost("such events, 500 a request", DETAILED, 500, timesBetter(3.5));
export const matchesToThreeBoards = writeCost("such a match to three boards", THREE_BOARDS, MATCH_SIZE, atMost(25));

function writeCost(name: string, shape: GameShape, size: number, target: Target): Scenario {
  return async function* (context) {
    const sides = (await games(context, shape)).map((game) => game.writes(size, CONNECTIONS));
    const measured = await compareWarm(sides, context);
    yield { ...cpuAgainstPeer(name, measured, target), ...settingOf(context) };
  };
}

export async function* detailedNeighbors(context: Context): Findings {
  const all = await games(context, DETAILED);
  await Promise.all(all.map((game) => game.nameEveryone()));
  const sides = all.map((game) => game.detailedNeighbors());
  const measured = await compareWarm(sides, context);
  const name = "21 neighbours, each with a profile and metadata";
  yield { ...cpuAgainstPeer(name, measured, atMost(60)), ...settingOf(context) };
}

export async function* loneWrite(context: Context): Findings {
  const timed: Figure[] = [];
  const sides = (await games(context, PLAIN)).map((game) => game.writes(1, 1));
  for (const side of sides) {
    await warmUp(side);
    await untilIdle(side.pids);
    timed.push(median(await oneAtATime(side, context.options.seconds)));
    await side.verify();
  }
  yield {
    name: "a lone write on an idle server",
    unit: "ms at p50",
    ...timed[0],
    against: timed[1] && { name: sides[1].name, isPeer: true, ...timed[1] },
    target: timesOtherBuild(1),
    ...settingOf(context),
  };
}

function oneAtATime(side: Side, seconds: number): Promise<number[]> {
  return withConnection(side.port, async (connection) => {
    const latenciesMs: number[] = [];
    for (const more = forSeconds(seconds); more(); await setTimeout(LONE_PAUSE_MS)) {
      const sentAt = performance.now();
      await side.send(connection, true);
      latenciesMs.push(performance.now() - sentAt);
    }
    return latenciesMs;
  });
}

export async function* fairQueue(context: Context): Findings {
  const [ours, peer] = await startGameServers(context.sandbox, context.options);
  const { quietMs, floodMs, floodPerSecond } = await flood(context, ours);
  const name = "a write to a quiet board while another is flooded";
  const common = { unit: "ms at p50", ...median(quietMs), ...settingOf(context) };
  const flooded = { name: "the flooded board", isPeer: false, ...median(floodMs), perSecond: floodPerSecond };
  yield { ...common, name, against: flooded, target: timesBetter(10) };
  yield { ...p99("the flooded board's backlog", floodMs, atMost(2000)), ...settingOf(context) };
  if (!peer) return;
  const against = { name: peer.name, isPeer: true, ...median((await flood(context, peer)).quietMs) };
  yield { ...common, name: `${name}, against the peer`, against };
}

interface Flooded {
  readonly quietMs: number[];
  /** Of the attempts that were accepted. Time spent being refused would flatter the quiet board. */
  readonly floodMs: number[];
  readonly floodPerSecond: number;
}

async function flood(context: Context, server: GameServer): Promise<Flooded> {
  const flooder = (await Game.create(server, PLAIN, playersOf(context))).writes(FLOOD_BATCH, FLOOD_CONNECTIONS);
  const quiet = (await Game.create(server, QUIET_BOARD, QUIET_PLAYERS)).writes(1, CONNECTIONS);
  await warmUp(quiet);
  await untilIdle(server.pids);
  const floodMs: number[] = [];
  const send: Side["send"] = async (connection, sampled) => {
    await flooder.send(connection, sampled);
    floodMs.push(performance.now() - connection.sentAt);
  };
  const seconds = 2 * context.options.seconds;
  const [flooded, written] = await Promise.all([
    flatOut({ ...flooder, send }, forSeconds(seconds)),
    atRate(quiet, QUIET_WRITES_PER_SECOND, setTimeout(seconds * 1000)),
  ]);
  await flooder.verify();
  await quiet.verify();
  return { quietMs: written.latenciesMs, floodMs, floodPerSecond: flooded.operations / flooded.seconds };
}

/** Small requests take more than `compare`'s second to get their code compiled, on either side. */
async function compareWarm(sides: readonly Side[], { options }: Context): Promise<Measured[]> {
  for (const side of sides) await flatOut(side, times(Math.min(WARM_UP_REQUESTS, WARM_UP_OPERATIONS / side.size)));
  return compare(sides, options.seconds);
}

function median(latenciesMs: readonly number[]): Figure {
  const latencyMs = percentiles(latenciesMs);
  return { value: latencyMs.p50, latencyMs };
}

async function games(context: Context, shape: GameShape): Promise<Game[]> {
  const servers = await startGameServers(context.sandbox, context.options);
  return Promise.all(servers.map((server) => Game.create(server, shape, playersOf(context))));
}

function playersOf({ options }: Context): number {
  return Math.min(options.players, MOST_PLAYERS);
}
