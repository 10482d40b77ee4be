// Sealed rows under an engine on this thread: their size, the chore, and what meets them afterwards.
import { createHash } from "node:crypto";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { repairLedger } from "../../src/features/repair/repair.ts";
import { shareAt } from "../../src/features/upkeep/sealing.ts";
import { backupStore, restoreStore, sqlStoreOf } from "../../src/store/backup/backup.ts";
import { openStore } from "../../src/store/open.ts";
import { checksumOf } from "../../src/store/sealing/entries.ts";
import { query } from "../../src/store/sql/database.ts";
import { expectWhole, fixture } from "../fixtures/fixtures.ts";
import { openNode } from "../support/engine.ts";
import { erase, expectVerified, plant, TRACE } from "../support/erasure.ts";
import { random } from "../support/naive.ts";
import { countEntries, sealAll, storedBlocks, textsInBlocks, wholeLedger } from "../support/sealing.ts";
import { scratch, startServer, until } from "../support/server.ts";

const MINUTE = 60_000;

async function openFolder(folder = scratch()) {
  const store = sqlStoreOf(await openStore({ folder }, () => {}));
  onTestFinished(() => store.close());
  return store;
}

const uuid = (number) =>
  createHash("md5")
    .update(`${number}`)
    .digest("hex")
    .replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-a$4-");

async function play(node, batches, size, players = 1000) {
  const next = random(batches);
  for (let batch = 0; batch < batches; batch++) {
    node.time.now += next(200);
    const player = () => `7656119${String(next(players) * 9_999_991).padStart(10, "0")}`;
    const events = Array.from({ length: size }, (_, i) =>
      node.event(uuid([node.time.now, batch, i]), player(), next(1e6), -next(2000)),
    );
    await node.apply("arena", events);
  }
}

async function backupOf(store) {
  const chunks: Uint8Array[] = [];
  for await (const chunk of backupStore(store)) chunks.push(chunk);
  return {
    async *[Symbol.asyncIterator]() {
      yield* chunks;
    },
  };
}

test.each([
  [512, 1],
  [8, 256],
])("%i commits of %i plain events take under 40 bytes an event in blocks", async (batches, size) => {
  const node = await openNode();
  await node.board("arena");
  await play(node, batches, size);
  await sealAll(node.store);
  expect((await countEntries(node.store)).plain).toBe(0);
  expect((await node.store.sealing.report()).blockBytes / (batches * size)).toBeLessThan(40);
});

test("the chore seals full blocks after minutes and the rest after an hour, and the status says so", async () => {
  const node = await openNode();
  await node.board("arena");
  await play(node, 5, 200);
  const after = async (minutes) => {
    node.time.now += minutes * MINUTE;
    await node.chores();
    await node.top("arena");
    const { sealing, seasons } = await node.ok("GET", "/admin/v1/status");
    expect(seasons[0].ledger_bytes).toBe(sealing.block_bytes + sealing.waiting_bytes);
    return sealing;
  };
  const young = await after(0);
  expect(young).toMatchObject({ sealed_bytes: 0, block_bytes: 0, held: false });
  const older = await after(6);
  expect(older.waiting_bytes / young.waiting_bytes).toBeCloseTo(1 / 5, 1);
  const quiet = await after(60);
  expect(quiet).toMatchObject({ sealed_bytes: young.waiting_bytes, waiting_bytes: 0 });
  expect(quiet.block_bytes).toBeLessThan(quiet.sealed_bytes / 2.5);
});

test("sealing takes half of an idle thread, and a twentieth of a busy one at most", () => {
  expect(shareAt(0)).toBe(0.5);
  for (const load of [0.4, 1]) expect(shareAt(load)).toBeLessThanOrEqual(0.05);
  expect(shareAt(1)).toBeGreaterThan(0);
});

test("a backup of a sealed store holds ordinary rows, which are sealed again after a restore", async () => {
  const node = await openNode({ store: await openFolder() });
  await node.board("arena", { partitions: 2 });
  await play(node, 20, 40);
  const rows = await wholeLedger(node.store);
  await sealAll(node.store);
  const store = await openFolder();
  await restoreStore(store, await backupOf(node.store));
  expect(await countEntries(store)).toEqual({ plain: rows.length, blocks: 0 });
  const restored = await openNode({ store, time: { now: node.time.now + 61 * MINUTE } });
  await restored.chores();
  expect((await countEntries(store)).plain).toBe(0);
  expect(String(await wholeLedger(store))).toBe(String(rows));
});

test("an erasure reaches sealed rows, and no file keeps the old blocks", async () => {
  const folder = scratch();
  const node = await openNode({ store: await openFolder(folder) });
  await plant(node, 2);
  await sealAll(node.store);
  expect(await textsInBlocks(node.store)).toContain(TRACE);
  const partsOf = async () => (await storedBlocks(node.store)).flatMap(({ parts }) => parts);
  const before = await partsOf();
  await erase(node);
  expect(await textsInBlocks(node.store)).not.toContain(TRACE);
  const kept = Buffer.concat(await partsOf());
  // The end of a block is its deflated texts.
  const gone = before.map((part) => part.subarray(-24)).filter((end) => !kept.includes(end));
  expect(gone.length).toBeGreaterThan(2);
  const files = Buffer.concat(readdirSync(folder).map((name) => readFileSync(join(folder, name))));
  expect(files.includes(kept.subarray(0, 24))).toBe(true);
  expect([TRACE, ...gone].filter((bytes) => files.includes(bytes))).toEqual([]);
  for (const season of ["cup.1", "cup.2"]) await expectVerified(node, season);
});

