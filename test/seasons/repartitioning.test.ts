// A board whose next season has another number of partitions must behave like its twin, which keeps one.
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";

const DAY = 86_400_000;
const PLAYERS = Array.from({ length: 40 }, (_, i) => `p${i}`);

test.each([
  [1, 4],
  [4, 16],
  [4, 6],
  [6, 1],
])("from %i partitions to %i", async (before, after) => {
  let node = await openNode();
  const { time, store } = node;
  const daily = {
    operator: "sum",
    schedule: { every: "day" },
    carry_over: true,
    auto_approve: true,
    grace_seconds: 60,
  };
  for (const [board, partitions] of [
    ["twin", 1],
    ["split", before],
  ] as const) {
    await node.board(board, { ...daily, partitions });
    await node.board(`${board}-cup`, { operator: "sum", series: { sources: [board], points: [9, 5, 3, 2, 1] } });
  }
  const alike = async (run) => {
    const [twin, split] = [await run("twin"), await run("split")];
    expect(split).toEqual(twin);
    return twin;
  };
  const send = (name) => async (board) => {
    const results = await node.apply(
      board,
      PLAYERS.map((player, i) => node.event(`${name}-${i}`, player, 1 + i)),
    );
    return results.map(({ status, season_id, score }) => [status, season_id.split(".")[1], score]);
  };
  const sets = PLAYERS.slice(0, 8).map((player_id) => ({
    kind: "set",
    adjustment_id: `fix-${player_id}`,
    player_id,
    score: 100,
    reason: "test",
  }));
  const adjust = async (board) => (await node.adjust(board, sets)).map(({ status }) => status);
  const standings = async (board) => (await node.top(board)).map(({ player_id, score }) => [player_id, score]);
  const statuses = (results) => [...new Set(results.map(([status]) => status))];

  await alike(send("first"));
  await alike(adjust);
  expect((await node.call("PATCH", "/admin/v1/boards/split", { partitions: after })).body.code).toBe("rules_locked");
  await node.ok("PATCH", "/admin/v1/boards/split?from=next", { partitions: after });

  time.now += DAY / 2 + 1000;
  await alike(send("second"));
  expect((await node.engine.season("split")).season.partitions).toHaveLength(after);
  expect(statuses(await alike(send("first")))).toEqual(["duplicate"]);
  // These reach the old season in its grace period, after the new one's writers have begun.
  time.now -= 2000;
  await alike(send("last"));
  time.now += 2000;
  expect(statuses(await alike(send("last")))).toEqual(["duplicate"]);
  expect(new Set(await alike(adjust))).toEqual(new Set(["duplicate"]));

  time.now += 120_000;
  for (let step = 0; step < 4; step++) await node.chores();
  node = await openNode({ store, time });
  expect(statuses(await alike(send("last")))).toEqual(["duplicate"]);
  expect((await alike(standings))[0]).toEqual(["p39", 120]);
  expect(await alike((board) => standings(`${board}-cup`))).toHaveLength(5);
});
