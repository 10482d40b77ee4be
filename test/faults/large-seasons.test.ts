// The process's size is simulated: a fixed base, plus every page that the index's pool has ever touched.
import { afterEach, expect, test, vi } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { Audit } from "../../src/features/audit/audit.ts";
import { guardMemory, memoryLimitBytes } from "../../src/features/upkeep/memory-guard.ts";
import { unloadForWrites } from "../../src/features/upkeep/unloading.ts";
import { INDEX_LIMITS } from "../../src/index/set/range.ts";
import { openNode } from "../support/engine.ts";

const MIB = 2 ** 20;
const LIMIT = memoryLimitBytes();
/** Writes stop this far from the limit, and loads half as far. */
const RESERVE = 128 * MIB;
const top = (node, board) => node.call("GET", `/v1/seasons/${board}/leaderboard/top?limit=1`);
afterEach(() => vi.restoreAllMocks());

/** With no tables, a frozen season must be loaded to be read. */
const start = (more = {}) =>
  openNode({ limits: INDEX_LIMITS, keptVersionBytes: 0, tables: { leastRecords: Infinity }, ...more });

/** Makes a board that takes 15 MiB. */
async function fill(node, board) {
  await node.board(board);
  const metadata = { padding: "x".repeat(220) };
  for (let from = 0; from < 50_000; from += 10_000) {
    const events = Array.from({ length: 10_000 }, (_, i) => node.event("e", `p${from + i}`, from + i, 0, { metadata }));
    await node.apply(board, events);
  }
  return (await node.engine.season(board)).season;
}

function leaveRoom(node, bytes) {
  const { pool } = node.engine.context.home;
  const base = LIMIT - bytes - pool.usedBytes - pool.idleBytes;
  vi.spyOn(process.memoryUsage, "rss").mockImplementation(() => base + pool.usedBytes + pool.idleBytes);
}

test("deleting a board lets writes in again, though the process is no smaller", async () => {
  const node = await start();
  await fill(node, "big");
  await node.board("arena");
  const write = async () => {
    guardMemory(node.engine, LIMIT);
    return (await node.call("POST", "/internal/v1/seasons/arena/scores:apply", node.event("e", "ana", 1))).status;
  };
  leaveRoom(node, RESERVE - 10 * MIB);
  const size = process.memoryUsage.rss();
  expect(await write()).toBe(503);
  await node.ok("DELETE", "/admin/v1/boards/big?confirm=big");
  await vi.waitFor(async () => expect(await write()).toBe(200), 10_000);
  expect(process.memoryUsage.rss()).toBeGreaterThanOrEqual(size);
});

test("a large season takes the place of a frozen one, or is refused with the cause", async () => {
  const first = await start();
  const { store, time } = first;
  await writeCheckpoint(store, await fill(first, "open"));
  await fill(first, "old");
  await first.ok("POST", "/admin/v1/seasons/old.1/close", { grace_seconds: 0 });
  time.now += 3_600_000;
  await vi.waitFor(async () => {
    await first.chores();
    expect((await first.engine.season("old.1")).season.entry.life.status).toBe("FROZEN");
  }, 30_000);

  const node = await start({ store, time });
  const { loadedSeasons, home } = node.engine.context;
  const loaded = () => [...loadedSeasons.all()].map((season) => season.seasonId);
  leaveRoom(node, RESERVE / 2 + 10 * MIB);
  for (const season of ["open.1", "old.1"]) {
    const { status, body } = await top(node, season);
    expect([status, body.detail]).toEqual([
      503,
      `${season} does not fit in memory: the process has nearly reached its memory limit`,
    ]);
    home.publisher.flush();
  }
  expect(home.pool.usedBytes).toBeLessThan(MIB);

  time.now += 60_000;
  leaveRoom(node, RESERVE / 2 + 14 * MIB);
  expect((await top(node, "old.1")).status).toBe(200);
  time.now += 1000;
  expect((await top(node, "open.1")).body.entries).toMatchObject([{ player_id: "p49999" }]);
  expect(loaded()).toEqual(["open.1"]);

  // An open season that is in use stays, so there is no room for a copy of it or for the frozen one.
  time.now += 1000;
  const { board, season } = await node.engine.season("open.1");
  const audit = () => new Audit(node.engine, board, season.entry, async () => {});
  await expect(audit().rebuild()).rejects.toThrow("does not fit");
  expect(await audit().verify()).toMatchObject({ ok: true, totalPlayers: 50_000 });
  expect((await top(node, "old.1")).status).toBe(503);
  expect((await top(node, "open.1")).status).toBe(200);

  time.now += 60_000;
  leaveRoom(node, RESERVE - 20 * MIB);
  expect((await top(node, "old.1")).status).toBe(200);
  time.now += 1000;
  await unloadForWrites(node.engine, LIMIT);
  expect(loaded()).toEqual(["open.1"]);
});
