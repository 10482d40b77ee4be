import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { idsOf } from "../support/events.ts";

test("once its version has expired a pinned read is 410, and a cursor goes on from the same place", async () => {
  const node = await openNode();
  await node.board("arena");
  await node.apply("arena", [node.event("1", "a", 40), node.event("1", "b", 30), node.event("1", "c", 20)]);
  const top = "/v1/seasons/arena.1/leaderboard/top";
  const first = await node.ok("GET", `${top}?limit=2`);
  const [{ leaderboard_version }] = await node.apply("arena", [node.event("2", "b", 50), node.event("1", "d", 25)]);
  node.time.now += 61_000;
  await node.chores();
  const pinned = await node.call("GET", `${top}?version=${first.leaderboard_version}`);
  expect(pinned.body).toMatchObject({ status: 410, code: "version_expired", leaderboard_version });
  const second = await node.ok("GET", `${top}?cursor=${first.next_cursor}`);
  expect(second).toMatchObject({ relocated: true, leaderboard_version });
  expect(idsOf(second)).toEqual(["d", "c"]);
});

test("a cursor under a board's name stays in its season after the next has begun", async () => {
  const node = await openNode();
  await node.board("daily", { schedule: { every: "day" } });
  await node.apply("daily", [node.event("1", "a", 2), node.event("1", "b", 1)]);
  const top = "/v1/seasons/daily/leaderboard/top";
  const first = await node.ok("GET", `${top}?limit=1`);
  node.time.now += 86_400_000;
  await node.apply("daily", [node.event("2", "c", 3)]);
  expect(idsOf(await node.ok("GET", top))).toEqual(["c"]);
  const second = await node.ok("GET", `${top}?cursor=${first.next_cursor}`);
  expect([second.season_id, idsOf(second)]).toEqual([first.season_id, ["b"]]);
});
