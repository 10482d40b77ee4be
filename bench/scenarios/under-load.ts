/** Scenarios with writes at a fixed rate. */
import assert from "node:assert/strict";
import { setTimeout } from "node:timers/promises";
import { compare, type Measured, metered, type Side, summary, untilIdle } from "../load/compare.ts";
import { atRate, flatOut, forSeconds, type Tally, unsampled, warmUp } from "../load/loops.ts";
import { atLeast, atMost, CPU, cpuAgainstItself, p99, timesBetter } from "../report/row.ts";
import { exact } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import type { Board } from "../sides/board.ts";
import { batchedRanks, singleRanks, versionRead } from "../sides/http-reads.ts";
import { versionIn, writes } from "../sides/http-writes.ts";
import { FIRST_SEASON } from "../stage.ts";
import { type Context, type Findings, READS_PER_SECOND } from "./scenario.ts";

const WRITES_PER_SECOND = 100_000;
const VERSION_AGE_SECONDS = 5;
const SUSTAINED_TARGET = 250_000;
const OFFERED_PER_SECOND = 200_000;

export async function* readLatency({ options, stage }: Context): Findings {
  const { board } = await stage();
  const [writer, reader] = [writes(board), unsampled(singleRanks(board))];
  await untilIdle(board.pids);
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
    moreIsBetter: true,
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

export async function* sustainedWrites(context: Context): Findings {
  const seconds = context.options.sustainSeconds;
  const { note, perSecond, cpuMicroseconds, latencyMs } = await sustain(context, seconds, (writer) =>
    flatOut(writer, forSeconds(seconds)),
  );
  const target = atLeast(SUSTAINED_TARGET);
  yield { name: "sustained writes", note, unit: "events/s", moreIsBetter: true, value: perSecond, latencyMs, target };
  yield { name: "sustained writes: cost of each", unit: CPU, value: cpuMicroseconds };
}

export async function* timeToVisible(context: Context): Findings {
  const seconds = context.options.offerSeconds;
  const { note, perSecond, latencyMs } = await sustain(context, seconds, (writer) =>
    atRate(writer, OFFERED_PER_SECOND, setTimeout(seconds * 1000)),
  );
  const name = `event to visible, at an offered ${exact(OFFERED_PER_SECOND)}/s`;
  yield { name, note, unit: "ms at p99", value: latencyMs.p99, perSecond, latencyMs, target: atMost(250) };
}

/** Times each batch until a read shows it. The note says whether a checkpoint fell into the run. */
async function sustain(
  { stage }: Context,
  seconds: number,
  run: (writer: Side) => Promise<Tally>,
): Promise<Measured & { note: string }> {
  const { server, board } = await stage();
  const writer = writes(board, {
    async afterwards(connection, answer) {
      const written = versionIn(answer);
      assert((await versionRead(connection, board.season)) >= written, "wrong answer: a read missed an answered write");
    },
  });
  await bringCheckpointNear(board, server.location, (OFFERED_PER_SECOND * seconds) / 2);
  await untilIdle(board.pids);
  const checkpointed = newestCheckpoint(server.location);
  const round = await metered(board.pids, () => run(writer));
  const checkpoints = newestCheckpoint(server.location) > checkpointed ? "with checkpoints" : "no checkpoint fell due";
  await writer.verify();
  return { ...summary(board.name, [round]), note: `${seconds} s, ${checkpoints}` };
}

/** Writes until a checkpoint is this many events away, so that one falls into the run however large the board is. */
async function bringCheckpointNear(board: Board, folder: string, events: number): Promise<void> {
  await untilIdle(board.pids);
  const { standings } = board;
  const dueAt = newestCheckpoint(folder) + standings.players;
  await flatOut(writes(board), () => standings.events < dueAt - events);
}

/** The records that the newest checkpoint covers, even one that has only been begun. */
function newestCheckpoint(folder: string): number {
  return readNumber(folder, "SELECT COALESCE(MAX(records), 0) FROM rankledger_checkpoints");
}
