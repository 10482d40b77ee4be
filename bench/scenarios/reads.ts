import { compare, type Side } from "../load/compare.ts";
import { cpuAgainstItself, cpuAgainstPeer, timesBetter } from "../report/row.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { runtimeName } from "../setting.ts";
import type { Board } from "../sides/board.ts";
import { batchedRanks, deepPages, FRIENDS, friends, neighbors, singleRanks, topPages } from "../sides/http-reads.ts";
import { plainRanks, type SortedSet, scriptedRanks } from "../sides/redis-reads.ts";
import { sdkRanks } from "../sides/sdk-reads.ts";
import { smallBoard } from "../stage.ts";
import { type Context, type Findings, isFullScale } from "./scenario.ts";

export async function* ranksInBatches({ options, stage }: Context): Findings {
  const { board, sets } = await stage();
  const peers = redisWays(sets, board.standings.workload.ranksPerBatch);
  const measured = await compare([batchedRanks(board), ...peers], options.seconds);
  yield cpuAgainstPeer("rank, in batches", measured, timesBetter(isFullScale(options) ? 3 : 2));
}

export function rankOverHttp(context: Context): Findings {
  const bound = runtimeName(context.options.runtime).startsWith("Node 20.") ? 1.5 : 2;
  return overHttp(context, "rank, one a GET", singleRanks, bound);
}

export function neighborsOverHttp(context: Context): Findings {
  return overHttp(context, "21 neighbours", neighbors, 2);
}

export async function* topOverHttp(context: Context): Findings {
  yield* overHttp(context, "top 100, cached on both sides", topPages, 2);
  yield* overHttp(context, "100 entries from any offset", deepPages, 2);
}

export async function* friendsOverHttp({ options, stage }: Context): Findings {
  const { board, sets, fronts } = await stage();
  const redisAlone = redisWays(sets, FRIENDS + 1).map((side) => ({ ...side, size: 1 }));
  const [ours, front, ...alone] = await compare([...[board, ...fronts].map(friends), ...redisAlone], options.seconds);
  yield cpuAgainstPeer(`${FRIENDS} friends`, front ? [ours, front] : [ours], timesBetter(2));
  if (front) yield cpuAgainstPeer(`${FRIENDS} friends, against Redis with no HTTP`, [ours, ...alone], timesBetter(2));
}

export async function* ranksThroughSdk({ options, stage }: Context): Findings {
  const { server, board } = await stage();
  const plain = { ...singleRanks(board), name: "plain GETs" };
  const [sdk, gets] = await compare([sdkRanks(board, server.client), plain], options.seconds);
  yield cpuAgainstItself("rank, by concurrent rank() calls in the SDK", sdk, gets, timesBetter(4));
}

export async function* readsByPartitions({ options, sandbox }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const boards: Board[] = [];
  for (const count of [1, 4, 16]) {
    boards.push({ ...(await smallBoard(server, options, count)), name: `${count} partition${count > 1 ? "s" : ""}` });
  }
  const { players } = boards[0].standings;
  for (const [what, read] of Object.entries({ "rank, in batches": batchedRanks, "21 neighbours": neighbors })) {
    const [whole, ...split] = await compare(
      boards.map((board) => read(board)),
      options.seconds,
    );
    const target = read === batchedRanks ? timesBetter(1 / 3) : undefined;
    for (const measured of split)
      yield { ...cpuAgainstItself(`${what}, ${measured.name}`, measured, whole, target), players };
  }
}

async function* overHttp(context: Context, name: string, read: (board: Board) => Side, bound: number): Findings {
  const { board, fronts } = await context.stage();
  yield cpuAgainstPeer(
    name,
    await compare(
      [board, ...fronts].map((one) => read(one)),
      context.options.seconds,
    ),
    timesBetter(bound),
  );
}

function redisWays(sets: readonly SortedSet[], size: number): Side[] {
  return sets.flatMap((set) => [scriptedRanks(set, size), plainRanks(set, size)]);
}
