import { cpSync, readdirSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { backUpToFolder, checkBackups, listBackups } from "../../src/server/backups.ts";
import { repairFromFolder } from "../../src/server/repair.ts";
import { restoreFolder } from "../../src/server/restore.ts";
import { openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { openNode, START } from "../support/engine.ts";
import { erase, plant, TRACE, VICTIM } from "../support/erasure.ts";
import { sealAll, textsInBlocks, wholeLedger } from "../support/sealing.ts";
import { scratch } from "../support/server.ts";

const DAY = 86_400_000;
const holdsTrace = (folder) => readdirSync(folder).some((name) => readFileSync(join(folder, name)).includes(TRACE));

async function open(data = scratch(), time = { now: START }) {
  const node = await openNode({ store: await openStore({ folder: data }, () => {}), time });
  onTestFinished(() => node.store.close());
  async function fetch(request: Request) {
    const sent = Object.fromEntries([...request.headers].filter(([name]) => name !== "authorization"));
    const { text, status, headers } = await node.call("GET", request.url.replace("http://test", ""), undefined, sent);
    return new Response(text, { status, headers });
  }
  const client = new Client({ url: "http://test", key: "unused", fetch });
  const backUp = (folder, options = {}) => backUpToFolder(client, folder, { clock: () => time.now, ...options });
  const play = (count, prefix) =>
    node.apply(
      "arena",
      Array.from({ length: count }, (_, i) => node.event(`${prefix}${i}`, `${prefix}${i}`, i)),
    );
  return { ...node, data, client, backUp, play };
}

async function restored(folder, point?) {
  const data = scratch();
  const report = await restoreFolder({ folder: data }, folder, point);
  return { ...(await open(data)), report };
}

async function withThreePoints() {
  const [node, folder] = [await open(), scratch()];
  await node.board("arena");
  const tops: unknown[] = [];
  for (const prefix of ["a", "b", "c"]) {
    await node.play(20, prefix);
    await node.backUp(folder);
    tops.push(await node.top("arena"));
  }
  return { node, folder, tops };
}

test("a point after 1% more events is small, though all rows were sealed in between", async () => {
  const [node, folder] = [await open(), scratch()];
  await node.board("arena");
  for (let i = 0; i < 100; i++) await node.play(30, `p${i}-`);
  await node.backUp(folder);
  await node.play(30, "more");
  await sealAll(node.store);
  await node.backUp(folder);
  const [first, second] = await listBackups(folder);
  expect(second.bytes / first.bytes).toBeLessThan(0.05);
  expect(await wholeLedger((await restored(folder)).store)).toEqual(await wholeLedger(node.store));
});

test("each point restores, a diverged history starts a new chain, and another installation is refused", async () => {
  const { folder, tops } = await withThreePoints();
  const earlier = await restored(folder, 2);
  expect(await earlier.top("arena")).toEqual(tops[1]);
  await earlier.play(5, "d");
  expect((await earlier.backUp(folder)).added).toMatchObject([{ point: 4, kind: "full" }]);
  expect(await (await restored(folder)).top("arena")).toEqual(await earlier.top("arena"));
  expect(await (await restored(folder, 3)).top("arena")).toEqual(tops[2]);
  await expect(restored(folder, 9)).rejects.toThrow(/has no point 9/);
  await expect((await open()).backUp(folder)).rejects.toThrow(/another installation/);
});

test("a cut run leaves the folder whole, and a second run at once is refused", async () => {
  const { node, folder } = await withThreePoints();
  await node.play(5, "d");
  async function* text(...asked: ["backup"]) {
    for await (const chunk of node.client.text(...asked)) yield chunk.slice(0, chunk.indexOf("\n", 200) + 1);
  }
  await expect(backUpToFolder({ text } as any, folder)).rejects.toThrow(/cut short/);
  expect(await checkBackups(folder)).toEqual([]);
  const runs = await Promise.allSettled([node.backUp(folder), node.backUp(folder)]);
  expect(runs.flatMap((run: any) => run.reason?.message ?? [])).toEqual([expect.stringMatching(/Another backup/)]);
  expect((await listBackups(folder)).at(-1)).toMatchObject({ point: 4, kind: "incremental" });
  expect(await (await restored(folder)).top("arena")).toEqual(await node.top("arena"));
});

test("a check names the file that is missing, cut, altered or swapped, and a restore refuses it", async () => {
  const { node, folder, tops } = await withThreePoints();
  const harms: [string, (path: string) => void, RegExp][] = [
    ["000003.point", rmSync, /missing/],
    ["000001.point", (path) => truncateSync(path, 900), /cut short/],
    ["000002.point", (path) => writeFileSync(path, readFileSync(path).fill(7, 700, 704)), /damaged/],
    ["000003.point", (path) => cpSync(join(folder, "000002.point"), path), /another point/],
    ["points.json", (path) => writeFileSync(path, readFileSync(path, "utf8").replace(":3,", ":2,")), /checksum/],
  ];
  for (const [file, harm, problem] of harms) {
    const copy = scratch();
    cpSync(folder, copy, { recursive: true });
    harm(join(copy, file));
    expect(await checkBackups(copy)).toEqual([{ file, problem: expect.stringMatching(problem) }]);
    if (file === "points.json") expect(await (await restored(copy)).top("arena")).toEqual(tops[2]);
    else await expect(restored(copy)).rejects.toThrow(file);
  }
  rmSync(join(folder, "000002.point"));
  expect((await node.backUp(folder)).added).toMatchObject([{ point: 4, kind: "full" }]);
});

test("a folder repairs a lost row", async () => {
  const { node, folder } = await withThreePoints();
  const before = await wholeLedger(node.store);
  await node.store.database.write(() => query("DELETE FROM rankledger_ledger WHERE first_record = 20"));
  expect((await repairFromFolder({ folder: node.data }, folder, false)).findings).toMatchObject([{ mended: true }]);
  expect(await wholeLedger(node.store)).toEqual(before);
});

test("an erased player comes back from no point, and leaves the folder's files in time", async () => {
  const [node, folder] = [await open(), scratch()];
  await plant(node, 2);
  await node.backUp(folder);
  await erase(node);
  await node.backUp(folder);
  const newest = await restored(folder);
  expect([newest.report.toErase, holdsTrace(newest.data)]).toEqual([0, false]);

  const earlier = await restored(folder, 1);
  expect([earlier.report.toErase, holdsTrace(earlier.data)]).toEqual([1, true]);
  await earlier.service.start();
  const top = await earlier.top("cup.2");
  await earlier.service.stop();
  expect(top.map(({ player_id }) => player_id)).not.toContain(VICTIM);
  expect(holdsTrace(earlier.data)).toBe(false);
  expect(`${await textsInBlocks(earlier.store)}`).not.toContain(TRACE);

  const after = async (days, options = {}) => {
    node.time.now = START + days * DAY;
    const { added, deleted } = await node.backUp(folder, { eraseWithinDays: 30, ...options });
    return [added.map(({ kind }) => kind).join(), deleted.length, holdsTrace(folder)];
  };
  expect(await after(14)).toEqual(["incremental", 0, true]);
  expect(await after(16)).toEqual(["incremental,full", 0, true]);
  expect(await after(29)).toEqual(["incremental", 0, true]);
  expect(await after(31, { clock: () => START })).toEqual(["incremental", 0, true]);
  expect(await after(31, { eraseWithinDays: undefined })).toEqual(["incremental", 0, true]);
  expect(await after(31)).toEqual(["incremental", 4, false]);
  expect(await checkBackups(folder)).toEqual([]);
});