const SECOND = "(SELECT first_record FROM rankledger_ledger ORDER BY 1 LIMIT 1 OFFSET 1)";
const flip = async (sql, part) => {
  const where = `WHERE last_row = ${SECOND} AND part = ${part}`;
  const [[bytes]] = await sql(`SELECT bytes FROM rankledger_blocks ${where}`);
  bytes[500] ^= 1;
  await sql(`UPDATE rankledger_blocks SET bytes = $1 ${where}`, bytes);
};
const DAMAGE = {
  "a flipped bit": (sql) => flip(sql, 1),
  async "a flipped bit under a new checksum"(sql) {
    await flip(sql, 1);
    const parts = await sql(`SELECT bytes FROM rankledger_blocks WHERE last_row = ${SECOND} ORDER BY part`);
    const checksum = checksumOf(Buffer.concat(parts.flat()));
    await sql(`UPDATE rankledger_ledger SET personal = $1 WHERE first_record = ${SECOND}`, checksum);
  },
  "a lost part": (sql) => sql(`DELETE FROM rankledger_blocks WHERE last_row = ${SECOND} AND part = 0`),
  "a lost stub": (sql) => sql(`DELETE FROM rankledger_ledger WHERE first_record = ${SECOND}`),
  "another hash": (sql) => sql(`UPDATE rankledger_ledger SET hash = zeroblob(32) WHERE first_record = ${SECOND}`),
  "another version": (sql) => sql(`UPDATE rankledger_ledger SET version = version + 1 WHERE first_record = ${SECOND}`),
};

test.each(Object.keys(DAMAGE))("verify names a block with %s, and repair mends it", async (damage) => {
  const store = await openFolder();
  const node = await openNode({ store });
  await node.board("arena");
  await play(node, 12, 64);
  await sealAll(store);
  const backup = await backupOf(store);
  const [{ player_id }] = await node.top("arena");
  await erase(node, player_id);
  await sealAll(store);
  const rows = String(await wholeLedger(store));
  await expectVerified(node, "arena.1");
  await DAMAGE[damage]((sql, ...values) => store.database.write(() => query(sql, ...values)));

  const { job_id } = await node.ok("POST", "/admin/v1/seasons/arena.1/verify");
  const job = await until("the verification", async () => {
    await node.chores();
    const job = await node.ok("GET", `/internal/v1/jobs/${job_id}`);
    return job.state !== "running" && job;
  });
  expect(job.result.ok).toBe(false);
  expect(JSON.stringify(job.result)).toMatch(/row at record 256 of stream \d+ is missing/);

  const { findings } = await repairLedger(store, backup, false);
  expect(findings.map(({ mended }) => mended)).toEqual([true, true, true, true]);
  expect(String(await wholeLedger(store))).toBe(rows);
  await sealAll(store);
  expect((await countEntries(store)).plain).toBe(0);
  expect(await textsInBlocks(store)).not.toContain(player_id);
  const stored = Buffer.concat((await storedBlocks(store)).flatMap(({ parts }) => parts));
  expect((await store.sealing.report()).blockBytes).toBe(stored.length + (damage === "a lost part" ? 950 : 0));
  await expectVerified(node, "arena.1");
});

test("texts that were damaged before they were sealed are still found, and mended", async () => {
  const store = await openFolder();
  const node = await openNode({ store });
  await node.board("arena");
  await play(node, 3, 5);
  const [backup, rows] = [await backupOf(store), String(await wholeLedger(store))];
  const sql =
    "UPDATE rankledger_ledger SET personal = CAST(replace(personal, '765', '766') AS BLOB) WHERE first_record = 5";
  await store.database.write(() => query(sql));
  await sealAll(store);
  expect(await countEntries(store)).toEqual({ plain: 0, blocks: 1 });
  const { findings } = await repairLedger(store, backup, false);
  expect(findings).toMatchObject([{ mended: true, what: "the row at record 5 was damaged" }]);
  expect(String(await wholeLedger(store))).toBe(rows);
});

test("all the rows of 0.1.0 are sealed, and give that release's answers", async () => {
  const data = scratch();
  writeFileSync(join(data, "rankledger.db"), fixture("0.1.0", "rankledger.db"));
  const store = await openFolder(data);
  await sealAll(store);
  const { rowBytes, blockBytes } = await store.sealing.report();
  expect((await countEntries(store)).plain).toBe(0);
  expect(blockBytes).toBeLessThan(rowBytes / 3);
  await store.close();
  await expectWhole(await startServer({ data }), "0.1.0");
});
