import { expect, test } from "vitest";
import { JobRunner } from "../../src/features/jobs/job-runner.ts";
import { ALONE } from "../../src/features/placement.ts";
import { DatabaseFailure } from "../../src/store/failure.ts";
import { openNode } from "../support/engine.ts";
import { bulk, DAY, listed, startBulk } from "./moderator.ts";

const VOID = { action: "void", match_id: "m" };

/** Runners of a job that counts to three, and calls `onStep` before saving each. */
async function counting() {
  const node = await openNode();
  await node.board("b");
  const steps: number[] = [];
  async function runner({ onStep = (_step): unknown => 0, placement = ALONE, stop = new AbortController() } = {}) {
    const jobs = await JobRunner.open(node.engine, placement, stop.signal);
    jobs.register<number, number>("count", async (run) => {
      for (let step = (run.cursor ?? 0) + 1; step <= run.input; step++) {
        steps.push(step);
        await onStep(step);
        await run.save({ done: step, total: run.input }, step);
      }
      return "counted";
    });
    const start = async () =>
      jobs.start({ kind: "count", season: (await node.engine.season("b")).season.entry, author: "admin", input: 3 });
    const settle = async () => {
      await jobs.idle();
      return jobs.all()[0];
    };
    return { start, settle, resume: () => jobs.tend().then(settle) };
  }
  return { node, steps, runner };
}

test("a job stops with its node, and goes on from its cursor on the board's owner", async () => {
  const { steps, runner } = await counting();
  const stop = new AbortController();
  const first = await runner({ stop, onStep: (step) => step === 2 && stop.abort() });
  await first.start();
  expect(await first.settle()).toMatchObject({ state: "running", progress: { done: 2, total: 3 } });
  const bystander = await runner({ placement: { ...ALONE, ownsBoard: async () => false } });
  expect((await bystander.resume()).state).toBe("running");
  expect(await (await runner()).resume()).toMatchObject({ state: "done", result: "counted" });
  expect(steps).toEqual([1, 2, 3]);
});

test("a node that has been overtaken stops, and leaves the result alone", async () => {
  const { steps, runner } = await counting();
  const rival = await runner();
  const slow = await runner({ onStep: () => rival.resume() });
  await slow.start();
  expect(await slow.settle()).toMatchObject({ state: "done", progress: { done: 3 } });
  expect(steps).toEqual([1, 1, 2, 3]);
});

test("an outage puts a job off, and any other error fails it", async () => {
  const { runner } = await counting();
  const errors = [new DatabaseFailure("down"), new Error("broken")];
  const jobs = await runner({ onStep: () => Promise.reject(errors.shift()) });
  await jobs.start();
  expect((await jobs.settle()).state).toBe("running");
  expect(await jobs.resume()).toMatchObject({ state: "failed", error: "broken" });
});

test("a job does not touch a new board of the same name", async () => {
  const { node, steps, runner } = await counting();
  await (await runner({ placement: { ...ALONE, ownsBoard: async () => false } })).start();
  await node.ok("DELETE", "/admin/v1/boards/b?confirm=b");
  await node.board("b");
  expect(await (await runner()).resume()).toMatchObject({ state: "failed", error: "b.1 was deleted" });
  expect(steps).toEqual([]);
});

test("a bulk id finds its job again, and serves no other request", async () => {
  const node = await openNode();
  await node.board("b");
  const job = await bulk(node, "b", { ...VOID, bulk_id: "once" });
  expect(await startBulk(node, "b.1", { ...VOID, bulk_id: "once" })).toEqual(job);
  await expect(startBulk(node, "b", { ...VOID, bulk_id: "once", match_id: "n" })).rejects.toThrow("409");
});

test("jobs are listed newest first, and dropped after a week", async () => {
  const node = await openNode();
  const ids: string[] = [];
  for (const board of ["b", "c", "b"]) {
    await node.board(board);
    ids.unshift((await bulk(node, board, VOID)).job_id);
    node.time.now += 3 * DAY;
  }
  const list = async (query = "") => (await listed(node, `jobs${query}`, "jobs", 1)).map((job) => job.job_id);
  expect([await list(), await list("?season=b"), await list("?season=c.1"), await list("?state=failed")]).toEqual([
    ids,
    [ids[0], ids[2]],
    [ids[1]],
    [],
  ]);
  await node.chores();
  expect(await list()).toEqual(ids.slice(0, 2));
});
