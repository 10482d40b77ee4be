/** Batches of events straight into Redis, with no HTTP in front and nothing synced. */
import type { Bytes } from "../load/bytes.ts";
import type { Side } from "../load/compare.ts";
import type { Connection } from "../load/connection.ts";
import { flatOut, times } from "../load/loops.ts";
import { command, integer, pipeline, sized } from "../load/resp.ts";
import { scramble } from "../model/scramble.ts";
import { type Batch, STARTED_AT } from "../model/standings.ts";
import type { Workload } from "../model/workloads.ts";
import { BOARD_KEY, DEDUPE_SECONDS, LOG_KEY, LOG_LENGTH, sortKey, VERSION_KEY } from "../servers/redis-layout.ts";
import { extrasOf } from "./http-writes.ts";
import { member, type SortedSet, verifySet } from "./redis-reads.ts";

type Commands = (out: Bytes, batch: Batch) => void;

const CONNECTIONS = 4;
const EVENT_ROOM = 700;
const FILL_BATCH = 5000;
const FILL_SWEEPS = 48;
const LONGEST_SWEEP = 2 ** 20;

/** Dedupe, log and ZADD, atomically. */
export function scriptedWrites(set: SortedSet): Side {
  const { workload } = set.standings;
  const digest = set.redis.digestOf("apply");
  return writes(set, "Redis, script", (out, batch) => {
    command(out, ["EVALSHA", digest, "1", BOARD_KEY, `${batch.completedAt}`], 4 * batch.players.length);
    for (let i = 0; i < batch.players.length; i++) {
      dedupeKey(out, workload, batch, i);
      keyAndMember(out, workload, batch, i);
      extras(out, workload, batch, i);
    }
  });
}

/** The same work as plain commands. A real client would wait for the SETs before it sends the rest. */
export function plainWrites(set: SortedSet): Side {
  const { workload } = set.standings;
  const onlyIfNew = words("1", "NX", "EX", DEDUPE_SECONDS);
  const [scoreField, extrasField] = [words("s"), words("x")];
  return writes(set, "Redis, commands", (out, batch) => {
    const logEntry = ["XADD", LOG_KEY, "MAXLEN", "~", LOG_LENGTH, "*", "t", `${batch.completedAt}`, "e"];
    for (let i = 0; i < batch.players.length; i++) {
      command(out, ["SET"], 5);
      dedupeKey(out, workload, batch, i);
      command(out.copy(onlyIfNew), logEntry, 5);
      dedupeKey(out, workload, batch, i);
      integer(out.copy(scoreField), batch.scores[i]);
      extras(out.copy(extrasField), workload, batch, i);
    }
    move(out, workload, batch);
    command(out, ["INCR", VERSION_KEY]);
  });
}

/** The sorted set alone. */
export function bareWrites(set: SortedSet): Side {
  return writes(set, "Redis, bare", (out, batch) => move(out, set.standings.workload, batch));
}

export async function fillSet({ redis, standings }: SortedSet): Promise<void> {
  const { workload, players } = standings;
  const sweep = Math.min(LONGEST_SWEEP, Math.ceil(players / FILL_SWEEPS));
  for (let from = 0; from < players; from += sweep) {
    const order = sweepOrder(workload, from, Math.min(sweep, players - from));
    const batches = Math.ceil(order.length / FILL_BATCH);
    const send = async (connection: Connection): Promise<void> => {
      const batch = standings.join(order.splice(-FILL_BATCH));
      await pipeline(connection, FILL_BATCH * EVENT_ROOM, (out) => add(out, workload, batch));
    };
    await flatOut({ port: redis.port, connections: CONNECTIONS, size: FILL_BATCH, send }, times(batches));
  }
}

/**
 * Players roughly in order of score, which a skip list takes in much faster. Each sweep is a thin slice of the whole
 * board, so neighbours still end up scattered in memory, as they would in use.
 */
function sweepOrder(workload: Workload, from: number, count: number): number[] {
  const keys = new Float64Array(count).map((_, i) => {
    const place = workload.firstScore(from + i) * 2 ** 12 + (~scramble(from + i) >>> 20);
    return place * LONGEST_SWEEP + i;
  });
  return Array.from(keys.sort(), (key) => from + (key % LONGEST_SWEEP));
}

function writes(set: SortedSet, name: string, commands: Commands): Side {
  const { redis, standings } = set;
  const size = standings.workload.eventsPerBatch;
  async function send(connection: Connection): Promise<void> {
    await pipeline(connection, size * EVENT_ROOM, (out) => commands(out, standings.move(size)));
  }
  return { ...redis.endpoint, name, connections: CONNECTIONS, size, send, verify: () => verifySet(set) };
}

function move(out: Bytes, workload: Workload, batch: Batch): void {
  if (workload.operator === "best") {
    add(out, workload, batch);
    return;
  }
  for (let i = 0; i < batch.players.length; i++) {
    command(out, ["ZINCRBY", BOARD_KEY], 2);
    keyAndMember(out, workload, batch, i);
  }
}

/** One ZADD for the whole batch. */
function add(out: Bytes, workload: Workload, batch: Batch): void {
  command(out, ["ZADD", BOARD_KEY, "LT"], 2 * batch.players.length);
  for (let i = 0; i < batch.players.length; i++) keyAndMember(out, workload, batch, i);
}

function keyAndMember(out: Bytes, { ties, playerIds }: Workload, batch: Batch, i: number): void {
  integer(out, sortKey(ties, batch.scores[i], batch.completedAt - STARTED_AT));
  member(out, playerIds, batch.players[i]);
}

function dedupeKey(out: Bytes, { playerIds, eventIds }: Workload, batch: Batch, i: number): void {
  const [player, event] = [batch.players[i], batch.firstEvent + i];
  playerIds.write(sized(out, playerIds.length(player) + 1 + eventIds.length(event)), player);
  eventIds.write(out.ascii(":"), event);
  out.ascii("\r\n");
}

function extras(out: Bytes, workload: Workload, batch: Batch, i: number): void {
  const text = workload.extras ? extrasOf(batch.firstEvent + i) : "";
  sized(out, text.length).ascii(text).ascii("\r\n");
}

function words(...texts: string[]): Buffer {
  return Buffer.from(texts.map((text) => `$${text.length}\r\n${text}\r\n`).join(""));
}
