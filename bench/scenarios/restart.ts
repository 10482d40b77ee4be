import { secondsFor } from "../load/clock.ts";
import { withConnection } from "../load/connection.ts";
import { timesBetter } from "../report/row.ts";
import { BOARD_KEY } from "../servers/redis-layout.ts";
import { verifyBoard, versionRead } from "../sides/http-reads.ts";
import { toBoard } from "../sides/http-writes.ts";
import { type SortedSet, verifySet } from "../sides/redis-reads.ts";
import type { Context, Findings } from "./scenario.ts";

export async function* restart({ stage }: Context): Findings {
  const staged = await stage();
  const { server, board } = staged;
  const set = staged.sets.at(0);
  await Promise.all([server.stop("SIGTERM"), set && saveAndStop(set)]);
  const value = await secondsFor(async () => {
    await server.resume();
    await withConnection(server.port, (connection) => versionRead(connection, board.season));
  });
  const firstWrite = await secondsFor(() =>
    withConnection(server.port, (connection) => toBoard(board)(connection, board.standings.move(1))),
  );
  await verifyBoard(staged.board);
  const against = set && {
    name: "Redis loading its RDB",
    isPeer: true,
    value: await secondsFor(() => set.redis.resume()),
  };
  if (set) await verifySet(set);
  yield { name: "restart until the first read", unit: "s", value, against, target: timesBetter(2) };
  yield { name: "the first write after that", unit: "s", value: firstWrite };
}

/** Redis saves the sorted set alone, without its dedupe keys and log. */
async function saveAndStop({ redis }: SortedSet): Promise<void> {
  await redis.call("MOVE", BOARD_KEY, "1");
  await redis.call("FLUSHDB");
  await redis.call("SWAPDB", "0", "1");
  await redis.call("SAVE");
  await redis.stop();
}
