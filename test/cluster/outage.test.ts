import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { DAY } from "../support/seasons.ts";

test("past a boundary, a node that has lost the database reads the last season as stale, and moves on once it is back", async () => {
  const node = await openNode();
  await node.board("daily", { schedule: { every: "day" } });
  await node.apply("daily", [node.event("e1", "ana", 1)]);
  const top = () => node.ok("GET", "/v1/seasons/daily/leaderboard/top");
  const { season_id } = await top();
  node.engine.declare({ type: "confirmed", at: node.time.now });
  node.time.now += DAY;
  expect(await top()).toMatchObject({ season_id, stale: true, total_players: 1 });
  node.engine.declare({ type: "confirmed", at: node.time.now });
  expect(await top()).toMatchObject({ stale: false, total_players: 0 });
});
