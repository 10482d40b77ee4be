import { secondsFor } from "./load/clock.ts";
import { Standings } from "./model/standings.ts";
import { rulesOf, WORKLOADS } from "./model/workloads.ts";
import type { Options } from "./options.ts";
import { exact, rounded } from "./report/wording.ts";
import { Rankledger } from "./servers/rankledger.ts";
import { Redis } from "./servers/redis.ts";
import type { Sandbox } from "./servers/sandbox.ts";
import type { Board } from "./sides/board.ts";
import { fill } from "./sides/http-writes.ts";
import type { SortedSet } from "./sides/redis-reads.ts";
import { fillSet } from "./sides/redis-writes.ts";

const BOARD = "arena";
export const FIRST_SEASON = `${BOARD}.1`;
const SMALL_BOARD = 1_000_000;

/** The filled servers that most scenarios share. */
export interface Stage {
  readonly server: Rankledger;
  /** Read it anew after a restart, which changes the process. */
  readonly board: Board;
  /** Each list is empty when the peers are left out. */
  readonly sets: readonly SortedSet[];
  readonly fronts: readonly Board[];
}

export async function setStage(sandbox: Sandbox, options: Options): Promise<Stage> {
  const server = await Rankledger.start(sandbox, options);
  const board = await createBoard(server, options, options.players);
  const peers = options.peers ? [await startPeers(sandbox, options)] : [];
  await Promise.all([
    announced("rankledger", options.players, () => fill(board)),
    ...peers.map(({ set }) => announced("Redis", options.players, () => fillSet(set))),
  ]);
  return {
    server,
    get board(): Board {
      return { ...board, pids: [server.pid] };
    },
    sets: peers.map(({ set }) => set),
    fronts: peers.map(({ front }) => front),
  };
}

/** An empty board for this many players. */
export async function createBoard(
  server: Rankledger,
  options: Options,
  players: number,
  season = BOARD,
  partitions = 1,
): Promise<Board> {
  const workload = WORKLOADS[options.workload];
  await server.client.putBoard(season, { ...rulesOf(workload), partitions });
  const standings = new Standings(workload, players);
  return { name: "rankledger", port: server.port, pids: [server.pid], season, standings };
}

/** A board for a scenario that has servers of its own, and so must fill it for itself. */
export async function smallBoard(server: Rankledger, options: Options, partitions = 1): Promise<Board> {
  const name = partitions === 1 ? BOARD : `${BOARD}-${partitions}`;
  const board = await createBoard(server, options, Math.min(options.players, SMALL_BOARD), name, partitions);
  await fill(board);
  return board;
}

async function startPeers(sandbox: Sandbox, options: Options): Promise<{ set: SortedSet; front: Board }> {
  const standings = new Standings(WORKLOADS[options.workload], options.players);
  const redis = await Redis.start(sandbox, standings.workload);
  const { port, pid } = await redis.startFront(options.peerRuntime ?? options.runtime, "front");
  const front = { name: "Fastify + Redis", port, pids: [pid, redis.pid], season: BOARD, standings };
  return { set: { redis, standings }, front };
}

async function announced(name: string, players: number, work: () => Promise<void>): Promise<void> {
  console.error(`filled ${name} with ${exact(players)} players in ${rounded(await secondsFor(work))} s`);
}
