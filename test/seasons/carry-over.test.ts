import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { admin, ban, closeNow, DAY, MINUTE, pass, places, play } from "../support/seasons.ts";

const carrying = { carry_over: true, operator: "sum", auto_approve: true };

async function cup(settings = {}) {
  const node = await openNode();
  await node.board("cup", { ...carrying, ...settings });
  await play(node, "cup", { wren: 900, finch: 5 }, { metadata: { hero: "owl" } });
  return node;
}

test.each(["board", "all"])("a player who is banned with scope %s over a rollover keeps her total", async (scope) => {
  const node = await cup();
  await node.adjust("cup", [ban("wren", scope)]);
  await closeNow(node, "cup.1");
  await closeNow(node, "cup.2");
  await play(node, "cup", { wren: 10 });
  expect(await node.top("cup")).toMatchObject([{ player_id: "finch", metadata: { hero: "owl" } }]);
  await node.adjust("cup", [{ adjustment_id: "u", kind: "unban", player_id: "wren", reason: "appeal" }]);
  expect(places(await node.top("cup"))).toEqual(["1 wren 910", "2 finch 5"]);
});

test("a correction follows the chain, as a new revision of each season on the way", async () => {
  const node = await cup();
  for (const season of ["cup.1", "cup.2", "cup.3"]) {
    await closeNow(node, season);
    await play(node, "cup", { wren: 1 });
    await pass(node, 2000);
  }
  const before = (await node.top("cup"))[0].score;
  await node.adjust("cup.1", [{ adjustment_id: "s", kind: "set", player_id: "wren", score: 100, reason: "bug" }]);
  const [{ score: second }] = await node.top("cup.2");
  await node.ok("POST", admin("cup.1", "/snapshots"));
  await node.chores();
  expect([(await node.top("cup"))[0].score, (await node.top("cup.2"))[0].score]).toEqual([before - 800, second - 800]);
  expect((await node.ok("GET", admin("cup.3"))).snapshots).toMatchObject([{ approved: true }, { approved: true }]);
});

test("a change of columns is refused, unless it turns carry-over off", async () => {
  const node = await cup();
  const change = async (query, settings) => (await node.call("PATCH", `/admin/v1/boards/cup${query}`, settings)).status;
  expect(await change("?from=next", { decimals: 2 })).toBe(409);
  await node.ok("POST", admin("cup.1", "/close"));
  expect(await change("", { order: "asc" })).toBe(409);
  expect(await change("", { order: "asc", carry_over: false })).toBe(200);
});

test("totals outlast an outage that is longer than the retention", async () => {
  const before = await cup({ schedule: { every: "day" }, retention_days: 7 });
  const node = await openNode({ store: before.store, time: { now: before.time.now + 10 * DAY } });
  for (let round = 0; round < 12; round++) await pass(node, MINUTE);
  await pass(node, DAY / 4);
  expect(places(await node.top("cup"))).toEqual(["1 wren 900", "2 finch 5"]);
  expect((await node.call("GET", admin("cup.2027-03-10"))).status).toBe(404);
});
