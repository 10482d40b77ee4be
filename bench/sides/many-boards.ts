import type { Side } from "../load/compare.ts";
import { get } from "../load/http.ts";
import type { Load } from "../load/loops.ts";
import { Standings } from "../model/standings.ts";
import { rulesOf, WORKLOADS } from "../model/workloads.ts";
import type { Options } from "../options.ts";
import { Rankledger } from "../servers/rankledger.ts";
import type { Sandbox } from "../servers/sandbox.ts";
import type { Board } from "./board.ts";
import { verifyTop } from "./http-reads.ts";
import { fill, inBatches, type Submit, submitter, writes } from "./http-writes.ts";

const PREFIX = "level-";
export const PLAYERS_PER_BOARD = 100;
const SAMPLED_BOARDS = 20;
const HOUR_MS = 3_600_000;

/** One set of standings stands for all the boards: each has the next hundred players. */
export class ManyBoards {
  readonly server: Rankledger;
  readonly submit: Submit;
  /** The boards keep a time zone in which it is now about noon. */
  readonly midnight = (Math.floor(Date.now() / HOUR_MS) + 12) * HOUR_MS;
  /** Evenly spaced, from the first board to the last. */
  readonly #sampled: readonly number[];
  readonly #count: number;
  readonly #standings: Standings;

  private constructor(server: Rankledger, { boards, workload }: Options) {
    this.server = server;
    this.#count = boards;
    this.#standings = new Standings(WORKLOADS[workload], boards * PLAYERS_PER_BOARD);
    this.#sampled = Array.from({ length: SAMPLED_BOARDS }, (_, i) =>
      Math.floor((i * (boards - 1)) / (SAMPLED_BOARDS - 1)),
    );
    const opening = `,"boards":["${PREFIX}`;
    this.submit = submitter("/internal/v1/scores:apply", WORKLOADS[workload], (out, player) =>
      out
        .ascii(opening)
        .decimal(Math.floor(player / PLAYERS_PER_BOARD))
        .ascii('"]'),
    );
  }

  /** A server of its own, with every board filled. */
  static async start(sandbox: Sandbox, options: Options): Promise<ManyBoards> {
    const manyBoards = new ManyBoards(await Rankledger.start(sandbox, options), options);
    await manyBoards.#create();
    return manyBoards;
  }

  /** For writing only, and only with `submit`. */
  asBoard(): Board {
    const { port, pid } = this.server;
    return { name: "rankledger", port, pids: [pid], season: PREFIX, standings: this.#standings };
  }

  async #create(): Promise<void> {
    const hoursBehind = ((new Date(this.midnight).getUTCHours() + 12) % 24) - 12;
    const schedule = { every: "day", timezone: `Etc/GMT${hoursBehind < 0 ? "" : "+"}${hoursBehind}` } as const;
    const body = { ...rulesOf(this.#standings.workload), schedule, grace_seconds: 0 };
    await this.server.client.call("putTemplate", { params: { prefix: PREFIX }, body });
    await fill(this.asBoard(), this.submit);
  }

  /** Each board's events come `matchSize` at a time. */
  writes(matchSize: number): Side {
    return { ...writes(this.asBoard(), { submit: this.submit, matchSize }), verify: () => this.verify() };
  }

  /** Raises one player of every board. */
  writeEach(): Promise<void> {
    return inBatches(this.asBoard(), this.submit, this.#count, (boards) => {
      const players = boards.map((board) => board * PLAYERS_PER_BOARD);
      return this.#standings.raise(players, () => 1);
    });
  }

  reads(): Load {
    const anyPath = (): string =>
      `/v1/seasons/${PREFIX}${Math.floor(Math.random() * this.#count)}/leaderboard/top?limit=10`;
    return {
      port: this.server.port,
      connections: 64,
      size: 1,
      send: async (connection) => void (await get(connection, (out) => out.ascii(anyPath()))),
    };
  }

  /** The current seasons of the sampled boards. */
  sampledSeasons(): Promise<string[]> {
    return Promise.all(this.#sampled.map(async (board) => (await this.server.client.top(PREFIX + board)).season_id));
  }

  async verify(seasons = this.#sampled.map((board) => PREFIX + board)): Promise<void> {
    for (const [i, board] of this.#sampled.entries()) {
      const span = { from: board * PLAYERS_PER_BOARD, to: (board + 1) * PLAYERS_PER_BOARD };
      await verifyTop(this.server.client, seasons[i], this.#standings, span);
    }
  }
}
