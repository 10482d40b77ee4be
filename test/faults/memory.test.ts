import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test, vi } from "vitest";
import { openNode } from "../support/engine.ts";
import { event, startServer, until } from "../support/server.ts";
import { troubledServer } from "./troubled-server.ts";

const APPLY = "/internal/v1/seasons/arena/scores:apply";
let server;
beforeAll(async () => {
  server = await troubledServer();
  await server.apply("arena", [event("ana", 7)]);
});

const write = () => server.call("POST", APPLY, event("ana", 0));

test.each([
  ["the container's limit", { limitBytes: 64 * 2 ** 20 }],
  ...(process.platform === "linux" ? [["the machine's end", { freeBytes: 2 ** 20 }]] : []),
])("near %s writes are refused and reads go on, until there is room", async (_, trouble) => {
  server.cause(trouble);
  await until("a refusal", async () => (await write()).status === 503);
  expect((await write()).body.detail).toMatch(/nearly out of memory/);
  expect((await server.call("PUT", "/internal/v1/players/ana/profile", { display_name: "Ana" })).status).toBe(503);
  expect(await server.entries("arena")).toMatchObject([{ player_id: "ana", score: 7 }]);
  server.cause({});
  await until("a write", async () => (await write()).status === 200);
});

test("a container that is full of page cache refuses nothing", async () => {
  server.cause({ limitBytes: 2 ** 30, cacheIsFull: true });
  for (let i = 0; i < 8; i++, await sleep(100)) expect((await write()).status).toBe(200);
});

test("boards that fill the engine's heap end in a refusal, not a crash", async () => {
  const small = await startServer({ env: { NODE_OPTIONS: "--max-old-space-size=64" } });
  await small.ok("PUT", "/admin/v1/templates/level-", {});
  let answer;
  for (let round = 0; round < 1000 && answer?.status !== 503; round++, await sleep(10)) {
    const boards = Array.from({ length: 32 }, (_, i) => `level-${round}-${i}`);
    answer = await small.call("POST", "/internal/v1/scores:apply", event("ana", 1, { boards }));
  }
  expect(answer.body.detail).toMatch(/nearly out of memory/);
  expect(await small.entries("level-0-0")).toMatchObject([{ player_id: "ana", score: 1 }]);
  await small.stop();
});

test("writes stop before the index runs out of addresses", async () => {
  const node = await openNode();
  await node.board("arena");
  vi.spyOn(node.engine.context.home.pool, "spareBytes", "get").mockReturnValue(2 ** 29);
  await node.chores();
  expect((await node.call("POST", APPLY, node.event("e", "ana", 1))).body.detail).toMatch(/nearly out of memory/);
});
