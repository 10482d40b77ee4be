import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { secondsFor, until } from "../load/clock.ts";
import { compare, untilIdle } from "../load/compare.ts";
import { withConnection } from "../load/connection.ts";
import { atRate, warmUp } from "../load/loops.ts";
import { atMost, p99, rateAgainstItself, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { startPostgres } from "../servers/postgres.ts";
import { Rankledger } from "../servers/rankledger.ts";
import type { Board } from "../sides/board.ts";
import { verifyBoard, versionRead } from "../sides/http-reads.ts";
import { fill, toBoard, versionIn, writes } from "../sides/http-writes.ts";
import { createBoard, FIRST_SEASON, smallBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const FOLLOWED_WRITES_PER_SECOND = 20_000;
/** Enough that the node that dies is all but sure to be the writer of some. */
const FAILOVER_BOARDS = 32;
const FAILOVER_PLAYERS = 1000;
/** For leases to spread over nodes that have just joined. */
const SPREAD_MS = 2000;

export async function* postgresWrites({ options, sandbox }: Context): Findings {
  const postgres = await startPostgres(sandbox);
  const node = await Rankledger.start(sandbox, options, postgres.url);
  const onPostgres = { ...(await smallBoard(node, options)), pids: [node.pid, postgres.pid] };
  const onSqlite = { ...(await smallBoard(await Rankledger.start(sandbox, options), options)), name: "SQLite" };
  const [ours, baseline] = await compare([writes(onPostgres), writes(onSqlite)], options.seconds);
  const { players } = onPostgres.standings;
  yield { ...rateAgainstItself("writes on PostgreSQL", ours, baseline, timesBetter(0.7)), players };
}

export async function* followerLag({ options, sandbox }: Context): Findings {
  const { url } = await startPostgres(sandbox);
  const board = await smallBoard(await Rankledger.start(sandbox, options, url), options);
  const { port, pid } = await Rankledger.start(
    sandbox,
    { ...options, serveFlag: [...options.serveFlag, "--role=reader"] },
    url,
  );
  await warmUp(writes(board));
  await untilIdle([...board.pids, pid]);
  const lagsMs: number[] = [];
  async function afterwards(_: unknown, answer: Buffer): Promise<void> {
    const [version, answeredAt] = [versionIn(answer), performance.now()];
    const shown = await withConnection(port, (follower) =>
      versionRead(follower, FIRST_SEASON, `&min_version=${version}`),
    );
    assert(shown >= version, "wrong answer: a follower answered from before min_version");
    lagsMs.push(performance.now() - answeredAt);
  }
  await atRate(
    writes(board, { size: 200, afterwards }),
    FOLLOWED_WRITES_PER_SECOND,
    setTimeout(2 * options.seconds * 1000),
  );
  await verifyBoard({ ...board, port });
  const name = `a follower shows a write, under ${exact(FOLLOWED_WRITES_PER_SECOND)} writes/s`;
  yield { ...p99(name, lagsMs, atMost(250)), players: board.standings.players };
}

export async function* failover({ options, sandbox }: Context): Findings {
  const { url } = await startPostgres(sandbox);
  const [victim, survivor] = await Promise.all([1, 2, 3].map(() => Rankledger.start(sandbox, options, url)));
  await setTimeout(SPREAD_MS);
  const boards: Board[] = [];
  for (let i = 0; i < FAILOVER_BOARDS; i++) {
    boards.push(await createBoard(survivor, options, FAILOVER_PLAYERS, `mode-${i}`));
    await fill(boards[i]);
  }
  const value = await secondsFor(async () => {
    await victim.stop("SIGKILL");
    await Promise.all(boards.map(writeUntilAnswered));
  });
  for (const board of boards) await verifyBoard(board);
  const players = FAILOVER_BOARDS * FAILOVER_PLAYERS;
  yield { name: "writes resume after kill -9 of one node in three", unit: "s", value, players, target: atMost(5) };
}

function writeUntilAnswered(board: Board): Promise<void> {
  const batch = board.standings.move(100);
  const attempt = (): Promise<Buffer> => withConnection(board.port, (connection) => toBoard(board)(connection, batch));
  return until("writes to resume", () =>
    attempt().then(
      () => true,
      () => false,
    ),
  );
}
