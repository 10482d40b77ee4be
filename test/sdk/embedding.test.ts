import { execFile } from "node:child_process";
import { once } from "node:events";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { open } from "../../dist/index.js";
import { scratch, startServer } from "../support/server.ts";

test("a program ranks with no port, ends by itself once closed, and leaves a folder that a server can serve", async () => {
  const data = scratch();
  const program = `
    const { Response } = globalThis;
    const { open } = await import("rankledger");
    const ledger = await open({ data: process.argv[1] });
    await ledger.putBoard("arena");
    await Promise.all([90, 80, 80].map((score, i) => ledger.submit("arena", { player_id: "p" + i, score })));
    const { rank } = await ledger.rank("arena", "p2");
    const listens = process.getActiveResourcesInfo().includes("TCPServerWrap");
    console.log(JSON.stringify({ rank, listens, sameGlobals: Response === globalThis.Response }));
    await ledger.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, ["--input-type=module", "-e", program, data]);
  expect(JSON.parse(stdout)).toEqual({ rank: 2, listens: false, sameGlobals: true });
  expect((await (await startServer({ data })).entries("arena")).map((entry) => entry.rank)).toEqual([1, 2, 2]);
});

test("close finishes the calls that were made, ends live lists, and refuses later calls", async () => {
  const data = scratch();
  const ledger = await open({ data });
  await ledger.putBoard("arena");
  const live = ledger.watchTop("arena");
  expect((await live.next()).value.entries).toEqual([]);
  const watching = (async () => {
    for await (const _ of live);
  })();
  // More than the client sends at once.
  const submits = Array.from({ length: 9000 }, (_, i) => ledger.submit("arena", { player_id: i, score: i }));
  const created = ledger.putBoard("other");
  await Promise.all([ledger.close(), ledger.close(), watching, created, ...submits]);
  await expect(ledger.top("arena")).rejects.toThrow("has been closed");
  await expect(ledger.submit("arena", { player_id: "late", score: 1 })).rejects.toThrow("has been closed");

  const again = await open({ data });
  expect((await again.top("arena")).total_players).toBe(9000);
  await again.close();
});

test("a folder that is in use is refused, and its user goes on", async () => {
  const data = scratch();
  const ledger = await open({ data });
  await expect(open({ data })).rejects.toThrow(data);
  await expect(startServer({ data })).rejects.toThrow(data);
  await expect(ledger.top("absent")).rejects.toMatchObject({ name: "RankledgerError", code: "board_not_found" });
  await ledger.close();
});

test("when the engine's thread dies, calls fail at once, and the folder opens again with every answered write", async () => {
  const data = scratch();
  const errors: string[] = [];
  const log = { info() {}, warn() {}, error: (_, message) => void errors.push(message) };
  const [[worker], ledger] = await Promise.all([once(process, "worker"), open({ data, log })]);
  await ledger.putBoard("arena");
  await ledger.submit("arena", { player_id: "ana", score: 1 });
  const ended = worker.terminate();
  await expect(ledger.submit("arena", { player_id: "bo", score: 2 })).rejects.toThrow("the engine has failed");
  await ended;
  await expect(ledger.top("arena")).rejects.toThrow("the engine has failed");
  expect(errors).toHaveLength(1);
  await ledger.close();

  const again = await open({ data });
  expect(await again.rank("arena", "ana")).toMatchObject({ score: 1 });
  await again.close();
});
