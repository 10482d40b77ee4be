import { expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/operations.ts";
import { guardMemory } from "../../src/features/upkeep/memory-guard.ts";
import { openNode } from "../support/engine.ts";

test("status lists the largest loaded seasons, with what each holds and costs", async () => {
  const node = await openNode();
  for (const [name, players, partitions] of [
    ["small", 2, 1],
    ["large", 30, 3],
    ["middle", 9, 1],
  ] as const) {
    await node.board(name, { partitions });
    await node.apply(
      name,
      Array.from({ length: players }, (_, i) => node.event("first", `p${i}`, 10)),
    );
  }
  await node.apply("middle", [node.event("worse", "p0", 1)]);

  const status = OPERATIONS.status.response.parse(await node.ok("GET", "/admin/v1/status?limit=2"));
  expect(status).toMatchObject({ database: "sqlite", boards: 3, loaded_seasons: 3 });
  expect(status.seasons).toMatchObject([
    { season_id: "large.1", status: "OPEN", total_players: 30, outcomes: { applied: 30 }, queued: 0, lag_versions: 0 },
    { season_id: "middle.1", total_players: 9, leaderboard_version: 2, outcomes: { applied: 9, unchanged: 1 } },
  ]);
  const [large, middle] = status.seasons;
  expect(large.ledger_bytes).toBeGreaterThan(middle.ledger_bytes);
  expect(middle.ledger_bytes).toBeGreaterThan(0);
  expect(status.memory.index_bytes).toBeGreaterThan(large.memory_bytes + middle.memory_bytes);
  expect(status.memory.resident_bytes).toBeGreaterThan(large.memory_bytes);
});

test("status says why every write is refused", async () => {
  const node = await openNode();
  expect(await node.ok("GET", "/admin/v1/status")).not.toHaveProperty("writes_refused");
  guardMemory(node.engine, 1);
  expect((await node.ok("GET", "/admin/v1/status")).writes_refused).toContain("out of memory");
});
