import { expect, test } from "vitest";
import { openNode } from "../../../test/support/engine.ts";
import { CatchUps } from "./catch-ups.ts";
import { Follower } from "./follower.ts";

test("a version that was answered is reached although no feed tells of it", async () => {
  const writer = await openNode();
  await writer.board("arena");
  const { engine } = await openNode({ store: writer.store, time: writer.time });
  const { season } = await engine.season("arena");
  const first = { time: 0, nodes: [], servingSince: 0, sequences: new Map(), revision: 0, lagMs: 0 };
  const follower = new Follower(engine, {} as any, new CatchUps(engine.context, () => {}), first, () => {});

  const [{ leaderboard_version }] = await writer.apply("arena", [writer.event("e1", "ana", 7)]);
  expect(season.view().total).toBe(0);
  await follower.reachVersion(season.entry.stream, leaderboard_version);
  expect(season.view().total).toBe(1);
});
