import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { DAY, pass, play } from "../support/seasons.ts";

test("a small season gets a checkpoint once it has run for a week, and loads from it", async () => {
  const node = await openNode();
  await node.board("all-time", { operator: "sum" });
  const scores = Object.fromEntries(Array.from({ length: 250 }, (_, i) => [`p${i}`, i]));
  const playRounds = async (count) => {
    for (let round = 0; round < count; round++) await play(node, "all-time", scores).then(() => pass(node, 1000));
  };
  const checkpointed = async (of) => (await of.engine.season("all-time")).season.checkpointed;
  await playRounds(10);
  expect(await checkpointed(node)).toBe(0);
  await pass(node, 8 * DAY);
  await playRounds(2);
  const covered = await checkpointed(node);
  expect(covered).toBeGreaterThanOrEqual(2500);

  const restarted = await openNode({ store: node.store, time: node.time });
  expect(await checkpointed(restarted)).toBe(covered);
  expect(await restarted.top("all-time")).toEqual(await node.top("all-time"));
});
