import { type ChainableCommander, Redis } from "ioredis";

const SCAN_COUNT = 2000;

/** Connects once. A broken connection fails the command, since a resent transaction could be applied twice. */
export async function openRedis(url: string): Promise<Redis> {
  if (!/^rediss?:\/\/[^/]/.test(url)) throw new Error("--redis must look like redis://host:6379/0");
  const redis = new Redis(url, { lazyConnect: true, retryStrategy: () => null, maxRetriesPerRequest: 0 });
  let failure: Error | undefined;
  redis.on("error", (error: Error) => {
    failure ??= error;
  });
  await redis.connect().catch((error: Error) => {
    failure ??= error;
  });
  // A database number that does not exist is only an event, after which the client would go on in database 0.
  if (!failure) return redis;
  redis.disconnect();
  throw new Error(`cannot use Redis: ${failure.message}`);
}

/** Runs a transaction. `undefined` means that a watched key changed, and nothing was done. */
export async function execute(transaction: ChainableCommander): Promise<unknown[] | undefined> {
  return (await transaction.exec())?.map(([error, reply]) => {
    if (error) throw new Error(`Redis refused: ${error.message}`);
    return reply;
  });
}

export interface ScannedPage {
  readonly members: readonly (readonly [member: Buffer, score: string])[];
  /** When the page was read, by Redis's clock. */
  readonly time: number;
}

/** Every member of a sorted set, some perhaps twice. With `onChange`, that is called if the set is written to. */
export async function* scanSortedSet(redis: Redis, key: string, onChange?: () => never): AsyncGenerator<ScannedPage> {
  const watch = (): Promise<unknown> | undefined => onChange && redis.watch(key);
  await watch();
  let cursor = "0";
  do {
    const page = execute(redis.multi().zscanBuffer(key, cursor, "COUNT", SCAN_COUNT).time());
    const [replies = onChange?.()] = await Promise.all([page, watch()]);
    const [[next, flat], [seconds, microseconds]] = replies as [[Buffer, Buffer[]], [string, string]];
    cursor = next.toString();
    yield {
      members: Array.from({ length: flat.length / 2 }, (_, i) => [flat[2 * i], flat[2 * i + 1].toString()]),
      time: Number(seconds) * 1000 + Math.floor(Number(microseconds) / 1000),
    };
  } while (cursor !== "0");
}
