import { untilIdle } from "../load/compare.ts";
import { atMost, timesBetter } from "../report/row.ts";
import { residentBytes } from "../servers/usage.ts";
import { type Context, type Findings, isFullScale } from "./scenario.ts";

/** It runs first, while Redis holds nothing but the sorted set. */
export async function* memory({ options, stage }: Context): Findings {
  const { server, board, sets } = await stage();
  const { players } = options;
  const redis = sets.at(0)?.redis;
  const redisWith = (bytes: number) => ({ name: "Redis", isPeer: true, value: bytes / players });
  await untilIdle(board.pids);
  yield {
    name: "memory a player: the whole process",
    unit: "bytes",
    value: residentBytes(server.pid) / players,
    against: redis && redisWith(residentBytes(redis.pid)),
    target: players >= 1_000_000 ? timesBetter(1) : undefined,
  };
  const { memory, seasons } = await server.client.call("status");
  yield {
    name: "memory a player: the index",
    unit: "bytes",
    value: memory.index_bytes / players,
    against: redis && redisWith(Number(/used_memory:(\d+)/.exec(await redis.call("INFO", "memory"))?.[1])),
    target: atMost(isFullScale(options) ? 80 : 110),
  };
  yield { name: "memory: the duplicate table", unit: "MB", value: memory.duplicate_table_bytes / 1e6 };
  yield { name: "memory: kept versions", unit: "MB", value: memory.kept_versions_bytes / 1e6 };
  yield { name: "ledger an event", unit: "bytes", value: seasons[0].ledger_bytes / board.standings.events };
}
