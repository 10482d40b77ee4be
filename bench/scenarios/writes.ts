import { compare } from "../load/compare.ts";
import type { Options } from "../options.ts";
import { cpuAgainstPeer, timesBetter } from "../report/row.ts";
import { writes } from "../sides/http-writes.ts";
import { bareWrites, plainWrites, scriptedWrites } from "../sides/redis-writes.ts";
import { type Context, type Findings, isFullScale } from "./scenario.ts";

export async function* batchedWrites({ options, stage }: Context): Findings {
  const { board, sets } = await stage();
  const peers = [bareWrites, scriptedWrites, plainWrites].flatMap((way) => sets.map(way));
  const [ours, bare, ...equivalent] = await compare([writes(board), ...peers], options.seconds);
  const full = isFullScale(options);
  yield cpuAgainstPeer(
    "durable write, against dedupe + log + ZADD",
    [ours, ...equivalent],
    timesBetter(boundFor(options)),
  );
  if (bare) yield cpuAgainstPeer("durable write, against a bare ZADD", [ours, bare], full ? timesBetter(2) : undefined);
}

/** A small sorted set fits in the processor's caches, so Redis is hardest to beat there. */
function boundFor(options: Options): number {
  if (isFullScale(options)) return options.workload === "skewed" ? 5 : 4;
  return options.players >= 1_000_000 ? 3 : 1.5;
}
