// The real engine and service on this thread, over a store in memory, with tiny ranges, poisoned memory and a clock that tests move.
import { Engine } from "../../src/engine/engine.ts";
import { Reader } from "../../src/engine/publish/reader.ts";
import { keyHash } from "../../src/features/operations/keys.ts";
import { ALONE } from "../../src/features/placement.ts";
import { Service } from "../../src/features/service.ts";
import { createApp } from "../../src/http/app.ts";
import { fetchHandler } from "../../src/http/transport/fetch-transport.ts";
import { Pool } from "../../src/memory/pool.ts";
import { failureOf } from "../../src/server/channel/engine-channel.ts";
import { openMemoryStore } from "../../src/store/open.ts";
import { TINY_LIMITS } from "./naive.ts";
import { connectWrites } from "./write-channel.ts";

export const START = Date.parse("2027-03-10T12:00:00Z");
const KEY = "in-process-admin-key";

export type TestNode = Awaited<ReturnType<typeof openNode>>;

/** To restart, or to add a second writer, open another with the same `store` and `time`. Chores run only when asked. */
export async function openNode({ store = undefined as any, time = { now: START }, placement = ALONE, ...more } = {}) {
  store ??= await openMemoryStore();
  const logged: string[] = [];
  const note = (_, message) => void logged.push(message);
  const clock = () => time.now;
  const engine = await Engine.open({
    store,
    clock,
    log: { info: () => {}, warn: note, error: note },
    crash: (error) => queueMicrotask(() => Promise.reject(error)),
    keptVersionBytes: 2 ** 24,
    duplicateBytes: 2 ** 28,
    localKeys: [{ id: "admin", name: "admin", hash: keyHash(KEY), roles: ["admin"], createdAt: 0 }],
    limits: TINY_LIMITS,
    pool: new Pool(true),
    ...more,
  });
  const service = await Service.create(engine, placement, { allowPrivateWebhooks: true });
  const { publisher, pool } = engine.context.home;
  const reader: Reader = new Reader(
    {
      submit: connectWrites(engine, (error) => failureOf(error, engine.context.log)),
      call: (operation, input, caller) => service.call(operation, input, caller),
      async stream(operation, input, caller) {
        const rest = service.stream(operation, input, caller);
        const first = [await rest.next()];
        const chunks = { next: async () => first.pop() ?? rest.next(), return: async () => rest.return!() };
        return { [Symbol.asyncIterator]: () => chunks };
      },
      open: (target, publicOnly, minVersion) => engine.routes.open(target, publicOnly, minVersion),
      touch: (stream) => void engine.context.loadedSeasons.use(stream),
      blocks: (...asked) => engine.context.loadedSeasons.tables.blocks(...asked),
      askHolders: (...asked) => engine.askHolders(...asked),
      drain: () => publisher.flush(),
    },
    pool.slabs,
    clock,
    (more as any).tables?.cacheBytes,
  );
  engine.addReader({ post: (updates) => reader.take(updates), acknowledged: () => Infinity });
  const app = createApp(reader, {
    version: "test",
    stopping: new AbortController().signal,
    observe: () => {},
    metrics: async () => "",
    log: (error) => note({}, `${(error as Error).stack}`),
  });

  /** An empty `authorization` sends no key. */
  function open(method, path, body?, more = {}) {
    const headers = Object.entries({ authorization: `Bearer ${KEY}`, ...more }).filter(([, value]) => value);
    const request = new Request(`http://test${path}`, { method, headers, body: body && JSON.stringify(body) });
    return fetchHandler(app)(request);
  }

  async function call(method, path, body?, more = {}) {
    const response = await open(method, path, body, more);
    const text = await response.text();
    const isJson = /[/+]json(;|$)/.test(response.headers.get("content-type") ?? "");
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  async function ok(method, path, body?) {
    const answer = await call(method, path, body);
    if (answer.status >= 300)
      throw new Error(`${method} ${path}: ${answer.status} ${answer.text} ${logged.at(-1) ?? ""}`);
    return answer.body;
  }

  return {
    store,
    time,
    engine,
    service,
    reader,
    logged,
    open,
    call,
    ok,
    board: (name, settings = {}) => ok("PUT", `/admin/v1/boards/${name}`, settings),
    apply: async (season, events) =>
      (await ok("POST", `/internal/v1/seasons/${season}/scores:apply`, { events })).results,
    adjust: async (season, adjustments) =>
      (await ok("POST", `/internal/v1/seasons/${season}/adjustments`, { adjustments })).results,
    top: async (season, query = "") =>
      (await ok("GET", `/v1/seasons/${season}/leaderboard/top?limit=1000${query}`)).entries,
    /** An event completed this many milliseconds from the clock's now. */
    event: (event_id, player_id, score, offset = 0, extras = {}) => ({
      event_id,
      player_id,
      score,
      completed_at: new Date(time.now + offset).toISOString(),
      ...extras,
    }),
    /** Runs each piece of background work once. */
    async chores() {
      for (const chore of service.chores) await chore.run();
    },
  };
}
