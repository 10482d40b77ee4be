import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { DatabaseSync } from "@photostructure/sqlite";
import { afterAll, expect, test } from "vitest";
import { openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { SqlStore } from "../../src/store/sql-store.ts";
import { SqliteDatabase } from "../../src/store/sqlite/sqlite-database.ts";
import { pointsSuite } from "./points-suite.ts";
import { row } from "./rows.ts";

const scratch = mkdtempSync(join(tmpdir(), "rankledger-file-"));
afterAll(() => rmSync(scratch, { recursive: true }));
const newFolder = () => mkdtempSync(join(scratch, "data-"));
const open = (folder: string) => openStore({ folder }, expect.unreachable) as Promise<SqlStore>;
const files = (folder: string) => readdirSync(folder).map((name) => join(folder, name));
const copies = (folder: string) =>
  files(folder).reduce((sum, file) => sum + readFileSync(file, "latin1").split("erased-player").length - 1, 0);
const bytesIn = (folder: string) => files(folder).reduce((sum, file) => sum + statSync(file).size, 0);

/** Keys in a scattered order, so that pages split in the middle and leave copies behind. */
const FILL = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 4000)
  INSERT INTO rankledger_documents SELECT 'a', CAST(i * i * 7919 % 1000003 || '-' || i AS BLOB), i, NULL, '' FROM n;
  UPDATE rankledger_documents SET body = replace(hex(zeroblob(1 + revision * 31 % 17)), '00', IIF(revision % 2, 'stayed-player', 'erased-player'))`;
const ERASE = "UPDATE rankledger_documents SET body = replace(body, 'erased', 'absent')";

const fill = (store: SqlStore) =>
  store.database.write(function* () {
    for (const statement of FILL.split(";")) yield* query(statement);
  });

async function eraseAndScrub(store: SqlStore, folder: string) {
  await store.database.write(() => query(ERASE));
  await store.scrub();
  expect(await store.database.read(query("PRAGMA integrity_check"))).toEqual([["ok"]]);
  expect(await store.documents.list("a", { limit: 9999 })).toHaveLength(4000);
  expect(copies(folder)).toBe(0);
  await store.close();
}

function addMegabytes(store: SqlStore, stream: number, count: number) {
  const rows = Array.from({ length: count * 16 }, (_, at) => row(at, { facts: Buffer.alloc(65_536, stream) }));
  return store.ledger.append([{ stream, parent: undefined, rows }]);
}

test("copies that left the WAL long before an erasure are in no file after it", async () => {
  const folder = newFolder();
  const store = await open(folder);
  await addMegabytes(store, 1, 28);
  await fill(store);
  await addMegabytes(store, 2, 6);
  expect(statSync(join(folder, "rankledger.db")).size).toBeGreaterThan(34 * 2 ** 20);
  await eraseAndScrub(store, folder);
});

test("nor are those that a crash left in the WAL", async () => {
  const [folder, crashed] = [newFolder(), newFolder()];
  const store = await open(folder);
  await fill(store);
  cpSync(folder, crashed, { recursive: true });
  await store.close();
  await eraseAndScrub(await open(crashed), crashed);
});

test("nor those of a guest, or of release 0.1.0", async () => {
  const [visited, released] = [newFolder(), newFolder()];
  for (const folder of [visited, released]) await (await open(folder)).close();
  const guest = new SqlStore(new SqliteDatabase(visited, "guest"));
  await fill(guest);
  await guest.database.read(query("PRAGMA wal_checkpoint(TRUNCATE)"));
  await guest.close();
  const plain = new DatabaseSync(join(released, "rankledger.db"));
  plain.exec(`PRAGMA secure_delete = ON; PRAGMA user_version = 0; ${FILL}; ${ERASE}; PRAGMA wal_checkpoint(TRUNCATE)`);
  plain.close();
  expect(copies(released)).toBeGreaterThan(0);
  for (const folder of [visited, released]) await eraseAndScrub(await open(folder), folder);
});

test("the disk of a dropped stream is given back unless upkeep is held, and the rest stays whole", async () => {
  const folder = newFolder();
  const store = await open(folder);
  await addMegabytes(store, 1, 8);
  await addMegabytes(store, 2, 1);
  store.holdUpkeep(true);
  await store.ledger.drop(1);
  await setTimeout(1500);
  expect(await store.database.read(query("PRAGMA freelist_count"))).not.toEqual([[0]]);
  store.holdUpkeep(false);
  await expect.poll(() => bytesIn(folder), { timeout: 20_000 }).toBeLessThan(1.5 * 2 ** 20);
  expect(await store.database.read(query("PRAGMA integrity_check"))).toEqual([["ok"]]);
  const kept = await store.ledger.rows(2, 0, 99);
  expect(kept.filter(({ facts }) => Buffer.alloc(65_536, 2).equals(facts))).toHaveLength(16);
  await store.close();
});

pointsSuite(
  () => open(newFolder()),
  () => open(newFolder()),
);
