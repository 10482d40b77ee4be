import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import pg from "pg";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { Postgres, sql, untilRow } from "../support/postgres.ts";
import { backupSuite } from "./backup-suite.ts";
import { pointsSuite } from "./points-suite.ts";
import { idOf, plain, row } from "./rows.ts";
import { sealingSuite } from "./sealing-suite.ts";
import { storeSuite } from "./suite.ts";

let postgres: Postgres;
const ports = { directly: 0, "through PgBouncer": 0 };
const cleanups: (() => unknown)[] = [];

/** Defaults that would lose writes or fail transactions, unless the store sets its own. */
const UNSAFE = [
  "synchronous_commit = off",
  "wal_writer_delay = 10s",
  "default_transaction_isolation = 'repeatable read'",
];

beforeAll(async () => {
  postgres = await Postgres.start(...UNSAFE);
  ports.directly = postgres.port;
  ports["through PgBouncer"] = (await postgres.pgBouncer()).port;
});
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});
afterAll(() => postgres.remove());

async function open(url: string, warnings: string[] = []) {
  const store = await openStore({ url }, (warning) => warnings.push(warning));
  cleanups.push(() => store.close());
  return store;
}

/** For a test that crashes or copies its server. To recover or copy the other tests' databases too would take a minute. */
async function ownServer(settings = UNSAFE) {
  const server = await Postgres.start(...settings);
  cleanups.push(() => server.remove());
  return server;
}

