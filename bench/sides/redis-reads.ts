/** Batches of ranks straight from Redis, with no HTTP in front. */
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { flatOut, times } from "../load/loops.ts";
import { command, integer, numbersIn, pipeline, sized } from "../load/resp.ts";
import { Audit } from "../model/audit.ts";
import { type IdShape, idText } from "../model/ids.ts";
import type { Standings } from "../model/standings.ts";
import type { Redis } from "../servers/redis.ts";
import { BOARD_KEY, scoreOf, sortKey } from "../servers/redis-layout.ts";

export interface SortedSet {
  readonly redis: Redis;
  readonly standings: Standings;
}

/** Writes commands whose replies are the set's size, its version, each player's sort key, and each one's count. */
type Lookup = (out: Bytes, players: readonly number[]) => void;

const CONNECTIONS = 16;
const LOOKUP_ROOM = 200;

export function scriptedRanks(set: SortedSet, size: number): Side {
  const call = ["EVALSHA", set.redis.digestOf("ranks"), "1", BOARD_KEY];
  return ranks(set, "Redis, script", size, (out, players) => {
    command(out, call, players.length);
    for (const player of players) member(out, set.standings.workload.playerIds, player);
  });
}

/** A real client would wait for the scores before it counts. This one knows them, which only saves Redis a read. */
export function plainRanks(set: SortedSet, size: number): Side {
  const { workload, scores } = set.standings;
  return ranks(set, "Redis, commands", size, (out, players) => {
    command(out, ["ZCARD", BOARD_KEY]);
    command(out, ["ECHO", "0"]);
    command(out, ["ZMSCORE", BOARD_KEY], players.length);
    for (const player of players) member(out, workload.playerIds, player);
    for (const player of players) {
      if (workload.ties === "shared") {
        command(out, ["ZCOUNT", BOARD_KEY, "-inf"], 1);
        integer(out, sortKey("shared", scores[player], 0), "(");
      } else {
        command(out, ["ZRANK", BOARD_KEY], 1);
        member(out, workload.playerIds, player);
      }
    }
  });
}

export async function verifySet(set: SortedSet): Promise<void> {
  const side = scriptedRanks(set, 1000);
  await flatOut(side, times(1));
  await side.verify();
}

export function member(out: Bytes, shape: IdShape, number: number): void {
  shape.write(sized(out, shape.length(number)), number);
  out.ascii("\r\n");
}

function ranks({ redis, standings }: SortedSet, name: string, size: number, lookup: Lookup): Side {
  const { playerIds, ties } = standings.workload;
  const audit = new Audit(standings);
  async function send(connection: Connection, sampled: boolean): Promise<void> {
    const players = standings.anyPlayers(size);
    const replies = await pipeline(connection, size * LOOKUP_ROOM, (out) => lookup(out, players));
    if (!sampled) return;
    const [total_players, _version, ...numbers] = numbersIn(replies);
    const entries = players.map((player, i) => ({
      player_id: idText(playerIds, player),
      score: scoreOf(ties, numbers[i]),
      rank: numbers[size + i] + 1,
    }));
    audit.add({ kind: "ranks", players }, { total_players, entries });
  }
  return { ...redis.endpoint, name, connections: CONNECTIONS, size, send, verify: () => audit.verify() };
}
