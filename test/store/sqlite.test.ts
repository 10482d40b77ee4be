import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DatabaseSync } from "@photostructure/sqlite";
import fc from "fast-check";
import { afterAll, describe, expect, test } from "vitest";
import { openMemoryStore, openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { backupSuite } from "./backup-suite.ts";
import { bytes, idOf, row } from "./rows.ts";
import { sealingSuite } from "./sealing-suite.ts";
import { storeSuite } from "./suite.ts";

const scratch = mkdtempSync(join(tmpdir(), "rankledger-store-"));
afterAll(() => rmSync(scratch, { recursive: true }));
const newFolder = () => join(mkdtempSync(join(scratch, "test-")), "data");
const open = (folder = newFolder()) => openStore({ folder }, () => {});

describe("in a folder", () => storeSuite(open));
sealingSuite(openMemoryStore);
describe("backup", () => backupSuite(open, open));
describe("in memory", () => storeSuite(openMemoryStore));

test("commits are synced, and files are the owner's alone", async () => {
  const folder = newFolder();
  const store: any = await open(folder);
  expect(await store.database.read(query("PRAGMA synchronous"))).toEqual([[2]]);
  expect(await store.database.read(query("PRAGMA fullfsync"))).toEqual([[1]]);
  expect(readdirSync(folder)).toContain("rankledger.db-wal");
  for (const name of [".", ...readdirSync(folder)]) expect(statSync(join(folder, name)).mode & 0o077).toBe(0);
  await store.close();
});

test("a folder has one server, until that one is closed or killed", async () => {
  const folder = newFolder();
  const script = `
    const { openStore } = await import(${JSON.stringify(new URL("../../dist/store/open.js", import.meta.url))});
    globalThis.store = await openStore({ folder: process.argv[1] }, () => {});
    await openStore({ folder: process.argv[1] }, () => {}).catch(() => {});
    console.log(await store.documents.reserveIds(10));
    setTimeout(() => {}, 30_000);`;
  const child = spawn(process.execPath, ["--input-type=module", "-e", script, folder]);
  await once(child.stdout, "data");
  await expect(open(folder)).rejects.toThrow(/in use by another rankledger/);
  child.kill("SIGKILL");
  await once(child, "exit");
  const store = await open(folder);
  expect(await store.documents.reserveIds(1)).toBe(11);
  await expect(open(folder)).rejects.toThrow(/in use by another rankledger/);
  await store.close();
  await (await open(folder)).close();
});

test("a newer schema, or a file that is no database, is refused by name", async () => {
  const folder = newFolder();
  await (await open(folder)).close();
  const database = new DatabaseSync(join(folder, "rankledger.db"));
  database.exec("INSERT INTO rankledger_schema VALUES (999)");
  database.close();
  await expect(open(folder)).rejects.toThrow(/schema version 999, from a newer rankledger/);
  const other = mkdtempSync(join(scratch, "other-"));
  writeFileSync(join(other, "rankledger.db"), "not a database ".repeat(99));
  await expect(open(other)).rejects.toThrow(/rankledger\.db: file is not a database/);
});

test("after a scrub, erased bytes are in no file, wherever page splits had copied them", async () => {
  const folder = newFolder();
  const store = await open(folder);
  const numbers = fc.sample(fc.noBias(fc.nat(1e9)), { seed: 3, numRuns: 3000 });
  const name = (index: number) => `${numbers[index]}-${index % 2 ? "erased" : "stayed"}-player`;
  const text = (index: number) => name(index).repeat(1 + (numbers[index] % (index % 50 === 1 ? 900 : 12)));
  const appends = numbers.map((_, stream) => ({
    stream,
    parent: undefined,
    rows: [row(0, { personal: bytes(text(stream)) })],
    documents: [{ kind: "profile", key: name(stream), body: JSON.stringify(text(stream)) }],
  }));
  await store.ledger.append(appends);
  await store.checkpoints.putPart(1, 1, 0, bytes(text(1)));
  const erased = [...numbers.keys()].filter((index) => index % 2).sort((a, b) => numbers[a] - numbers[b]);
  const rewrites = [{ first: 0, personal: bytes("") }];
  await store.ledger.append(erased.map((stream) => ({ stream, parent: idOf(row(0)), rows: [row(1)], rewrites })));
  for (const index of erased) await store.documents.purge("profile", name(index));
  await store.scrub();
  await store.checkpoints.putPart(1, 1, 1, bytes(text(1)));
  const files = readdirSync(folder).map((file) => readFileSync(join(folder, file), "latin1"));
  expect(files.join().match(/erased-player/g)?.length).toBeUndefined();
  expect(await (store as any).database.read(query("PRAGMA integrity_check"))).toEqual([["ok"]]);
  for (let index = 0; index < numbers.length; index += 2) {
    expect(Buffer.from((await store.ledger.rows(index, 0, 1))[0].personal).toString()).toBe(text(index));
    expect((await store.documents.get("profile", name(index)))?.body).toBe(JSON.stringify(text(index)));
  }
  await store.close();
});
