/** A game's requests, which rankledger and the Fastify peer are sent byte for byte alike. */
import assert from "node:assert/strict";
import type { Entry } from "../../src/contract/api/reading.ts";
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import { withConnection } from "../load/connection.ts";
import { get, parseAnswer, post } from "../load/http.ts";
import { Audit } from "../model/audit.ts";
import {
  GAME,
  metadataOf,
  profileOf,
  SEGMENT_NAMES,
  type SegmentName,
  segmentSpan,
  segmentValue,
} from "../model/game.ts";
import { idText } from "../model/ids.ts";
import { playersIn, Standings } from "../model/standings.ts";
import { rulesOf } from "../model/workloads.ts";
import type { Options } from "../options.ts";
import { Rankledger } from "../servers/rankledger.ts";
import { Redis } from "../servers/redis.ts";
import type { Sandbox } from "../servers/sandbox.ts";
import type { Board } from "./board.ts";
import { neighbors, RADIUS } from "./http-reads.ts";
import { fill, type Submit, submitter, writes } from "./http-writes.ts";

const PROFILES_PER_REQUEST = 5000;
const CHECKED_WINDOWS = 50;

/** A server of either kind. */
export interface GameServer extends Pick<Board, "name" | "port" | "pids"> {
  createBoard(name: string, segments: string[]): Promise<unknown>;
}

/** rankledger, and then its peer unless peers are left out. */
export async function startGameServers(sandbox: Sandbox, options: Options): Promise<GameServer[]> {
  const { port, pid, client } = await Rankledger.start(sandbox, options);
  const createBoard: GameServer["createBoard"] = (name, segments) =>
    client.putBoard(name, { ...rulesOf(GAME), segments });
  const ours = { name: "rankledger", port, pids: [pid], createBoard };
  if (!options.peers) return [ours];
  const redis = await Redis.start(sandbox, GAME);
  const front = await redis.startFront(options.peerRuntime ?? options.runtime, "game-front");
  return [ours, { name: "Fastify + Redis", port: front.port, pids: [front.pid, redis.pid], async createBoard() {} }];
}

export interface GameShape {
  /** Every event goes to all of these boards. */
  readonly boards: readonly string[];
  /** Whether events carry two segments, a match id and metadata. */
  readonly detailed: boolean;
}

/** Filled boards that all take the same events. */
export class Game {
  readonly board: Board;
  readonly #shape: GameShape;

  private constructor({ name, port, pids }: GameServer, shape: GameShape, players: number) {
    this.board = { name, port, pids, season: shape.boards[0], standings: new Standings(GAME, players) };
    this.#shape = shape;
  }

  static async create(server: GameServer, shape: GameShape, players: number): Promise<Game> {
    const game = new Game(server, shape, players);
    for (const board of shape.boards) await server.createBoard(board, shape.detailed ? SEGMENT_NAMES : []);
    await fill(game.board, game.#submitter());
    return game;
  }

  writes(size: number, connections: number): Side {
    const side = writes(this.board, { submit: this.#submitter(), size });
    return { ...side, connections, verify: () => this.#verify() };
  }

  async nameEveryone(): Promise<void> {
    const { port, standings } = this.board;
    for (let from = 0; from < standings.players; from += PROFILES_PER_REQUEST) {
      const players = playersIn({ from, to: Math.min(standings.players, from + PROFILES_PER_REQUEST) });
      const profiles = players.map((player) => ({ player_id: idText(GAME.playerIds, player), ...profileOf(player) }));
      const body = JSON.stringify({ profiles });
      await withConnection(port, (connection) =>
        post(connection, "/internal/v1/profiles", body.length, (out) => out.ascii(body)),
      );
    }
  }

  /** For a board that has only been filled and named, so that each player's one event has the player's number. */
  detailedNeighbors(): Side {
    return neighbors(this.board, (entry) => {
      const player = GAME.playerIds.numberOf(entry.player_id ?? "");
      const expected = { profile: profileOf(player), metadata: JSON.parse(metadataOf(player)) };
      assert.deepEqual(
        { profile: entry.profile, metadata: entry.metadata },
        expected,
        "wrong answer: an entry's details",
      );
    });
  }

  #submitter(): Submit {
    const { boards, detailed } = this.#shape;
    const { players } = this.board.standings;
    const named = boards.length > 1 ? `,"boards":${JSON.stringify(boards)}` : "";
    function moreFields(out: Bytes, player: number): void {
      if (detailed) {
        out.ascii(',"segments":{"region":"').ascii(segmentValue("region", player, players));
        out
          .ascii('","platform":"')
          .ascii(segmentValue("platform", player, players))
          .ascii('"}');
      }
      out.ascii(named);
    }
    const path = named ? "/internal/v1/scores:apply" : `/internal/v1/seasons/${boards[0]}/scores:apply`;
    return submitter(path, { ...GAME, extras: detailed }, moreFields);
  }

  /** Checks about a thousand ranks on each board, some in each segment, and the last event's metadata. */
  async #verify(): Promise<void> {
    const { standings } = this.board;
    const { boards, detailed } = this.#shape;
    for (const board of boards) {
      const [entries] = await this.#checkWindows(board, [
        standings.lastMoved,
        ...standings.anyPlayers(CHECKED_WINDOWS),
      ]);
      if (!detailed) continue;
      const shown = entries.find(({ player_id }) => player_id === idText(GAME.playerIds, standings.lastMoved));
      assert.deepEqual(shown?.metadata, JSON.parse(metadataOf(standings.events - 1)), "wrong answer: the metadata");
      for (const name of SEGMENT_NAMES) {
        for (const player of standings.anyPlayers(3)) await this.#checkWindows(board, [player], name);
      }
    }
  }

  /** Reads and audits the neighbours of each player, on the whole board or in the first player's segment. */
  async #checkWindows(board: string, players: readonly number[], segment?: SegmentName): Promise<Entry[][]> {
    const { port, standings } = this.board;
    const audit = new Audit(standings, segment && segmentSpan(segment, players[0], standings.players));
    const within = segment ? `&segment=${segment}:${segmentValue(segment, players[0], standings.players)}` : "";
    const windows: Entry[][] = [];
    for (const player of players) {
      const path = `/v1/seasons/${board}/players/${idText(GAME.playerIds, player)}/neighbors?radius=${RADIUS}${within}`;
      const bytes = await withConnection(port, (connection) => get(connection, (out) => out.ascii(path)));
      const answer = parseAnswer<{ total_players: number; entries: Entry[] }>(bytes);
      audit.add({ kind: "neighbors", player, radius: RADIUS }, answer);
      windows.push(answer.entries);
    }
    audit.verify();
    return windows;
  }
}
