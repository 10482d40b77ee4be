/** What it costs to keep a store: its backups, and the disk that it gives back. */
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { backUpToFolder } from "../../src/server/backups.ts";
import { restoreFolder } from "../../src/server/restore.ts";
import { secondsFor, until } from "../load/clock.ts";
import { untilIdle } from "../load/compare.ts";
import { atRate } from "../load/loops.ts";
import { atMost, p99, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import { Rankledger, SHIFTED_CLOCK } from "../servers/rankledger.ts";
import { verifyBoard } from "../sides/http-reads.ts";
import { fill, inBatches, toBoard, writes } from "../sides/http-writes.ts";
import { ManyBoards, PLAYERS_PER_BOARD } from "../sides/many-boards.ts";
import { createBoard } from "../stage.ts";
import type { Context, Findings } from "./scenario.ts";

const UNDER_5_PERCENT = timesBetter(20);
const PAST_SEALING_MS = 3_600_000;
const EVENTS_PER_SECOND = 2000;
const MATCH_SIZE = 10;

interface Subject {
  readonly name: string;
  readonly server: Rankledger;
  readonly players: number;
  /** Sends a hundredth as many events as there are players. */
  addEvents(): Promise<void>;
  verify(): Promise<void>;
}

export async function* secondBackup(context: Context): Findings {
  const { options, sandbox } = context;
  const { players } = options;
  const server = await Rankledger.start(sandbox, options);
  const board = await createBoard(server, options, players);
  await fill(board);
  const addEvents = (): Promise<void> =>
    inBatches(board, toBoard(board), Math.ceil(players / 100), ({ length }) => board.standings.move(length));
  yield* backUpTwice(context, { name: "one board", server, players, addEvents, verify: () => verifyBoard(board) });
}

export async function* secondBackupOfManyBoards(context: Context): Findings {
  const { boards } = context.options;
  const many = await ManyBoards.start(context.sandbox, context.options);
  const board = many.asBoard();
  const count = Math.ceil((boards * PLAYERS_PER_BOARD) / 100 / MATCH_SIZE) * MATCH_SIZE;
  yield* backUpTwice(context, {
    name: `${exact(boards)} boards, a match on every tenth`,
    server: many.server,
    players: boards * PLAYERS_PER_BOARD,
    addEvents: () => inBatches(board, many.submit, count, ({ length }) => board.standings.move(length, MATCH_SIZE)),
    verify: () => many.verify(),
  });
}

async function* backUpTwice({ sandbox }: Context, { name, server, players, addEvents, verify }: Subject): Findings {
  const folder = sandbox.folder();
  async function backUp(): Promise<{ s: number; MB: number }> {
    await untilIdle([server.pid]);
    const startedAt = performance.now();
    const { added } = await backUpToFolder(server.client, folder);
    return { s: (performance.now() - startedAt) / 1000, MB: added[0].bytes / 1e6 };
  }
  const first = await backUp();
  async function* again(when: string): Findings {
    const next = await backUp();
    for (const unit of ["s", "MB"] as const) {
      const against = { name: "the first backup", isPeer: false, value: first[unit] };
      const what = `${name}: ${unit === "s" ? "time" : "size"} of a backup ${when}`;
      yield { name: what, unit, value: next[unit], against, target: UNDER_5_PERCENT, players };
    }
  }
  await addEvents();
  yield* again("after 1% more events");

  await addEvents();
  await server.stop("SIGTERM");
  await server.resume(["--require", SHIFTED_CLOCK], { CLOCK_SHIFT_MS: `${PAST_SEALING_MS}` });
  await until("sealing", () => readNumber(server.location, "SELECT EXISTS (SELECT 1 FROM rankledger_blocks)") === 1);
  yield* again("after 1% more, a restart and sealing");

  await server.stop("SIGKILL");
  for (const file of filesIn(server.location)) rmSync(file, { recursive: true });
  const value = await secondsFor(() => restoreFolder({ folder: server.location }, folder));
  await server.resume();
  await verify();
  yield { name: `${name}: restoring the three points`, unit: "s", value, players };
}

export async function* diskGivenBack({ options, sandbox }: Context): Findings {
  const server = await Rankledger.start(sandbox, options);
  const bytes = (): number => filesIn(server.location).reduce((sum, file) => sum + statSync(file).size, 0);
  const doomed = await createBoard(server, options, options.players, "doomed");
  const kept = await createBoard(server, options, Math.ceil(options.players / 10), "kept");
  await Promise.all([fill(doomed), fill(kept)]);
  await untilIdle([server.pid]);
  const before = bytes();
  const left = "SELECT COUNT(*) FROM rankledger_documents WHERE kind = 'trash'";
  const number = (sql: string): number => readNumber(server.location, sql);
  const isGivenBack = (): boolean =>
    number(left) === 0 && number("PRAGMA freelist_count") < 128 && bytes() < before / 2;
  const shrinking = secondsFor(async () => {
    await server.client.deleteBoard(doomed.season, { confirm: doomed.season });
    await until("the folder to shrink", isGivenBack);
  });
  const { latenciesMs } = await atRate(writes(kept, { size: MATCH_SIZE }), EVENTS_PER_SECOND, shrinking);
  const after = bytes();
  await verifyBoard(kept);
  const against = { name: "before", isPeer: false, value: before / 1e6 };
  yield {
    name: "deleting a board until its disk is given back",
    unit: "s",
    value: await shrinking,
    target: atMost(30),
  };
  yield { name: "the data folder then, with a tenth as many players left", unit: "MB", value: after / 1e6, against };
  yield p99("a write meanwhile", latenciesMs, atMost(100));
}

function filesIn(folder: string): string[] {
  return readdirSync(folder).map((name) => join(folder, name));
}
