/** A plain board, a league and a board of clans, each on a server of its own, and the league's peer. */
import assert from "node:assert/strict";
import type { SentSettings } from "../../src/client/index.ts";
import type { League } from "../../src/contract/api/leagues.ts";
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { get, parseAnswer } from "../load/http.ts";
import { flatOut, times } from "../load/loops.ts";
import { command, integer, pipeline, sized } from "../load/resp.ts";
import { GAME } from "../model/game.ts";
import { CLAN_BEST, CLAN_PREFIX, checkClans, checkCohort, clanOf, LEAGUE } from "../model/groups.ts";
import { playersIn, Standings } from "../model/standings.ts";
import { rulesOf } from "../model/workloads.ts";
import type { Options } from "../options.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { Redis } from "../servers/redis.ts";
import { SEATS_KEY, sortKey } from "../servers/redis-layout.ts";
import type { Sandbox } from "../servers/sandbox.ts";
import type { Board } from "./board.ts";
import { playerPath, SMALL_READ_CONNECTIONS } from "./http-reads.ts";
import { fill, submitter, writes } from "./http-writes.ts";
import { member } from "./redis-reads.ts";

export const BOARD = "arena";
const SEASON = `${BOARD}.1`;
const CHECKED_CLANS = 50;
const COHORTS_PER_PIPELINE = 200;
const ROOM_PER_PLAYER = 200;

export interface FilledBoard {
  readonly server: Rankledger;
  readonly board: Board;
  readonly writes: Side;
}

export function plainBoard(sandbox: Sandbox, options: Options): Promise<FilledBoard> {
  return filled(sandbox, options, "a plain board", {});
}

export function leagueBoard(sandbox: Sandbox, options: Options): Promise<FilledBoard> {
  return filled(sandbox, options, "a league", { league: LEAGUE });
}

/** Every event names its player's clan, as a game's would. */
export async function clanBoard(sandbox: Sandbox, options: Options): Promise<FilledBoard> {
  const settings = { segments: ["clan"], teams: { segment: "clan", best: CLAN_BEST } };
  const opening = Buffer.from(`,"segments":{"clan":"${CLAN_PREFIX}`);
  const clans = await filled(sandbox, options, "clans", settings, (out, player) =>
    out.copy(opening).decimal(clanOf(player)).ascii('"}'),
  );
  async function verify(): Promise<void> {
    await clans.writes.verify();
    const { standings } = clans.board;
    for (const offset of [0, clanOf(standings.anyPlayer())]) {
      const request = { params: { season: SEASON }, query: { offset, limit: CHECKED_CLANS } };
      const { total_teams, entries } = await clans.server.client.call("teamsTop", request);
      checkClans(standings, total_teams, entries);
    }
  }
  return { ...clans, writes: { ...clans.writes, verify } };
}

async function filled(
  sandbox: Sandbox,
  options: Options,
  name: string,
  settings: SentSettings,
  moreFields?: (out: Bytes, player: number) => void,
): Promise<FilledBoard> {
  const server = await Rankledger.start(sandbox, options);
  await server.client.putBoard(BOARD, { ...rulesOf(GAME), ...settings });
  const standings = new Standings(GAME, options.players);
  const board = { name, port: server.port, pids: [server.pid], season: SEASON, standings };
  const submit = submitter(`/internal/v1/seasons/${SEASON}/scores:apply`, GAME, moreFields);
  await fill(board, submit);
  return { server, board, writes: writes(board, { submit }) };
}

/** Fastify + Redis, holding the same players in cohorts of the same size. */
export async function leaguePeer(sandbox: Sandbox, options: Options): Promise<Board> {
  const redis = await Redis.start(sandbox, GAME);
  const standings = new Standings(GAME, options.players);
  const size = COHORTS_PER_PIPELINE * LEAGUE.size;
  let next = 0;
  function seatMore(out: Bytes): void {
    for (const end = Math.min(options.players, next + size); next < end; next += LEAGUE.size) {
      const cohort = `${LEAGUE.divisions[0]}-${next / LEAGUE.size + 1}`;
      const { players, scores } = standings.join(playersIn({ from: next, to: Math.min(end, next + LEAGUE.size) }));
      command(out, ["ZADD", cohort], 2 * players.length);
      for (const [i, player] of players.entries()) {
        integer(out, sortKey(GAME.ties, scores[i], 0));
        member(out, GAME.playerIds, player);
      }
      command(out, ["HSET", SEATS_KEY], 2 * players.length);
      for (const player of players) {
        member(out, GAME.playerIds, player);
        sized(out, cohort.length).ascii(cohort).ascii("\r\n");
      }
    }
  }
  const send = async (connection: Connection): Promise<void> => {
    await pipeline(connection, size * ROOM_PER_PLAYER, seatMore);
  };
  await flatOut({ port: redis.port, connections: 2, size, send }, times(Math.ceil(options.players / size)));
  const { port, pid } = await redis.startFront(options.peerRuntime ?? options.runtime, "league-front");
  return { name: "Fastify + Redis", port, pids: [pid, redis.pid], season: SEASON, standings };
}

/** Reads of any player's cohort, on a board that is at rest. */
export function cohortReads(board: Board): Side {
  const { name, port, pids, standings } = board;
  const samples: [player: number, League][] = [];
  async function send(connection: Connection, sampled: boolean): Promise<void> {
    const player = standings.anyPlayer();
    const answer = await get(connection, (out) => playerPath(out, board, player).ascii("/league"));
    if (sampled) samples.push([player, parseAnswer(answer)]);
  }
  function verify(): void {
    assert(samples.length > 0, "no answer was sampled");
    for (const [player, answer] of samples) checkCohort(standings, player, answer);
  }
  return { name, port, pids, connections: SMALL_READ_CONNECTIONS, size: 1, send, verify };
}
