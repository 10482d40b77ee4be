/** Scenarios with writes at a fixed rate. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { compare, metered, settle, summary } from "../load/compare.ts";
import { atRate, flatOut, unsampled, warmUp } from "../load/loops.ts";
import { atLeast, atMost, CPU, cpuAgainstItself, p99, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import type { Board } from "../sides/board.ts";
import { batchedRanks, singleRanks, versionRead } from "../sides/http-reads.ts";
import { versionIn, writes } from "../sides/http-writes.ts";
import { FIRST_SEASON } from "../stage.ts";
import { type Context, type Findings, READS_PER_SECOND } from "./scenario.ts";

const WRITES_PER_SECOND = 100_000;
const VERSION_AGE_SECONDS = 5;
const SUSTAINED_TARGET = 200_000;
/** A little is offered on top, or a server that keeps up would miss by its last batch. */
const SUSTAINED_OFFER = SUSTAINED_TARGET * 1.01;

export async function* readLatency({ options, stage }: Context): Findings {
  const { board } = await stage();
  const [writer, reader] = [writes(board), unsampled(singleRanks(board))];
  await settle(board.pids);
  await Promise.all([warmUp(writer), warmUp(reader)]);
  const finished = setTimeout(3 * options.seconds * 1000);
  const [written, read] = await Promise.all([
    atRate(writer, WRITES_PER_SECOND, finished),
    atRate(reader, READS_PER_SECOND, finished),
  ]);
  await writer.verify();
  yield p99(`read under ${exact(WRITES_PER_SECOND)} writes/s`, read.latenciesMs, atMost(10));
  const rate = written.operations / written.seconds;
  yield {
    name: "writes taken during those reads",
    unit: "events/s",
    value: rate,
    target: atLeast(0.97 * WRITES_PER_SECOND),
  };
}

export async function* oldVersion({ options, stage }: Context): Findings {
  const { server, board } = await stage();
  const current = { ...board, name: "the current version", season: FIRST_SEASON };
  const old = { ...current, standings: board.standings.copy() };
  const { leaderboard_version } = await server.client.top(FIRST_SEASON, { limit: 1 });
  await atRate(writes(board), WRITES_PER_SECOND, setTimeout(VERSION_AGE_SECONDS * 1000));
  const sides = [batchedRanks(old, `?version=${leaderboard_version}`), batchedRanks(current)];
  const [then, now] = await compare(sides, options.seconds);
  yield cpuAgainstItself(
    `rank, in batches, at a version ${VERSION_AGE_SECONDS} s old`,
    then,
    now,
    timesBetter(1 / 1.2),
  );
}

export async function* sustainedWrites({ options, stage }: Context): Findings {
  const { server, board } = await stage();
  const writer = writes(board, {
    async afterwards(connection, answer) {
      const written = versionIn(answer);
      assert((await versionRead(connection, board.season)) >= written, "wrong answer: a read missed an answered write");
    },
  });
  await bringCheckpointNear(board, server.location, (SUSTAINED_OFFER * options.sustainSeconds) / 3);
  await settle(board.pids);
  const checkpointed = newestCheckpoint(server.location);
  const round = await metered(board.pids, () =>
    atRate(writer, SUSTAINED_OFFER, setTimeout(options.sustainSeconds * 1000)),
  );
  const checkpoints = newestCheckpoint(server.location) > checkpointed ? "with checkpoints" : "no checkpoint fell due";
  await writer.verify();
  const { perSecond, cpuMicroseconds } = summary(board.name, [round]);
  const note = `${options.sustainSeconds} s, ${checkpoints}`;
  yield { name: "sustained writes", note, unit: "events/s", value: perSecond, target: atLeast(SUSTAINED_TARGET) };
  yield { name: "sustained writes: cost of each", unit: CPU, value: cpuMicroseconds };
  yield p99("sustained writes: event to visible", round.latenciesMs, atMost(250));
}

/** Writes until a checkpoint is this many events away, so that one falls into the run however large the board is. */
async function bringCheckpointNear(board: Board, folder: string, events: number): Promise<void> {
  await settle(board.pids);
  const { standings } = board;
  const dueAt = newestCheckpoint(folder) + standings.players;
  await flatOut(writes(board), () => standings.events < dueAt - events);
}

/** The API does not tell of checkpoints, so this looks in the database for the newest one begun. */
function newestCheckpoint(folder: string): number {
  const database = new DatabaseSync(join(folder, "rankledger.db"), { readOnly: true, timeout: 5000 });
  try {
    return database.prepare("SELECT COALESCE(MAX(records), 0) AS newest FROM rankledger_checkpoints").get().newest;
  } finally {
    database.close();
  }
}
