/** Reads over HTTP. rankledger and the Fastify front are sent the same bytes. */

import type { Client } from "../../src/client/index.ts";
import type { Entry } from "../../src/contract/api/reading.ts";
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { get, parseAnswer, post } from "../load/http.ts";
import { flatOut, times } from "../load/loops.ts";
import { type Answer, Audit, type Question, type Shown } from "../model/audit.ts";
import { LONGEST_ID } from "../model/ids.ts";
import type { Span, Standings } from "../model/standings.ts";
import type { Board } from "./board.ts";

export const FRIENDS = 200;
export const RADIUS = 10;
const PAGE = 100;
export const SMALL_READ_CONNECTIONS = 64;
const BATCH_CONNECTIONS = 16;

interface Read<Q extends Question> {
  readonly connections: number;
  readonly size?: number;
  /** Checks what the audit does not, on each entry of a sampled answer. */
  readonly checkEntry?: (entry: Entry) => void;
  pick(): Q;
  ask(connection: Connection, question: Q): Promise<Buffer>;
}

export function singleRanks(board: Board): Side {
  return reads(board, {
    connections: SMALL_READ_CONNECTIONS,
    pick: () => ({ kind: "ranks", players: [board.standings.anyPlayer()] }),
    ask: (connection, { players }) => get(connection, (out) => playerPath(out, board, players[0]).ascii("/rank")),
  });
}

export function neighbors(board: Board, checkEntry?: (entry: Entry) => void): Side {
  const rest = `/neighbors?radius=${RADIUS}`;
  return reads(board, {
    connections: SMALL_READ_CONNECTIONS,
    checkEntry,
    pick: () => ({ kind: "neighbors", player: board.standings.anyPlayer(), radius: RADIUS }),
    ask: (connection, { player }) => get(connection, (out) => playerPath(out, board, player).ascii(rest)),
  });
}

export function topPages(board: Board): Side {
  return pages(board, () => 0);
}

/** No cache helps with these. */
export function deepPages(board: Board): Side {
  return pages(board, () => board.standings.anyPlayer());
}

export function friends(board: Board): Side {
  return reads(board, {
    connections: BATCH_CONNECTIONS,
    pick: () => ({ kind: "friends", players: board.standings.anyPlayers(FRIENDS + 1) }),
    ask(connection, { players: [player, ...others] }) {
      const path = playerPath(connection.request.start(256), board, player).ascii("/friends").written.toString();
      return postIds(connection, board, path, '{"friend_ids":[', others);
    },
  });
}

export function batchedRanks(board: Board, query = ""): Side {
  const size = board.standings.workload.ranksPerBatch;
  const path = `/v1/seasons/${board.season}/ranks${query}`;
  return reads(board, {
    connections: BATCH_CONNECTIONS,
    size,
    pick: () => ({ kind: "ranks", players: board.standings.anyPlayers(size) }),
    ask: (connection, { players }) => postIds(connection, board, path, '{"player_ids":[', players),
  });
}

/** Checks a board at rest: the player who moved last, and enough others that a lost write would shift a rank. */
export async function verifyBoard(board: Board): Promise<void> {
  const { standings, season } = board;
  const side = reads(board, {
    connections: 1,
    pick: () => ({ kind: "ranks", players: [standings.lastMoved, ...standings.anyPlayers(999)] }),
    ask: (connection, { players }) =>
      postIds(connection, board, `/v1/seasons/${season}/ranks`, '{"player_ids":[', players),
  });
  await flatOut(side, times(1));
  await side.verify();
}

/** Checks one page through the SDK. `span` is the players that the board holds, if not all. */
export async function verifyTop(client: Client, season: string, standings: Standings, span?: Span): Promise<void> {
  const answer = await client.top(season, { limit: PAGE });
  new Audit(standings, span).add({ kind: "page", offset: 0, limit: PAGE }, answer).verify();
}

function pages(board: Board, offset: () => number): Side {
  const path = `/v1/seasons/${board.season}/leaderboard/top?limit=${PAGE}&offset=`;
  return reads(board, {
    connections: SMALL_READ_CONNECTIONS,
    pick: () => ({ kind: "page", offset: offset(), limit: PAGE }),
    ask: (connection, question) => get(connection, (out) => out.ascii(path).decimal(question.offset)),
  });
}

function reads<Q extends Question>({ name, port, pids, standings }: Board, read: Read<Q>): Side {
  const audit = new Audit(standings);
  async function send(connection: Connection, sampled: boolean): Promise<void> {
    const question = read.pick();
    const bytes = await read.ask(connection, question);
    if (!sampled) return;
    const answer = parseAnswer<Answer | (Shown & Omit<Answer, "entries">)>(bytes);
    if (read.checkEntry) parseAnswer<{ entries: Entry[] }>(bytes).entries.forEach(read.checkEntry);
    audit.add(question, "entries" in answer ? answer : { total_players: answer.total_players, entries: [answer] });
  }
  return { name, port, pids, connections: read.connections, size: read.size ?? 1, send, verify: () => audit.verify() };
}

export function playerPath(out: Bytes, { season, standings }: Board, player: number): Bytes {
  standings.workload.playerIds.write(out.ascii("/v1/seasons/").ascii(season).ascii("/players/"), player);
  return out;
}

function postIds(
  connection: Connection,
  { standings }: Board,
  path: string,
  opening: string,
  players: readonly number[],
): Promise<Buffer> {
  return post(connection, path, players.length * LONGEST_ID, (out) => {
    out.ascii(opening);
    for (let i = 0; i < players.length; i++) {
      standings.workload.playerIds.write(out.ascii(i === 0 ? '"' : '","'), players[i]);
    }
    out.ascii('"]}');
  });
}

export async function versionRead(connection: Connection, season: string, query = ""): Promise<number> {
  const answer = await get(connection, (out) => out.ascii(`/v1/seasons/${season}/leaderboard/top?limit=1${query}`));
  return parseAnswer<{ leaderboard_version: number }>(answer).leaderboard_version;
}
