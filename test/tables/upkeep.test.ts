// A table beside the ledger that goes on, and beside damage and kills.
import { describe, expect, test } from "vitest";
import { checked, withChecksum } from "../../src/engine/tables/table-header.ts";
import { preloadSeasons } from "../../src/features/upkeep/checkpoints.ts";
import { Block, encodeBlock } from "../../src/index/table/block.ts";
import { openMemoryStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { openNode } from "../support/engine.ts";
import { erase, TRACE, VICTIM } from "../support/erasure.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { approve } from "../support/revisions.ts";
import { admin, audit, ban, closeNow, MINUTE, pass, places, play } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

const SCORES = { ana: 9, bo: 7, [VICTIM]: 7, zed: 7, cy: 3, di: 1 };
const ALL = ["1 ana 9", "2 bo 7", `2 ${VICTIM} 7`, "2 zed 7", "5 cy 3", "6 di 1"];

const sql = (node, text, ...values) => node.store.database.write(() => query(text, ...values));
const isLoaded = (node) => [...node.engine.context.loadedSeasons.all()].some(({ seasonId }) => seasonId === "cup.1");
const builds = (node) =>
  sql(node, "SELECT build FROM rankledger_tables UNION SELECT build FROM rankledger_table_blocks");

async function frozen(settings = {}, options = {}) {
  const node = await openNode({ tables: TINY_TABLES, ...options });
  await node.board("cup", settings);
  await play(node, "cup", SCORES, { metadata: { note: "kept" } });
  const lateEvent = (player) => ({ ...node.event("late", player, 99), completed_at: new Date(before).toISOString() });
  const before = node.time.now - 1;
  await closeNow(node, "cup.1");
  await putOnDisk(node);
  return { node, lateEvent };
}

async function fromTable(node) {
  const entries = places(await node.top("cup.1"));
  expect(isLoaded(node)).toBe(false);
  return entries;
}

describe.each([1, 3])("with %i partitions", (partitions) => {
  test("an approval and late results leave the table as it is, and show in its answers", async () => {
    const { node, lateEvent } = await frozen({ partitions });
    const before = await builds(node);
    await approve(node, "cup.1", 1);
    const results = await node.apply("cup.1", [lateEvent("ana"), lateEvent("new")]);
    expect(results).toMatchObject([{ status: "late" }, { status: "late" }]);
    const paths = ["ana", "new"].map((id) => `/internal/v1/seasons/cup.1/players/${id}/history`);
    const answers = () =>
      Promise.all([...paths, admin("cup.1"), "/v1/seasons/cup.1/leaderboard/top"].map((path) => node.ok("GET", path)));
    const loaded = await answers();
    await putOnDisk(node);
    expect(await answers()).toEqual(loaded);
    expect([await fromTable(node), await builds(node)]).toEqual([ALL, before]);
    expect(await audit(node, "cup.1")).toMatchObject({ ok: true });
  });

  test("a correction overtakes it, the next one stands, and the old revision is still served", async () => {
    const { node } = await frozen({ partitions });
    const standings = (await node.call("GET", admin("cup.1", "/snapshots/1/standings"))).text;
    await node.adjust("cup.1", [ban("di")]);
    const restarted = await openNode({ store: node.store, time: node.time, tables: TINY_TABLES });
    expect(places(await restarted.top("cup.1"))).toEqual(ALL.slice(0, -1));
    await putOnDisk(node);
    expect([await fromTable(node), (await builds(node)).length]).toEqual([ALL.slice(0, -1), 1]);
    expect((await node.call("GET", admin("cup.1", "/snapshots/1/standings"))).text).toBe(standings);
  });

  test.each(["board", "all"])("a ban of scope %s reaches an open table that knows the player", async (scope) => {
    const { node } = await frozen({ partitions });
    await fromTable(node);
    await node.adjust("cup.2", [ban("stranger", scope)]);
    expect(await fromTable(node)).toEqual(ALL);
    await node.adjust("cup.2", [ban("di", scope)]);
    expect(places(await node.top("cup.1"))).toEqual(ALL.slice(0, -1));
  });

  test("an erasure leaves the id in no block or header", async () => {
    const { node, lateEvent } = await frozen({ partitions });
    await node.apply("cup.1", [lateEvent(`${VICTIM}-late`)]);
    await putOnDisk(node);
    await fromTable(node);
    const traces = `SELECT 1 FROM (SELECT bytes FROM rankledger_table_blocks UNION ALL SELECT header FROM rankledger_tables)
      WHERE instr(bytes, $1)`;
    expect(await sql(node, traces, Buffer.from(TRACE))).not.toEqual([]);
    const before = await builds(node);
    for (const player of [VICTIM, `${VICTIM}-late`]) await erase(node, player);
    expect([await builds(node), isLoaded(node)]).toEqual([before, false]);
    expect(await sql(node, traces, Buffer.from(TRACE))).toEqual([]);
    expect(places(await node.top("cup.1"))).toEqual(ALL.with(2, "2 null 7"));
    await putOnDisk(node);
    expect(await fromTable(node)).toEqual(ALL.with(2, "2 null 7"));
    expect(await audit(node, "cup.1")).toMatchObject({ ok: true });
  });
});

test.each([
  "UPDATE rankledger_table_blocks SET bytes = zeroblob(length(bytes)) WHERE block = 0",
  "UPDATE rankledger_table_blocks SET bytes = (SELECT bytes FROM rankledger_table_blocks WHERE block = 256) WHERE block = 0",
  "DELETE FROM rankledger_table_blocks WHERE block = 0",
  "UPDATE rankledger_tables SET header = substr(header, 1, 100)",
])("damage is passed over, and the table is made again: %s", async (harm) => {
  const { node } = await frozen({ prizes: [5] });
  await approve(node, "cup.1", 1);
  const reward = async () => (await node.ok("GET", admin("cup.1", "/snapshots/1/rewards/ana"))).amount;
  for (const [read, expected] of [
    [async () => places(await node.top("cup.1")), ALL],
    [reward, 5],
  ] as const) {
    await putOnDisk(node);
    node.engine.context.loadedSeasons.tables.emptyCaches();
    await sql(node, harm);
    expect(await read()).toEqual(expected);
    expect(node.logged.splice(0)).toEqual([expect.stringContaining("passing over a table")]);
  }
  await putOnDisk(node);
  expect(await fromTable(node)).toEqual(ALL);
});

test("verify finds a block that is wrong under a right checksum, and the table is made again", async () => {
  const { node } = await frozen();
  const [[build, stored]] = await sql(node, "SELECT build, bytes FROM rankledger_table_blocks WHERE block = 0");
  const rows = new Block(checked(build, 0, stored)!).decode();
  rows[0].numbers[0] = 10;
  await sql(
    node,
    "UPDATE rankledger_table_blocks SET bytes = $1 WHERE block = 0",
    withChecksum(build, [0, encodeBlock(rows)])[1],
  );
  expect(await audit(node, "cup.1")).toMatchObject({ ok: false, differences: [expect.stringContaining("table")] });
  await putOnDisk(node);
  expect([await fromTable(node), (await audit(node, "cup.1")).ok]).toEqual([ALL, true]);
});

test("a table that was cut short is never read, and a season without one gets it unasked", async () => {
  const { node } = await frozen({}, { tables: {} });
  const dies = ({ args }) =>
    node.store.tables.put(...args.slice(0, 3), null).then(() => Promise.reject(new Error("killed")));
  const doomed = await openNode({
    store: faultyStore(node.store, { "tables.put": dies }),
    time: node.time,
    tables: TINY_TABLES,
  });
  await expect(putOnDisk(doomed)).rejects.toThrow("killed");
  expect([places(await node.top("cup.1")), isLoaded(node)]).toEqual([ALL, true]);
  const restarted = await openNode({ store: node.store, time: node.time, tables: TINY_TABLES });
  await restarted.chores();
  expect([await fromTable(restarted), (await builds(node)).length]).toEqual([ALL, 1]);
});

test("no table is written while a node of 0.1.0, whose erasures would miss it, takes writes", async () => {
  const store = faultyStore(await openMemoryStore(), { "tables.hasOldWriter": () => true });
  const { node } = await frozen({}, { store });
  expect(await putOnDisk(node)).toEqual([]);
});

test("a build that an erasure has overtaken writes nothing more", async () => {
  const { node } = await frozen({ partitions: 2 }, { tables: {} });
  const erasesFirst = ({ proceed }) => erase(node).then(proceed);
  const other = await openNode({
    store: faultyStore(node.store, { "tables.put": erasesFirst }),
    time: node.time,
    tables: TINY_TABLES,
  });
  await putOnDisk(other);
  expect(await sql(node, "SELECT 1 FROM rankledger_table_blocks")).toEqual([]);
});

test("an approved big season keeps no checkpoint, leaves memory though it is read, and is not loaded at start", async () => {
  const node = await openNode({ limits: undefined, pool: undefined });
  await node.board("cup", { operator: "sum" });
  for (let batch = 0; batch < 10; batch++)
    await node.apply(
      "cup",
      Array.from({ length: 5000 }, (_, n) => node.event(`e${batch}`, `p${n}`, n)),
    );
  await pass(node, MINUTE);
  const { stream } = (await node.engine.season("cup.1")).season.entry;
  await closeNow(node, "cup.1");
  expect(await node.store.checkpoints.newest(stream)).toBeDefined();
  await approve(node, "cup.1", 1);
  await pass(node, MINUTE);
  expect(await node.store.checkpoints.newest(stream)).toBeUndefined();
  for (let minute = 0; minute < 12; minute++) {
    await node.top("cup.1");
    await pass(node, MINUTE + 1);
  }
  expect(isLoaded(node)).toBe(false);
  const restarted = await openNode({ store: node.store, time: node.time });
  await preloadSeasons(restarted.engine);
  expect((await fromTable(restarted))[0]).toBe("1 p4999 49990");
  expect((await restarted.ok("GET", "/admin/v1/status")).memory.table_cache_bytes).toBeGreaterThan(0);
});

test("deleting a board deletes its tables", async () => {
  const { node } = await frozen();
  await fromTable(node);
  await node.ok("DELETE", "/admin/v1/boards/cup?confirm=cup");
  expect((await node.call("GET", "/v1/seasons/cup.1/leaderboard/top")).status).toBe(404);
  await node.service.chores.find(({ name }) => name === "trash")!.run();
  expect(await builds(node)).toEqual([]);
});
