import { describe, expect, test } from "vitest";
import { openMemoryStore } from "../../src/store/open.ts";
import { openNode } from "../support/engine.ts";
import { asShared, faultyStore } from "../support/faulty-store.ts";
import { closeNow, DAY, pass, places, play } from "../support/seasons.ts";

const refund = { adjustment_id: "refund", kind: "set", player_id: "a", score: 50, reason: "refund" };
const voiding = { bulk_id: "bug", action: "void", match_id: "m", reason: "server bug" };

describe.each([1, 3])("with %i partitions", (partitions) => {
  async function cup() {
    const node = await openNode();
    await node.board("cup", { partitions });
    await play(node, "cup", { a: 2, b: 1 }, { match_id: "m" });
    return node;
  }
  async function bulk(node, season, body) {
    const { job_id } = await node.ok("POST", `/internal/v1/seasons/${season}/bulk`, body);
    const job = () => node.ok("GET", `/internal/v1/jobs/${job_id}`);
    await expect.poll(async () => (await job()).state).toBe("done");
    return job();
  }

  test("an adjustment's id is spent on the whole board, and no further", async () => {
    const node = await cup();
    const [first] = await node.adjust("cup", [refund]);
    await closeNow(node, "cup.1");
    const fresh = { ...refund, adjustment_id: "other", player_id: "c" };
    const again = await node.adjust("cup", [refund, fresh, { ...refund, score: 60 }]);
    expect(again).toMatchObject([
      { ...first, status: "duplicate" },
      { season_id: "cup.2" },
      { code: "adjustment_conflict" },
    ]);
    expect((await node.adjust("cup.2", [refund]))[0].detail).toMatch(/recorded in cup.1/);
    expect(places(await node.top("cup"))).toEqual(["1 c 50"]);
    await node.ok("DELETE", "/admin/v1/boards/cup?confirm=cup");
    await node.board("cup");
    expect((await node.adjust("cup", [refund]))[0].status).toBe("applied");
  });

  test("one id sent to two seasons at once is recorded once", async () => {
    const node = await cup();
    await closeNow(node, "cup.1");
    const answers = await Promise.all(["cup.1", "cup.2"].map((season) => node.adjust(season, [refund])));
    expect(answers.map(([{ status }]) => status).sort()).toEqual(["applied", "rejected"]);
  });

  test("a bulk action that names its dry run's version covers only what that saw", async () => {
    const node = await cup();
    const preview = await node.ok("POST", "/internal/v1/seasons/cup/bulk", { ...voiding, dry_run: true });
    await play(node, "cup", { c: 3, d: 4, e: 5 }, { match_id: "m" });
    const job = await bulk(node, "cup.1", { ...voiding, version: preview.leaderboard_version });
    expect([preview.players, job.result.players]).toEqual([2, 2]);
    expect(places(await node.top("cup"))).toEqual(["1 e 5", "2 d 4", "3 c 3"]);
  });

  test("a bulk action's retry by name stays in its season, also once its job is forgotten", async () => {
    const node = await cup();
    await bulk(node, "cup", voiding);
    await closeNow(node, "cup.1");
    await pass(node, 8 * DAY);
    await play(node, "cup", { a: 3 }, { match_id: "m" });
    expect((await bulk(node, "cup", voiding)).season_id).toBe("cup.1");
    expect(places(await node.top("cup"))).toEqual(["1 a 3"]);
  });
});

test("a writer that stood still cannot record an id that its successor has spent in another season", async () => {
  const store = asShared(await openMemoryStore());
  let stall: Promise<void> | undefined;
  let resume = () => {};
  let stalled = false;
  const stalling = faultyStore(store, {
    async "ledger.append"({ proceed }) {
      stalled = stall !== undefined;
      await stall;
      return proceed();
    },
  });
  const old = await openNode({ store: stalling });
  await old.board("cup");
  await closeNow(old, "cup.1");
  const successor = await openNode({ store, time: old.time });

  stall = new Promise((resolve) => {
    resume = resolve;
  });
  const first = old.call("POST", "/internal/v1/seasons/cup.1/adjustments", refund);
  await expect.poll(() => stalled).toBe(true);
  expect((await successor.adjust("cup", [refund]))[0]).toMatchObject({ status: "applied", season_id: "cup.2" });
  resume();
  expect((await first).status).toBe(503);
  expect(await old.top("cup.1")).toEqual([]);
});

test("a ban on all boards visits only the small seasons that know the player, or are read", async () => {
  const node = await openNode();
  const names = Array.from({ length: 20 }, (_, i) => `level-${i}`);
  for (const [i, name] of names.entries()) {
    await node.board(name);
    await play(node, name, i < 3 ? { cheat: 9, fair: 1 } : { fair: 1 });
    await node.top(name);
  }
  const visited = new Set();
  const { dispatch } = node.engine.writer;
  node.engine.writer.dispatch = (board, ...rest) => visited.add(board.name) && dispatch(board, ...rest);
  await node.adjust("level-0", [
    { adjustment_id: "b", kind: "ban", scope: "all", player_id: "cheat", reason: "aimbot" },
  ]);
  expect(places(await node.top("level-1"))).toEqual(["1 fair 1"]);
  expect([...visited]).toEqual(["level-0", "level-1"]);
  await node.chores();
  expect([...visited]).toEqual(names.slice(0, 3));
});
