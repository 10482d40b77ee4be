import { compare } from "../load/compare.ts";
import { cpuAgainstPeer, timesBetter } from "../report/row.ts";
import { writes } from "../sides/http-writes.ts";
import { bareWrites, plainWrites, scriptedWrites } from "../sides/redis-writes.ts";
import { type Context, type Findings, isFullScale } from "./scenario.ts";

export async function* batchedWrites({ options, stage }: Context): Findings {
  const { board, sets } = await stage();
  const peers = [bareWrites, scriptedWrites, plainWrites].flatMap((way) => sets.map(way));
  const [ours, bare, ...equivalent] = await compare([writes(board), ...peers], options.seconds);
  const full = isFullScale(options);
  yield cpuAgainstPeer("durable write, against dedupe + log + ZADD", [ours, ...equivalent], timesBetter(full ? 4 : 2));
  if (bare) yield cpuAgainstPeer("durable write, against a bare ZADD", [ours, bare], full ? timesBetter(2) : undefined);
}
