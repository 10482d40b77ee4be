import { expect, test } from "vitest";
import { openNode } from "../../../test/support/engine.ts";
import { faultyStore } from "../../../test/support/faulty-store.ts";
import { CatchUps } from "./catch-ups.ts";
import { Follower } from "./follower.ts";

const first = { time: 0, nodes: [], servingSince: 0, sequences: new Map(), revision: 0, lagMs: 0 };

test("a version that was answered is reached although no feed tells of it", async () => {
  const writer = await openNode();
  await writer.board("arena");
  const { engine } = await openNode({ store: writer.store, time: writer.time });
  const { season } = await engine.season("arena");
  const follower = new Follower(engine, {} as any, new CatchUps(engine.context), first, () => {});

  const [{ leaderboard_version }] = await writer.apply("arena", [writer.event("e1", "ana", 7)]);
  expect(season.view().total).toBe(0);
  await follower.reachVersion(season.entry.stream, leaderboard_version);
  expect(season.view().total).toBe(1);
});

test("a change to a board is shown before it is answered, although the first catch-up fails", async () => {
  const writer = await openNode();
  await writer.board("arena");
  let failures = 0;
  const store = faultyStore(writer.store, {
    "ledger.rows": ({ proceed }) => (failures-- > 0 ? Promise.reject(new Error("no answer")) : proceed()),
  });
  const { engine } = await openNode({ store, time: writer.time });
  const { board, season } = await engine.season("arena");
  const catchUps = new CatchUps(engine.context);
  const follower = new Follower(engine, {} as any, catchUps, first, () => {});

  await writer.apply("arena", [writer.event("e1", "ana", 7)]);
  failures = 2;
  catchUps.request(season.entry.stream, 0);
  await follower.reach(undefined);
  await follower.reachBoard(board.id + 1);
  expect(season.view().total).toBe(0);
  await follower.reachBoard(board.id);
  expect(season.view().total).toBe(1);
});
