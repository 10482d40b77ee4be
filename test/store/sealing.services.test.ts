// What sealing waits for on PostgreSQL: nodes of release 0.1.0, and writers that stand still.
import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { fixture } from "../fixtures/fixtures.ts";
import { Postgres, sql } from "../support/postgres.ts";
import { countEntries, sealAll } from "../support/sealing.ts";
import { Chain } from "./sealing-suite.ts";

let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.start();
});
afterAll(() => postgres.remove());

async function open(url) {
  const store = await openStore({ url }, () => {});
  onTestFinished(() => store.close());
  return store;
}

async function connect(url, application_name) {
  const client = new pg.Client({ connectionString: url, application_name });
  await client.connect();
  return client;
}

test("nothing is sealed while a node of 0.1.0 may be there", async () => {
  const url = await postgres.createDatabase();
  await sql(url, fixture("0.1.0", "postgres.sql").toString());
  const store = await open(url);
  const expectHeld = async () => {
    await sealAll(store);
    expect([(await store.sealing.report()).held, (await countEntries(store)).blocks]).toEqual([true, 0]);
  };
  await expectHeld();

  await sql(url, "DELETE FROM rankledger_sealing_hold");
  const reader = await connect(url, "rankledger");
  await expectHeld();
  await reader.end();

  const node = { id: "a", url: "http://127.0.0.1:1", writes: true };
  await store.cluster!.heartbeat(node, 60);
  await sql(url, "UPDATE rankledger_nodes SET expires_at = clock_timestamp() + interval '1 minute'");
  await expectHeld();

  await store.cluster!.heartbeat(node, 60);
  await sealAll(store);
  expect([(await store.sealing.report()).held, (await countEntries(store)).plain]).toEqual([false, 0]);
});

test("a row's key outlasts a writer that read the head before it", async () => {
  const url = await postgres.createDatabase();
  const store = await open(url);
  const chain = new Chain(1, 1);
  await store.ledger.append([chain.grow(1)]);
  const stale = await connect(url, "rankledger write");
  await stale.query("BEGIN; SELECT max(first_record) FROM rankledger_ledger");
  await store.ledger.append([chain.grow(1, 1)]);

  const sealing = sealAll(store);
  // The stale writer itself watches for the sealer's wait, since one that stays idle is ended as frozen.
  const waiting = `SELECT pg_stat_clear_snapshot(); SELECT 1 FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND datname = current_database() AND query ~ 'xact_start <|pg_terminate_backend'`;
  await expect.poll(async () => (await stale.query(waiting))[1].rowCount, { timeout: 30_000 }).toBeGreaterThan(0);
  const insert = "INSERT INTO rankledger_ledger VALUES (1, 1, 0, 0, 0, '', '', '', '')";
  await expect(stale.query(insert)).rejects.toMatchObject({ code: "23505" });
  await stale.end();
  await sealing;
  expect(await countEntries(store)).toEqual({ plain: 0, blocks: 1 });
});
