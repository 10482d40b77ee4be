import { setTimeout as sleep } from "node:timers/promises";
import { beforeAll, expect, test } from "vitest";
import { ALONE } from "../../src/features/placement.ts";
import { unloadSurplus } from "../../src/features/upkeep/unloading.ts";
import { Pool } from "../../src/memory/pool.ts";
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

test("boards whose settings fill the engine's heap end in a refusal, not a crash", async () => {
  const small = await startServer({ env: { NODE_OPTIONS: "--max-old-space-size=64" } });
  await small.ok("PUT", "/admin/v1/boards/arena", {});
  await small.apply("arena", [event("ana", 1)]);
  let answer;
  for (let round = 0; round < 5000 && answer?.status !== 503; round++) {
    const windows = Array.from({ length: 100 }, (_, i) => ({
      label: `window-${round}-${i}`,
      starts_at: new Date(Date.UTC(2100, 0, i * 2, 0, round)).toISOString(),
      ends_at: new Date(Date.UTC(2100, 0, i * 2 + 1, 0, round)).toISOString(),
    }));
    await small.call("PUT", `/admin/v1/boards/cup-${round}`, { schedule: { windows } });
    answer = await small.call("POST", APPLY, event("ana", 1));
  }
  expect(answer.body.detail).toMatch(/nearly out of memory/);
  expect(await small.entries("arena")).toMatchObject([{ player_id: "ana", score: 1 }]);
  await small.stop();
});

test("more small boards than fit take turns in memory, and still count each event once", async () => {
  const node = await openNode();
  const { loadedSeasons, home } = node.engine.context;
  const names = Array.from({ length: 60 }, (_, i) => `level-${i}`);
  const play = async (name) => (await node.ok("POST", APPLY.replace("arena", name), first)).status;
  const first = node.event("e", "ana", 5);
  for (const name of names) {
    await node.board(name, { operator: "sum" });
    await play(name);
    node.time.now += 1000;
  }
  await play(names[0]);
  node.time.now += 1000;
  const loaded = () => [...loadedSeasons.all()].map((season) => season.seasonId.split(".")[0]).sort();
  await unloadSurplus(node.engine, ALONE, 2 ** 30);
  expect(loaded()).toHaveLength(60);

  await unloadSurplus(node.engine, ALONE, home.accounting.smallBytes * 4);
  const kept = loaded().length;
  expect(kept).toBeGreaterThan(15);
  expect(kept).toBeLessThan(27);
  expect(loaded()).toEqual([names[0], ...names.slice(1 - kept)].sort());
  expect([...node.engine.boards.inUse()]).toHaveLength(kept);
  for (const name of names) expect(await play(name)).toBe("duplicate");

  node.time.now += 3_600_000;
  await node.chores();
  expect([loadedSeasons.size, home.accounting.smallBytes, node.engine.context.duplicateBudget.usedBytes]).toEqual([
    0, 0, 0,
  ]);
});

test("a small season's segments take no objects, and it counts for more once it is read", async () => {
  const node = await openNode();
  const { accounting } = node.engine.context.home;
  await node.board("arena", { segments: ["region"] });
  const objectBytesAfter = async (step) => {
    await step;
    return accounting.smallBytes - [...node.engine.context.loadedSeasons.all()][0].memoryBytes;
  };
  const plain = await objectBytesAfter(node.apply("arena", [node.event("e", "ana", 1)]));
  const inRegion = (i) => node.event("e", `p${i}`, 1, 0, { segments: { region: `r${i}` } });
  const segmented = await objectBytesAfter(
    node.apply(
      "arena",
      Array.from({ length: 50 }, (_, i) => inRegion(i)),
    ),
  );
  expect(segmented).toBe(plain);
  expect(await objectBytesAfter(node.top("arena"))).toBeGreaterThan(segmented);
  expect(accounting.smallHeapBytes).toBe(segmented);
});

test("a board that is let go of while a request holds it still opens its next season", async () => {
  const node = await openNode();
  await node.board("arena", { schedule: { every: "day" } });
  const board = await node.engine.boards.get("arena");
  node.engine.boards.release(board);
  node.time.now += 86_400_000;
  const opened = await board.openHolding(node.time.now);
  expect(opened.seasonId).toBe((await node.ok("POST", APPLY, node.event("e", "ana", 1))).season_id);
});

test("writes stop before the index runs out of addresses", async () => {
  class NearlyFullPool extends Pool {
    override get spareBytes() {
      return 2 ** 29;
    }
  }
  const node = await openNode({ pool: new NearlyFullPool(true) });
  await node.board("arena");
  await node.chores();
  expect((await node.call("POST", APPLY, node.event("e", "ana", 1))).body.detail).toMatch(/nearly out of memory/);
});