const onPort = (url: string, port: number) => url.replace(/:\d+\//, `:${port}/`);
const first = (stream: number, rest = {}) => [{ stream, parent: undefined, rows: [row(0)], ...rest }];

sealingSuite(async () => open(await postgres.createDatabase(ports["through PgBouncer"])));

describe.each(["directly", "through PgBouncer"] as const)("%s", (way) => {
  storeSuite(async () => open(await postgres.createDatabase(ports[way])));

  test("nodes that start together all get the schema", async () => {
    const url = await postgres.createDatabase(ports[way]);
    const stores = await Promise.all(Array.from({ length: 6 }, () => open(url)));
    const ids = await Promise.all(stores.map((store) => store.documents.reserveIds(1)));
    expect(ids.sort()).toEqual([1, 2, 3, 4, 5, 6]);
  });

  test("a writer frozen in the middle of a statement does not block its successor", async () => {
    const url = await postgres.createDatabase(ports[way]);
    const link = await postgres.link(ports[way]);
    const [frozen, successor] = [await open(onPort(url, link.port)), await open(url)];
    const documents = [{ kind: "k", key: "a", body: JSON.stringify("x".repeat(500_000)) }];
    link.cut(100_000);
    const lost = expect(frozen.ledger.append(first(1, { documents }))).rejects.toThrow();
    await untilRow(url, "SELECT 1 FROM pg_locks WHERE relation = 'rankledger_counters'::regclass");
    const mine = row(0, {}, "successor");
    expect(await successor.ledger.append(first(1, { rows: [mine] }))).toEqual([true]);
    link.mend();
    await lost;
    await expect.poll(() => frozen.ledger.heads([1]).then(plain)).toEqual([idOf(mine)]);
    expect(await frozen.documents.get("k", "a")).toBeUndefined();
  });
});

test("reads that time out behind a lock leave no backend waiting, directly or through PgBouncer", async () => {
  const waiting = "SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()";
  const timeOut = async (port: number) => {
    const url = await postgres.createDatabase();
    const store = await open(onPort(url, port));
    const locker = new pg.Client(url);
    await locker.connect();
    await locker.query("BEGIN; LOCK rankledger_documents, rankledger_nodes");
    const reads = [store.cluster!.observe(), ...Array.from({ length: 6 }, () => store.documents.due("k", 0, 1))];
    const failures = Promise.all(reads.map((read) => read.catch((error) => error.message)));
    await expect.poll(() => sql(url, waiting), { timeout: 4000 }).toHaveLength(7);
    expect(new Set(await failures)).toEqual(new Set(["Query read timeout"]));
    await expect.poll(() => sql(url, waiting), { timeout: 4000 }).toHaveLength(0);
    await locker.end();
    expect(await store.documents.due("k", 0, 1)).toEqual([]);
  };
  await Promise.all(Object.values(ports).map(timeOut));
});

test("answered writes survive a crash, and the store outlives it", async () => {
  const server = await ownServer();
  const store = await open(server.url);
  const streams = Array.from({ length: 30 }, (_, stream) => stream);
  for (const stream of streams) await store.ledger.append(first(stream));
  await server.kill();
  await expect(store.ledger.append(first(99))).rejects.toThrow();
  await expect(open(server.url)).rejects.toThrow(/Cannot use the PostgreSQL database: .*ECONNREFUSED/);
  await server.start();
  expect((await store.ledger.heads(streams)).filter(Boolean)).toHaveLength(30);
});

test("when the database is cut off every call fails, however many wait, and closing still ends", async () => {
  const link = await postgres.link();
  const url = await postgres.createDatabase(link.port);
  const [store, other] = [await open(url), await open(url)];
  link.cut();
  const calls = Array.from({ length: 500 }, (_, at) => [store.ledger.heads([at]), store.ledger.append(first(at))]);
  const [outcomes] = await Promise.all([Promise.allSettled(calls.flat()), other.close()]);
  expect(new Set(outcomes.map(({ status }) => status))).toEqual(new Set(["rejected"]));
  link.mend();
  await expect.poll(() => store.ledger.append(first(1))).toEqual([true]);
});

test("a writer that is ahead of a restored database is stopped", async () => {
  const server = await ownServer();
  const store = await open(server.url);
  await store.ledger.append(first(1));
  const restore = await server.copy();
  await store.ledger.append([{ stream: 1, parent: idOf(row(0)), rows: [row(1)] }]);
  await restore();
  await expect(store.ledger.append(first(2))).rejects.toThrow(/lost a commit/);
  expect(await store.ledger.append([{ stream: 1, parent: idOf(row(1)), rows: [row(2)] }])).toEqual([false]);
});

test("a newer schema is refused", async () => {
  const url = await postgres.createDatabase();
  await open(url);
  await sql(url, "INSERT INTO rankledger_schema VALUES (999)");
  await expect(open(url)).rejects.toThrow(/newer rankledger/);
});

test("a synchronous standby: read from it, wait for it, fail over to it", async () => {
  const primary = await ownServer(["synchronous_commit = local", "client_min_messages = error"]);
  const warnings: string[] = [];
  const store = await open(primary.url, warnings);
  const standby = await primary.synchronousStandby();
  await open(primary.url, warnings);
  const reader = await open(standby.url, warnings);
  expect(warnings).toEqual([expect.stringMatching(/failover is asynchronous/)]);

  await store.ledger.append(first(1));
  await expect.poll(() => reader.ledger.rows(1, 0, 9)).toHaveLength(1);
  await expect(reader.documents.reserveIds(1)).rejects.toThrow(/read-only/);

  await standby.stop();
  const cancelWait = () =>
    untilRow(primary.url, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'");
  await Promise.all([expect(store.ledger.append(first(2))).rejects.toThrow(/did not confirm/), cancelWait()]);
  await Promise.all([expect(store.cluster!.awaitReplication()).rejects.toThrow(/did not confirm/), cancelWait()]);
  await expect(store.cluster!.awaitReplication()).rejects.toThrow(/timeout/);
  await expect(store.cluster!.awaitReplication()).rejects.toThrow(/No synchronous standby/);
  expect(await sql(primary.url, "SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep'")).toHaveLength(1);
  await standby.start();
  await untilRow(primary.url, "SELECT WHERE NOT EXISTS (SELECT FROM pg_stat_activity WHERE wait_event = 'SyncRep')");
  await store.cluster!.awaitReplication();
  expect(plain(await store.ledger.heads([2]))).toEqual([idOf(row(0))]);

  await primary.kill();
  await standby.promote();
  expect(await reader.ledger.append([{ stream: 2, parent: idOf(row(0)), rows: [row(1)] }])).toEqual([true]);
});

describe("backup", () => {
  const openPostgres = async () => open(await postgres.createDatabase(ports["through PgBouncer"]));
  function openSqlite() {
    const folder = mkdtempSync(join(tmpdir(), "rankledger-store-"));
    cleanups.push(() => rmSync(folder, { recursive: true }));
    return openStore({ folder }, () => {});
  }
  describe("from SQLite", () => backupSuite(openSqlite, openPostgres));
  describe("to SQLite", () => backupSuite(openPostgres, openSqlite));
  describe("points", () => pointsSuite(openPostgres, openSqlite));
});

describe("cluster", () => {
  const [a, b] = ["a", "b"].map((id) => ({ id, url: `http://${id}.invalid`, writes: id === "a" }));
  async function twoNodes() {
    const url = await postgres.createDatabase(ports["through PgBouncer"]);
    const [ofA, ofB] = [(await open(url)).cluster!, (await open(url)).cluster!];
    expect(await ofA.heartbeat(a, 60)).toEqual({ nodes: [a], lapsed: false });
    expect(await ofB.heartbeat(b, 60)).toEqual({ nodes: [a, b], lapsed: false });
    return [ofA, ofB];
  }

  test("a lease stays with its holder until it is released or the holder leaves", async () => {
    const [ofA, ofB] = await twoNodes();
    expect(await ofA.acquire(["x", "y", "x"], "a")).toEqual([a, a, a]);
    expect((await ofA.heartbeat(a, 60)).lapsed).toBe(false);
    expect(await ofB.acquire(["z", "x"], "b")).toEqual([b, a]);
    await ofA.release(["x", "z"], "a");
    expect(await ofB.holders(["x", "y", "z"])).toEqual([undefined, a, b]);
    await ofA.leave("a");
    expect(await ofA.acquire(["x"], "a")).toEqual([undefined]);
    expect(await ofB.acquire(["y"], "b")).toEqual([b]);
  });

  test.each([true, false])("a lapsed node is told once, and has lost its leases (taken: %s)", async (taken) => {
    const [ofA, ofB] = await twoNodes();
    await ofA.acquire(["x", "y"], "a");
    await ofA.heartbeat(a, 0.01);
    await expect.poll(async () => (await ofB.heartbeat(b, 60)).nodes).toEqual([b]);
    if (taken) expect(await ofB.acquire(["x"], "b")).toEqual([b]);
    expect(await ofA.heartbeat(a, 60)).toEqual({ nodes: [a, b], lapsed: true });
    expect(await ofA.holders(["x", "y"])).toEqual([taken ? b : undefined, undefined]);
    expect((await ofA.heartbeat(a, 60)).lapsed).toBe(false);
  });

  test("nodes that race for the same names agree on every holder", async () => {
    const [ofA, ofB] = await twoNodes();
    const names = Array.from({ length: 5000 }, (_, index) => `season ${index}`);
    const [byA, byB] = await Promise.all([ofA.acquire(names, "a"), ofB.acquire(names.toReversed(), "b")]);
    expect(byA).not.toContain(undefined);
    expect(byA).toEqual(byB.reverse());
  });
});
