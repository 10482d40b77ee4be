/** Bans of scope `all` should cost what their players have, however many other boards there are. */
import pLimit from "p-limit";
import { until } from "../load/clock.ts";
import { untilIdle } from "../load/compare.ts";
import { idText } from "../model/ids.ts";
import { playersIn } from "../model/standings.ts";
import { CPU, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { cpuSeconds } from "../servers/usage.ts";
import { verifyTop } from "../sides/http-reads.ts";
import { fill } from "../sides/http-writes.ts";
import { ManyBoards } from "../sides/many-boards.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const BANS = 2000;
const OTHER_BOARDS = 2000;
const PLAYERS = 2 * BANS;
const REQUESTS_AT_ONCE = 8;
const BANS_PER_REQUEST = { "one a request": 1, "in one request": BANS };

export async function* wideBans(context: Context): Findings {
  for (const [how, size] of Object.entries(BANS_PER_REQUEST)) {
    const alone = await costOfBan(context, await Rankledger.start(context.sandbox, context.options), size);
    // The other boards' ids have another shape, so none of them knows a banned player.
    const manyBoards = await ManyBoards.start(context.sandbox, {
      ...context.options,
      workload: "uuid",
      boards: OTHER_BOARDS,
    });
    const value = await costOfBan(context, manyBoards.server, size);
    await manyBoards.verify();
    const name = `each of ${exact(BANS)} bans of scope all, ${how}`;
    yield { name, unit: CPU, value: alone, players: PLAYERS };
    yield {
      name: `${name}, among ${exact(OTHER_BOARDS)} other boards`,
      unit: CPU,
      value,
      against: { name: "no other boards", isPeer: false, value: alone },
      target: timesBetter(1 / 1.5),
      players: PLAYERS,
    };
  }
}

/** Bans half the players of two boards, naming only the first. The cost includes the work that follows the answers. */
async function costOfBan({ options }: Context, server: Rankledger, size: number): Promise<number> {
  const boards = [];
  for (const name of ["named", "unnamed"]) {
    const board = await createBoard(server, { ...options, workload: "skewed" }, PLAYERS, name);
    await fill(board);
    boards.push(board);
  }
  const [{ season, standings, pids }] = boards;
  const bans = playersIn({ from: 0, to: BANS }).map((player) => ({
    kind: "ban" as const,
    scope: "all" as const,
    adjustment_id: `ban-${player}`,
    player_id: idText(standings.workload.playerIds, player),
    reason: "cheating",
  }));
  const requests = Array.from({ length: BANS / size }, (_, i) => ({
    adjustments: bans.slice(i * size, (i + 1) * size),
  }));
  await untilIdle(pids);
  const before = cpuSeconds(pids);
  await pLimit(REQUESTS_AT_ONCE).map(requests, (body) => server.client.call("adjust", { params: { season }, body }));
  await until("the bans to reach the other board", async () => {
    const { total_players } = await server.client.top("unnamed", { limit: 1 });
    return total_players <= PLAYERS - BANS;
  });
  await untilIdle(pids);
  const spent = cpuSeconds(pids) - before;
  for (const board of boards)
    await verifyTop(server.client, board.season, board.standings, { from: BANS, to: PLAYERS });
  return (1e6 * spent) / BANS;
}
