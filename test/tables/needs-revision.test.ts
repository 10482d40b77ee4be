import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { approve } from "../support/revisions.ts";
import { admin, ban, closeNow, pass } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

test.each([
  ["moves a player", { ...ban("ana"), scope: "season" }],
  ["moves nobody", { adjustment_id: "v", kind: "void", player_id: "ana", event_id: "unsent", reason: "early" }],
])("a season needs a revision after an adjustment that %s, loaded or on disk", async (_, adjustment) => {
  const node = await openNode({ tables: TINY_TABLES });
  const needs = async () => (await node.ok("GET", admin("cup.1", ""))).needs_revision;
  await node.board("cup", {});
  await node.apply("cup", [node.event("a", "ana", 5), node.event("b", "bo", 3)]);
  expect(await needs()).toBeUndefined();
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  await pass(node, 2000);
  expect(await putOnDisk(node)).toHaveLength(1);
  expect(await needs()).toBeUndefined();

  await node.adjust("cup.1", [adjustment]);
  expect(await needs()).toBe(true);
  const restarted = await openNode({ store: node.store, time: node.time, tables: TINY_TABLES });
  expect((await restarted.ok("GET", admin("cup.1", ""))).needs_revision).toBe(true);
  await node.ok("POST", admin("cup.1", "/snapshots"), {});
  expect(await needs()).toBeUndefined();
});
