/** A board as several sorted sets in one Redis. A rank is the player's score, and then a ZCOUNT on every set. */
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { flatOut, times } from "../load/loops.ts";
import { command, integer, numbersIn, pipeline } from "../load/resp.ts";
import { Audit } from "../model/audit.ts";
import { idText } from "../model/ids.ts";
import { scramble } from "../model/scramble.ts";
import { playersIn } from "../model/standings.ts";
import { BOARD_KEY, scoreOf, sortKey } from "../servers/redis-layout.ts";
import { member, type SortedSet } from "./redis-reads.ts";

const FILL_BATCH = 5000;
const COMMAND_ROOM = 120;

export class RedisShards {
  readonly #set: SortedSet;
  readonly #keys: readonly string[];

  /** Ties are shared, whatever the workload says: a ZCOUNT cannot tell tied players apart. */
  constructor(set: SortedSet, count: number) {
    this.#set = set;
    this.#keys = Array.from({ length: count }, (_, i) => `${BOARD_KEY}:${i}`);
  }

  async fill(): Promise<void> {
    const { redis, standings } = this.#set;
    let next = 0;
    const send = async (connection: Connection): Promise<void> => {
      const from = next;
      next = Math.min(standings.players, from + FILL_BATCH);
      const { players, scores } = standings.join(playersIn({ from, to: next }));
      await pipeline(connection, FILL_BATCH * COMMAND_ROOM, (out) => {
        for (let i = 0; i < players.length; i++) {
          command(out, ["ZADD", this.#keyOf(players[i])], 2);
          integer(out, sortKey("shared", scores[i], 0));
          member(out, standings.workload.playerIds, players[i]);
        }
      });
    };
    const load = { port: redis.port, connections: 4, size: FILL_BATCH, send };
    await flatOut(load, times(Math.ceil(standings.players / FILL_BATCH)));
  }

  /** A real client would wait for the scores before it counts. This one knows them, which only saves Redis a read. */
  ranks(): Side {
    const { redis, standings } = this.#set;
    const { playerIds, ranksPerBatch: size } = standings.workload;
    const keys = this.#keys;
    const audit = new Audit(standings);
    const send = async (connection: Connection, sampled: boolean): Promise<void> => {
      const players = standings.anyPlayers(size);
      const replies = await pipeline(connection, (size + 1) * (keys.length + 1) * COMMAND_ROOM, (out) => {
        for (const key of keys) command(out, ["ZCARD", key]);
        for (const player of players) {
          command(out, ["ZSCORE", this.#keyOf(player)], 1);
          member(out, playerIds, player);
          for (const key of keys) {
            command(out, ["ZCOUNT", key, "-inf"], 1);
            integer(out, sortKey("shared", standings.scores[player], 0), "(");
          }
        }
      });
      if (!sampled) return;
      const numbers = numbersIn(replies);
      const nextSum = (): number => numbers.splice(0, keys.length).reduce((sum, count) => sum + count);
      const total_players = nextSum();
      const entries = players.map((player) => ({
        player_id: idText(playerIds, player),
        score: scoreOf("shared", numbers.shift() as number),
        rank: nextSum() + 1,
      }));
      audit.add({ kind: "ranks", players }, { total_players, entries });
    };
    const name = `Redis, ${keys.length} sorted sets`;
    return { ...redis.endpoint, name, connections: 4, size, send, verify: () => audit.verify() };
  }

  #keyOf(player: number): string {
    return this.#keys[(scramble(player) >>> 0) % this.#keys.length];
  }
}
