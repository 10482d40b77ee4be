import { expect, test } from "vitest";
import { commit } from "../../src/engine/commit/commit.ts";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { recordLastExpiries } from "../../src/features/expiry/expiry.ts";
import { openNode } from "../support/engine.ts";
import { SeasonModel } from "../support/model.ts";
import { random } from "../support/naive.ts";
import { someSettings, Workload } from "../support/workload.ts";

const MINUTE = 60_000;
const HOUR = 60 * MINUTE;
const DAY = 24 * HOUR;
const scores = async (node, season = "arena") => (await node.top(season)).map((row) => [row.player_id, row.score]);

test.each(Array.from({ length: 20 }, (_, seed) => seed))(
  "seed %i: a ranking is the model's over the last two days",
  async (seed) => {
    const next = random(seed);
    const settings = { ...someSettings(next), max_attempts: undefined, window_days: 2 };
    const [model, workload] = [new SeasonModel(settings), new Workload(next, settings, 6)];
    let node = await openNode();
    await node.board("arena", settings);
    let ranked = 0;
    for (let step = 0; step < 25; step++) {
      const { now } = node.time;
      const events = Array.from({ length: next(6) }, () => workload.event(now - [0, 0, DAY, 3 * DAY][next(4)]));
      const adjustments = Array.from({ length: next(3) }, () => workload.adjustment(now));
      if (events.length > 0) await node.apply("arena", events);
      if (adjustments.length > 0) await node.adjust("arena", adjustments);
      for (const event of events) model.submit(event);
      for (const adjustment of adjustments) model.adjust(adjustment, now);

      node.time.now += [HOUR, 11 * HOUR, DAY][next(3)];
      if (next(8) === 0) await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
      if (next(6) === 0) node = await openNode({ store: node.store, time: node.time });
      await node.chores();
      const up_to = node.time.now - 2 * DAY;
      const expiries = [0, 1, 2, 3, 4, 5].map((n) => ({
        kind: "expire",
        adjustment_id: "",
        player_id: `p${n}`,
        up_to,
        time: 0,
      }));
      const expected = model.entries(undefined, [...model.records, ...expiries]);
      expect(await node.top("arena")).toEqual(expected);
      ranked += expected.length;
    }
    expect(ranked).toBeGreaterThan(0);
    expect(node.logged).toEqual([]);
  },
);

test("an expiry reads back only as far as the window, or to a void that waited for an event in it", async () => {
  const node = await openNode();
  await node.board("arena", { operator: "sum", window_days: 2, segments: ["clan"] });
  await node.apply("arena", [node.event("joins", "ann", 1, 0, { segments: { clan: "owls" } })]);
  const playDay = async (day) => {
    node.time.now += DAY;
    await node.apply("arena", [node.event(`e${day}`, "ann", day)]);
    await node.chores();
  };
  for (let day = 1; day <= 6; day++) await playDay(day);
  // Any read of the season's first event would now fail.
  const rewrites = [{ first: 0, personal: Buffer.from("damaged") }];
  const { season } = await node.engine.season("arena");
  await commit(node.engine.context, season, season.partitions[0], { rewrites });

  const voiding = { adjustment_id: "v", kind: "void", player_id: "bob", event_id: "late", reason: "test" };
  await node.apply("arena", [node.event("early", "bob", 1)]);
  await node.adjust("arena", [voiding]);
  await playDay(7);
  await node.apply("arena", [node.event("late", "bob", 100), node.event("fair", "bob", 2)]);
  await playDay(8);
  expect(await node.top("arena")).toMatchObject([
    { player_id: "ann", score: 7 + 8, segments: { clan: "owls" } },
    { player_id: "bob", score: 2 },
  ]);
  expect(node.logged).toEqual([]);
  const history = await node.call("GET", "/internal/v1/seasons/arena/players/ann/history");
  expect(history.status).toBeGreaterThanOrEqual(500);
});

test("an event that arrives after it has left the window is stale, and the history says why", async () => {
  const node = await openNode();
  await node.board("arena", { operator: "sum", window_days: 7 });
  const results = await node.apply("arena", [node.event("a", "ann", 5, -8 * DAY), node.event("b", "ann", 3, -6 * DAY)]);
  expect(results.map(({ status }) => status)).toEqual(["stale", "applied"]);
  expect(await scores(node)).toEqual([["ann", 3]]);

  const { records } = await node.ok("GET", "/internal/v1/seasons/arena/players/ann/history");
  const expiry = records.at(-1);
  const up_to = new Date(node.time.now - 7 * DAY).toISOString();
  expect(expiry).toMatchObject({ kind: "expire", author: "window_days", up_to });
  const revert = { adjustment_id: "r", kind: "revert", target_id: expiry.adjustment_id, reason: "test" };
  expect(await node.adjust("arena", [revert])).toMatchObject([{ status: "rejected", code: "invalid_adjustment" }]);
});

test("what a clock that was ahead expired comes back with the right time", async () => {
  const node = await openNode();
  await node.board("arena", { operator: "sum", window_days: 1 });
  await node.apply("arena", [node.event("a", "ann", 5), node.event("b", "bob", 4)]);
  node.time.now += 400 * DAY;
  await node.chores();
  expect(await scores(node)).toEqual([]);

  node.time.now -= 400 * DAY - HOUR;
  expect(await node.apply("arena", [node.event("c", "bob", 2)])).toMatchObject([{ status: "applied", score: 6 }]);
  await node.chores();
  expect(await scores(node)).toEqual([
    ["bob", 6],
    ["ann", 5],
  ]);
});

test("a season freezes with the window that ends at its cutoff, however late that is", async () => {
  const node = await openNode();
  await node.board("arena", { operator: "sum", window_days: 1, grace_seconds: 0 });
  node.time.now += 7 * MINUTE;
  const events = [node.event("a", "ann", 5, -DAY), node.event("b", "bob", 4, 1 - DAY), node.event("c", "cy", 1, -1)];
  await node.apply("arena", events);
  const { season_id } = await node.ok("POST", "/admin/v1/seasons/arena/close", {});
  node.time.now += 3 * DAY;
  await node.chores();
  expect(await scores(node, season_id)).toEqual([
    ["bob", 4],
    ["cy", 1],
  ]);
  expect(await node.ok("GET", `/admin/v1/seasons/${season_id}`)).toMatchObject({ status: "FROZEN" });
});

test("a season's last expiries need no clock, and are made again if a write races them", async () => {
  const node = await openNode();
  await node.board("arena", { operator: "sum", window_days: 1, review_above: 10 });
  await node.apply("arena", [node.event("a", "ann", 5, MINUTE - DAY), node.event("b", "bob", 50, MINUTE - DAY)]);
  const cutoff = new Date(node.time.now + 5 * MINUTE).toISOString();
  await node.ok("POST", "/admin/v1/seasons/arena.1/close", { cutoff });
  const { board, season } = await node.engine.season("arena.1");
  const expire = () => recordLastExpiries(node.engine, board, season, new AbortController().signal);

  const confirm = await expire();
  expect(await scores(node, "arena.1")).toEqual([]);
  await node.adjust("arena.1", [
    { adjustment_id: "in", kind: "admit", player_id: "bob", event_id: "b", reason: "test" },
  ]);
  await expect(confirm()).rejects.toThrow("changed while its events expired");
  await (await expire())();
  expect(await scores(node, "arena.1")).toEqual([]);
});
