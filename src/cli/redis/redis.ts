import { hash } from "node:crypto";
import { type ChainableCommander, Redis } from "ioredis";

const PAGE_MEMBERS = 2000;
const TIMEOUT_SECONDS = 10;

/** Explanations of Redis's error replies, by their code. */
const REFUSALS: Readonly<Record<string, string>> = {
  OOM: "Redis is out of memory; free some, or raise its maxmemory",
  READONLY: "Redis is a read-only replica; give --redis the primary's address",
  NOPERM: "the Redis user lacks a permission",
  WRONGTYPE: "the Redis key holds something other than a sorted set",
  MOVED: "another node of the Redis cluster has the key; give --redis its address",
};
/** Explanations of ioredis's connection errors, by their message. */
const BREAKS: Readonly<Record<string, string>> = {
  "Command timed out": `Redis did not answer within ${TIMEOUT_SECONDS} s`,
  "Connection is closed.": "the connection to Redis broke",
};

/** Connects once. A broken connection fails the command, since a resent transaction could be applied twice. */
export async function openRedis(url: string): Promise<Redis> {
  if (!/^rediss?:\/\/[^/]/.test(url)) throw new Error("--redis must look like redis://host:6379/0");
  const redis = new Redis(url, {
    lazyConnect: true,
    retryStrategy: () => null,
    maxRetriesPerRequest: 0,
    commandTimeout: TIMEOUT_SECONDS * 1000,
    // These options would send INFO and CLIENT, which a read-only user may not run.
    enableReadyCheck: false,
    disableClientInfo: true,
  });
  let failure: Error | undefined;
  redis.on("error", (error: Error) => {
    failure ??= error;
  });
  await redis.connect().catch((error: Error) => {
    failure ??= error;
  });
  // ioredis reports a missing database number only as an event, and would then go on in database 0.
  if (!failure) return redis;
  redis.disconnect();
  throw new Error(`cannot use Redis: ${explained(failure).message}`);
}

/** Names the cause of a failure that came from Redis. Any other error is left as it is. */
export function explained(error: unknown): Error {
  // A transaction fails with EXECABORT, whatever made Redis refuse its commands.
  const { name, message } = (error as { previousErrors?: Error[] }).previousErrors?.[0] ?? (error as Error);
  if (name !== "ReplyError") return message in BREAKS ? new Error(BREAKS[message]) : (error as Error);
  const code = message.split(" ").find((word) => Object.hasOwn(REFUSALS, word));
  return new Error(code ? `${REFUSALS[code]} (${message})` : `Redis refused: ${message}`);
}

/** Runs a transaction or a pipeline. `undefined` means that a watched key changed, and nothing was done. */
export async function execute(transaction: ChainableCommander): Promise<unknown[] | undefined> {
  return (await transaction.exec())?.map(([error, reply]) => {
    if (error) throw error;
    return reply;
  });
}

export interface ScannedPage {
  readonly members: readonly (readonly [member: Buffer, score: string])[];
  /** When the page was read. */
  readonly time: number;
}

/** Whether the user may ask for Redis's clock, which `+@read` does not cover. */
export function mayReadClock(redis: Redis): Promise<boolean> {
  return redis.time().then(
    () => true,
    (error: Error) => (error.message.startsWith("NOPERM") ? false : Promise.reject(error)),
  );
}

/** Scans every member of a sorted set. ZSCAN may return a member twice. */
export async function* scanSortedSet(redis: Redis, key: string, byRedisClock = false): AsyncGenerator<ScannedPage> {
  let cursor = "0";
  do {
    const askedAt = Date.now();
    // Redis runs commands that arrive together one after the other. MULTI would need more than the right to read.
    const scan = redis.pipeline().zscanBuffer(key, cursor, "COUNT", PAGE_MEMBERS);
    const replies = await execute(byRedisClock ? scan.time() : scan);
    const [[next, flat], clock] = replies as [[Buffer, Buffer[]], [seconds: string, microseconds: string]?];
    cursor = next.toString();
    const time = clock ? Number(clock[0]) * 1000 + Math.floor(Number(clock[1]) / 1000) : askedAt;
    yield { members: membersOf(flat), time };
  } while (cursor !== "0");
}

/**
 * Scans a sorted set as of one moment, or calls `onChange` if it is being written to. It reads the set twice, and
 * yields each page that was the same both times. WATCH would need more than the right to read.
 */
export async function* readStillSet(redis: Redis, key: string, onChange: () => never): AsyncGenerator<ScannedPage> {
  const read = async (page: number): Promise<ScannedPage["members"]> =>
    membersOf(await redis.zrangeBuffer(key, page * PAGE_MEMBERS, `${(page + 1) * PAGE_MEMBERS - 1}`, "WITHSCORES"));
  const digestOf = (members: ScannedPage["members"]): string =>
    hash("sha256", members.map(([member, score]) => `${member.toString("hex")} ${score}`).join());
  const digests: string[] = [];
  for (let isFull = true; isFull; ) {
    const members = await read(digests.length);
    digests.push(digestOf(members));
    isFull = members.length === PAGE_MEMBERS;
  }
  for (const [page, digest] of digests.entries()) {
    const members = await read(page);
    if (digestOf(members) !== digest) onChange();
    yield { members, time: Date.now() };
  }
}

function membersOf(flat: readonly Buffer[]): ScannedPage["members"] {
  return Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1].toString()]);
}
