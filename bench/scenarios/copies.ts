/** A season spread over nodes with `--copies`, in CPU and bytes a node, beside one node that holds all of it. */
import { availableParallelism } from "node:os";
import { setTimeout } from "node:timers/promises";
import { secondsFor, until } from "../load/clock.ts";
import { compare, type Side, untilIdle } from "../load/compare.ts";
import { atRate, flatOut, forSeconds, times } from "../load/loops.ts";
import { Standings } from "../model/standings.ts";
import type { Options } from "../options.ts";
import { atMost, CPU, cpuAgainstPeer, type Finding, p99, timesBetter } from "../report/row.ts";
import { startPostgres } from "../servers/postgres.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { Redis } from "../servers/redis.ts";
import type { Sandbox } from "../servers/sandbox.ts";
import { cpuSeconds } from "../servers/usage.ts";
import type { Board } from "../sides/board.ts";
import { batchedRanks, singleRanks, verifyBoard } from "../sides/http-reads.ts";
import { fill, writes } from "../sides/http-writes.ts";
import { RedisShards } from "../sides/redis-shards.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const PARTITIONS = 16;
const COPIES = 2;
/** Each of the partitions gets a few hundred events of a batch. */
const EVENTS_PER_BATCH = 4000;
/** By then every node shows every write. */
const FOLLOW_MS = 1000;
const TIMED_RANKS_PER_SECOND = 100;

/** A filled board on a database of its own. */
interface Fleet {
  readonly nodes: readonly Rankledger[];
  readonly postgresPid: number;
  readonly board: Board;
}

/** µs of CPU an event. */
interface WriteCost {
  readonly byNode: readonly number[];
  readonly postgres: number;
}

export async function* spreadSeason(context: Context): Findings {
  for await (const finding of measure(context)) yield { ...finding, players: context.options.players };
}

async function* measure({ options, sandbox }: Context): Findings {
  const alone = await startFleet(sandbox, options, 1, []);
  const [aloneCost, [aloneBytes]] = [await writeCost(alone, options.seconds), await indexBytes(alone)];
  await alone.nodes[0].stop("SIGKILL");
  const fleet = await startFleet(sandbox, options, options.nodes, [`--copies=${COPIES}`]);
  const [cost, bytes] = [await writeCost(fleet, options.seconds), await indexBytes(fleet)];

  const note = `${options.nodes} nodes, ${PARTITIONS} partitions, ${COPIES} copies`;
  const row = (name: string, unit: string, value: number, own: number, most?: number): Finding => {
    const against = { name: "one node holding all", isPeer: false, value: own };
    return { name, note, unit, value, against, target: most === undefined ? undefined : timesBetter(1 / most) };
  };
  const { players } = options;
  yield row(
    "the fullest node's index, a player of the season",
    "bytes",
    Math.max(...bytes) / players,
    aloneBytes / players,
    0.35,
  );
  yield row("an event, on the busiest node", CPU, Math.max(...cost.byNode), aloneCost.byNode[0], 0.4);
  yield row(
    "an event, over all nodes",
    CPU,
    cost.byNode.reduce((sum, own) => sum + own),
    aloneCost.byNode[0],
  );
  yield row("an event, in PostgreSQL", CPU, cost.postgres, aloneCost.postgres);

  const peers = options.peers ? [await shardedRedis(sandbox, fleet.board.standings)] : [];
  const measured = await compare([batchedRanks(fleet.board), ...peers], options.seconds);
  yield { ...cpuAgainstPeer("rank, in batches, over all nodes", measured, timesBetter(1)), note };
  const single = singleRanks(fleet.board);
  await flatOut(single, forSeconds(options.seconds));
  const { latenciesMs } = await atRate(single, TIMED_RANKS_PER_SECOND, setTimeout(2 * options.seconds * 1000));
  await single.verify();
  yield { ...p99(`a rank, at ${TIMED_RANKS_PER_SECOND}/s`, latenciesMs, atMost(25)), note };

  const value = await secondsUntilExact(fleet);
  yield { name: "exact reads on every node after kill -9 of one", note, unit: "s", value, target: atMost(1) };
}

async function startFleet(sandbox: Sandbox, options: Options, count: number, flags: readonly string[]): Promise<Fleet> {
  const postgres = await startPostgres(sandbox);
  const start = (): Promise<Rankledger> =>
    Rankledger.start(sandbox, { ...options, serveFlag: [...options.serveFlag, ...flags] }, postgres.url);
  const nodes = await Promise.all(Array.from({ length: count }, start));
  await until("the nodes to share the partitions", async () => {
    const { copies } = await nodes[0].client.call("status");
    const served = copies?.nodes.reduce((sum, { share }) => sum + share, 0);
    return (
      !copies || (copies.nodes.length === count && served === COPIES && copies.nodes.every(({ share }) => share > 0))
    );
  });
  const created = await createBoard(nodes[0], options, options.players, "arena", PARTITIONS);
  const board = { ...created, pids: nodes.map(({ pid }) => pid) };
  await fill(board);
  return { nodes, postgresPid: postgres.pid, board };
}

/**
 * Every node gets as many connections as one alone does, since commits fill only under load. Nodes that share the
 * machine's cores take that much longer to warm up.
 */
async function writeCost({ nodes, postgresPid, board }: Fleet, seconds: number): Promise<WriteCost> {
  const size = Math.min(EVENTS_PER_BATCH, Math.floor(board.standings.players / (4 * nodes.length)));
  const loads = nodes.map(({ port }) => writes({ ...board, port }, { size }));
  const run = (length: number): Promise<{ operations: number }[]> =>
    Promise.all(loads.map((load) => flatOut(load, forSeconds(length))));
  await run(seconds * Math.ceil(nodes.length / availableParallelism()));
  await untilIdle(board.pids);
  const spent = (): number[] => [postgresPid, ...nodes.map(({ pid }) => pid)].map((pid) => cpuSeconds([pid]));
  const before = spent();
  const events = (await run(2 * seconds)).reduce((sum, { operations }) => sum + operations, 0);
  // An answer says that the writer has applied the event. The other copy may be a poll behind.
  await setTimeout(100);
  const [postgres, ...byNode] = spent().map((after, i) => (1e6 * (after - before[i])) / events);
  await setTimeout(FOLLOW_MS);
  await verifyBoard(board);
  return { byNode, postgres };
}

function indexBytes({ nodes }: Fleet): Promise<number[]> {
  return Promise.all(nodes.map(async ({ client }) => (await client.call("status")).memory.index_bytes));
}

async function shardedRedis(sandbox: Sandbox, { workload, players }: Standings): Promise<Side> {
  const standings = new Standings({ ...workload, ties: "shared" }, players);
  const shards = new RedisShards({ redis: await Redis.start(sandbox, standings.workload), standings }, PARTITIONS);
  await shards.fill();
  return shards.ranks();
}

/** Until every survivor has answered a batch of ranks. The answers are checked once the clock has stopped. */
async function secondsUntilExact({ nodes: [victim, ...survivors], board }: Fleet): Promise<number> {
  const readers = survivors.map(({ port }) => batchedRanks({ ...board, port }));
  const answers = (reader: Side): Promise<boolean> =>
    flatOut(reader, times(1)).then(
      () => true,
      () => false,
    );
  const everyone = (): Promise<unknown> => Promise.all(readers.map((reader) => until("a read", () => answers(reader))));
  await everyone();
  const seconds = await secondsFor(() => victim.stop("SIGKILL").then(everyone));
  for (const reader of readers) await reader.verify();
  return seconds;
}
