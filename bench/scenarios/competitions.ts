/** What a league and clans cost beside a plain board, a cohort's read beside Fastify + Redis, and a league's rollover. */
import assert from "node:assert/strict";
import { secondsFor, until } from "../load/clock.ts";
import { compare, untilIdle } from "../load/compare.ts";
import { atRate, flatOut, times } from "../load/loops.ts";
import { GAME } from "../model/game.ts";
import { checkCohort, LEAGUE } from "../model/groups.ts";
import { idText } from "../model/ids.ts";
import { atMost, cpuAgainstItself, cpuAgainstPeer, p99, type Target, timesBetter } from "../report/row.ts";
import { exact, rounded } from "../report/wording.ts";
import { readNumber } from "../servers/data-folder.ts";
import { residentBytes } from "../servers/usage.ts";
import {
  BOARD,
  clanBoard,
  cohortReads,
  type FilledBoard,
  leagueBoard,
  leaguePeer,
  plainBoard,
} from "../sides/groups.ts";
import { type Context, type Findings, READS_PER_SECOND } from "./scenario.ts";

const WARM_UP_READS = 20_000;
const NEWCOMER = "newcomer";
const CHECKED_PLAYERS = 200;
const IS_STILL_DUE = "SELECT COUNT(*) FROM rankledger_documents WHERE kind = 'season' AND due_at IS NOT NULL";

const timesDearer = (bound: number): Target => timesBetter(1 / bound);

export async function* competitions(context: Context): Findings {
  for await (const finding of measure(context)) yield { ...finding, workload: "game" };
}

/** The last part of `competitions` alone, which fills one server and not four. */
export async function* leagueRollover({ sandbox, options }: Context): Findings {
  const league = await leagueBoard(sandbox, options);
  await flatOut(cohortReads(league.board), times(WARM_UP_READS));
  for await (const finding of rollOver(league)) yield { ...finding, workload: "game" };
}

async function* measure({ sandbox, options }: Context): Findings {
  const startedAt = performance.now();
  const [plain, league, clans, peer] = await Promise.all([
    plainBoard(sandbox, options),
    leagueBoard(sandbox, options),
    clanBoard(sandbox, options),
    options.peers ? leaguePeer(sandbox, options) : undefined,
  ]);
  const seconds = (performance.now() - startedAt) / 1000;
  console.error(`filled each server with ${exact(options.players)} players in ${rounded(seconds)} s`);

  await untilIdle([plain, league, clans].map(({ server }) => server.pid));
  yield* memory("a league", league, plain, timesDearer(1.3));
  yield* memory("clans", clans, plain);

  const [base, inLeague, inClans] = await compare([plain.writes, league.writes, clans.writes], options.seconds);
  yield cpuAgainstItself("a write to a league of cohorts of 30", inLeague, base, timesDearer(1.5));
  yield cpuAgainstItself("a write to clans of 50, ranked by their best 10", inClans, base, timesDearer(2));
  // Their checkpoints would take processor time from what follows.
  await Promise.all([plain, clans].map(({ server }) => server.stop("SIGKILL")));

  const readers = [league.board, ...(peer ? [peer] : [])].map(cohortReads);
  for (const reader of readers) await flatOut(reader, times(WARM_UP_READS));
  yield cpuAgainstPeer("a player's cohort", await compare(readers, options.seconds), timesBetter(2));

  yield* rollOver(league);
}

async function* memory(name: string, ours: FilledBoard, plain: FilledBoard, target?: Target): Findings {
  const [mine, base] = [await bytesAPlayer(ours), await bytesAPlayer(plain)];
  for (const part of ["the whole process", "the index"] as const) {
    const against = { name: plain.board.name, isPeer: false, value: base[part] };
    yield { name: `memory a player with ${name}: ${part}`, unit: "bytes", value: mine[part], against, target };
  }
}

async function bytesAPlayer({
  server,
  board,
}: FilledBoard): Promise<Record<"the whole process" | "the index", number>> {
  const { players } = board.standings;
  const { index_bytes } = (await server.client.call("status")).memory;
  return { "the whole process": residentBytes(server.pid) / players, "the index": index_bytes / players };
}

async function* rollOver(league: FilledBoard): Findings {
  const { server, board } = league;
  const reader = cohortReads(board);
  const players = [0, board.standings.players - 1, ...board.standings.anyPlayers(CHECKED_PLAYERS)];
  await untilIdle(board.pids);
  const rolling = secondsFor(async () => {
    await server.client.call("closeSeason", { params: { season: board.season }, body: { grace_seconds: 0 } });
    // A newcomer is seated only once every player of the last season has a division.
    const { season_id } = await server.client.submit(BOARD, { player_id: NEWCOMER, score: 1 });
    const request = { params: { season: season_id, player: NEWCOMER } };
    await until(
      "every player's next division",
      async () => (await server.client.call("league", request)).cohort !== null,
    );
  });
  const recording = secondsFor(async () => {
    await rolling;
    // The ended season stays due until its last record has been written.
    await until("the last placement", () => readNumber(server.location, IS_STILL_DUE) === 0);
  });
  const read = await atRate(reader, READS_PER_SECOND, recording);
  await Promise.all(players.map((player) => checkPlacement(league, player)));
  await reader.verify();
  yield {
    name: "a league's rollover, until every player has a division",
    unit: "s",
    value: await rolling,
    target: atMost(60),
  };
  yield {
    name: "that rollover, until the lowest division's results are written too",
    unit: "s",
    value: await recording,
  };
  yield p99("a cohort read during the rollover", read.latenciesMs, atMost(100));
}

async function checkPlacement({ server, board }: FilledBoard, player: number): Promise<void> {
  const read = (season: string) =>
    server.client.call("league", { params: { season, player: idText(GAME.playerIds, player) } });
  const seat = checkCohort(board.standings, player, await read(board.season));
  const { division, previous } = await read(BOARD);
  const [lowest, above] = LEAGUE.divisions;
  assert.deepEqual(
    { division, previous },
    {
      division: seat.zone === "promote" ? above : lowest,
      previous: { season_id: board.season, division: lowest, ...seat },
    },
    "wrong answer: a player's next division",
  );
}
