import { expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { asShared, faultyStore } from "../support/faulty-store.ts";
import { corrected, finished, settle } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { wholeLedger } from "../support/sealing.ts";
import { admin, audit, closeNow, DAY, pass, places, play } from "../support/seasons.ts";

const SERIES = { operator: "sum", series: { sources: ["gp-*"], points: [25, 18, 15] } };
const ban = (player) => adjustment("ban", player, { scope: "season" });

async function table(node, season = "title") {
  await settle(node);
  return places(await node.top(season));
}

/** Two races, of which the first was approved before the series was made. */
async function championship(settings = {}, raceSettings = {}, node?) {
  node ??= await openNode();
  await finished(node, "gp-1", { ana: 9, bo: 8, cy: 7, di: 6 }, raceSettings);
  await node.board("title", { ...SERIES, ...settings });
  await finished(node, "gp-2", { bo: 9, cy: 8 }, raceSettings);
  await settle(node);
  return node;
}

test.each([1, 3])("a later approved revision replaces a source's points: %i partitions", async (partitions) => {
  const node = await championship({ partitions }, { partitions });
  await finished(node, "other", { ana: 1 });
  expect(await table(node)).toEqual(["1 bo 43", "2 cy 33", "3 ana 25"]);
  await node.adjust("gp-1.1", [ban("bo")]);
  await node.ok("POST", admin("gp-1.1", "/snapshots"));
  expect(await table(node)).toEqual(["1 bo 43", "2 cy 33", "3 ana 25"]);
  await approve(node, "gp-1.1", 2);
  expect(await table(node)).toEqual(["1 cy 36", "2 ana 25", "2 bo 25", "4 di 15"]);

  const history = async (player) =>
    (await node.ok("GET", `/internal/v1/seasons/title/players/${player}/history`)).records;
  const { ends_at } = await node.ok("GET", admin("gp-1.1"));
  expect(await history("cy")).toMatchObject([
    { score: 18, match_id: "gp-1.1", completed_at: ends_at, metadata: { source: "gp-1.1", revision: 2, rank: 2 } },
    { kind: "void", author: "series", reason: "revision 2 of gp-1.1" },
    { score: 18, match_id: "gp-2.1" },
    { score: 15, match_id: "gp-1.1", voided_by: expect.any(String) },
  ]);
  expect(await history("ana")).toHaveLength(1);
  expect([(await audit(node, "title.1")).differences, node.logged]).toEqual([[], []]);
});

test.each([
  [{ ties: "shared" }, ["1 a 25", "1 b 25", "3 c 15", "3 d 15"]],
  [{ ties: "dense" }, ["1 a 25", "1 b 25", "3 c 18", "3 d 18", "5 e 15"]],
  [{ ties: "earliest" }, ["1 a 25", "2 b 18", "3 c 15"]],
  [{ order: "asc", operator: "latest" }, ["1 e 25", "2 c 18", "2 d 18"]],
  [{ columns: [{ name: "wins" }, { name: "laps" }] }, ["1 a 25", "1 b 25", "3 c 15", "3 d 15"]],
])("points go by the source's own ranks: %j", async (settings, expected) => {
  const node = await openNode();
  await node.board("title", SERIES);
  const scores = Object.entries({ a: 3, b: 3, c: 2, d: 2, e: 1 });
  await finished(
    node,
    "gp-1",
    Object.fromEntries(scores.map(([id, n]) => [id, "columns" in settings ? [0, n] : n])),
    settings,
  );
  expect(await table(node)).toEqual(expected);
});

test.each([
  [{ best_of: 1 }, ["1 ana 25", "1 bo 25", "3 cy 18"], ["1 bo 25", "2 cy 18", "3 di 15"]],
  [{ max_attempts: 1 }, ["1 ana 25", "2 bo 18", "3 cy 15"], ["1 bo 25", "2 cy 18", "3 di 15"]],
  [{ order: "asc", ties: "dense" }, ["1 ana 25", "2 cy 33", "3 bo 43"], ["1 di 15", "2 cy 36", "3 bo 50"]],
  [
    { decimals: 1, series: { sources: ["gp-1", "gp-2"], points: [12.5, 0] } },
    ["1 ana 12.5", "1 bo 12.5", "3 cy 0"],
    ["1 bo 25", "2 cy 0"],
  ],
])("a series is ranked by its own rules: %j", async (settings, before, after) => {
  const node = await championship(settings);
  expect(await table(node)).toEqual(before);
  await corrected(node, "gp-1.1", [ban("ana")]);
  expect(await table(node)).toEqual(after);
});

test("a correction follows a series of series and a carry-over, and changes who is paid", async () => {
  const node = await championship({ auto_approve: true, carry_over: true, prizes: [100] });
  await node.board("legends", { operator: "sum", series: { sources: ["title"], points: [3, 2] } });
  await closeNow(node, "title.1");
  expect(await table(node, "legends")).toEqual(["1 bo 3", "2 cy 2"]);
  await corrected(node, "gp-2.1", [ban("bo")]);
  expect(await table(node, "legends")).toEqual(["1 cy 3", "2 ana 2"]);
  expect(await table(node, "title.2")).toEqual(["1 cy 40", "2 ana 25", "3 bo 18"]);
  expect(await lines(node, admin("title.1", "/snapshots/2/rewards"))).toMatchObject([{ player_id: "cy", amount: 100 }]);
  expect((await node.ok("GET", "/internal/v1/seasons/title.1/reviews")).events).toEqual([]);
  await corrected(node, "gp-2.1", [], { prizes: [1] });
  await settle(node);
  expect((await node.ok("GET", admin("title.1"))).snapshots).toHaveLength(2);
  expect([(await audit(node, "title.1")).differences, node.logged]).toEqual([[], []]);
});

test("a source that is approved after the series closed makes a revision, and approval waits for it", async () => {
  const node = await championship();
  await node.board("gp-3");
  await play(node, "gp-3", { ana: 1 });
  for (const season of ["gp-3.1", "title.1"]) await closeNow(node, season);
  await approve(node, "gp-3.1", 1);
  const early = await node.call("POST", admin("title.1", "/approve"), { revision: 1 });
  expect([early.status, early.body.detail]).toEqual([409, expect.stringContaining("gp-3.1")]);
  expect([(await table(node, "title.1"))[0], await table(node, "title.2")]).toEqual(["1 ana 50", []]);
  expect((await approve(node, "title.1", 2)).snapshots).toMatchObject([{ approved: false }, { approved: true }]);
});

test("a month takes its last day, approves itself only with it, and opens no month before it was made", async () => {
  const node = await openNode({ time: { now: Date.parse("2027-02-28T12:00:00Z") } });
  await node.board("gp-daily", { schedule: { every: "day" }, auto_approve: true, grace_seconds: 600 });
  await play(node, "gp-daily", { old: 1 });
  await pass(node, 31 * DAY);
  await node.board("title", { ...SERIES, schedule: { every: "month" }, auto_approve: true, grace_seconds: 0 });
  await play(node, "gp-daily", { ana: 1 });
  await pass(node, DAY / 2 + 1000);
  expect((await node.ok("GET", admin("title.2027-03"))).status).toBe("FROZEN");
  await pass(node, 600_000);
  expect([await table(node, "title.2027-03"), await table(node)]).toEqual([["1 ana 25"], []]);
  expect((await node.ok("GET", admin("title.2027-03"))).snapshots).toMatchObject([
    { approved: false },
    { approved: true },
  ]);
  expect((await node.call("GET", admin("title.2027-02"))).status).toBe(404);
});

test("new points or sources apply to the running season, and one that has ended keeps its own", async () => {
  const node = await championship();
  const change = (series) => node.ok("PATCH", "/admin/v1/boards/title", { series });
  await change({ points: [1] });
  expect(await table(node)).toEqual(["1 ana 1", "1 bo 1"]);
  await change(null);
  expect(await table(node)).toEqual([]);
  await change({ ...SERIES.series, sources: ["gp-2"] });
  expect(await table(node)).toEqual(["1 bo 25", "2 cy 18"]);
  await closeNow(node, "title.1");
  await change({ points: [7] });
  await corrected(node, "gp-2.1", [ban("bo")]);
  expect(await table(node, "title.1")).toEqual(["1 cy 25"]);
});

test("a deleted source leaves its points, until a season of the same id replaces them", async () => {
  const node = await championship();
  await node.ok("DELETE", "/admin/v1/boards/gp-2?confirm=gp-2");
  const restarted = await openNode({ store: node.store, time: node.time });
  expect(await table(restarted)).toEqual(["1 bo 43", "2 cy 33", "3 ana 25"]);
  await finished(restarted, "gp-2", { ana: 1 });
  expect(await table(restarted)).toEqual(["1 ana 50", "2 bo 18", "3 cy 15"]);
  await restarted.ok("DELETE", "/admin/v1/boards/title?confirm=title");
  await settle(restarted);
  expect(await node.store.documents.list("feed", { limit: 9 })).toEqual([]);
});

test("a withdrawn revision's points are taken back", async () => {
  const time = { now: START };
  let leap = 0;
  const node = await openNode({ time, uptime: () => time.now - leap });
  await node.board("title", SERIES);
  await node.board("gp-daily", { schedule: { every: "day" }, auto_approve: true, grace_seconds: 0 });
  await play(node, "gp-daily", { ana: 1 });
  for (const [by, expected] of [
    [DAY, ["1 ana 25"]],
    [-DAY, []],
  ] as const) {
    leap += by;
    time.now += by;
    expect(await table(node)).toEqual(expected);
  }
  await play(node, "gp-daily", { bo: 2 });
  await pass(node, DAY);
  expect(await table(node)).toEqual(["1 bo 25", "2 ana 18"]);
});

test("bans, voids, bonus points, segments, privacy and erasure in a series outlast a source's revision", async () => {
  const node = await openNode();
  await node.board("title", { ...SERIES, segments: ["region"], public: true });
  const scores = { ana: 9, gone: 8, cy: 7, di: 6 };
  await finished(node, "gp-1", scores, { segments: ["region", "car"] }, { segments: { region: "EU", car: "red" } });
  await settle(node);
  await node.ok("PUT", "/internal/v1/players/cy/profile", { private: true });
  const shown = await node.call("GET", "/v1/seasons/title/leaderboard/top?segment=region:EU", undefined, {
    authorization: "",
  });
  expect(shown.body.entries.map(({ player_id }) => player_id)).toEqual(["ana", "gone", null]);

  const [{ event_id }] = (await node.ok("GET", "/internal/v1/seasons/title/players/ana/history")).records;
  await node.adjust("title", [adjustment("void", "ana", { event_id }), ban("di")]);
  await play(node, "title", { cy: 1 });
  await node.ok("DELETE", "/admin/v1/players/gone");
  await corrected(node, "gp-1.1", [ban("cy")]);
  expect(await table(node)).toEqual(["1 cy 1"]);
  await node.adjust("title", [adjustment("unban", "di", { scope: "season" })]);
  expect(await table(node)).toEqual(["1 di 15", "2 cy 1"]);
  const personal = (await wholeLedger(node.store)).map((row) => `${row.at(-1)}`);
  expect([personal.filter((text) => text.includes('"gone"')), node.logged]).toEqual([[], []]);
});

test("a node that dies at any write of a feed leaves the next one to finish it", async () => {
  for (let [fatal, died] = [0, true]; died; fatal++) {
    const first = await championship({ auto_approve: true });
    await closeNow(first, "title.1");
    await corrected(first, "gp-1.1", [ban("ana")]);
    // Each write has two turns: the node dies before it is made, and then after.
    let turns = 0;
    const write = async ({ proceed }) => {
      const result = turns++ < fatal ? await proceed() : undefined;
      if (turns++ < fatal) return result;
      throw new Error("killed");
    };
    const store = faultyStore(first.store, { "ledger.append": write, "documents.write": write });
    const dying = await openNode({ store, time: first.time }).catch(() => undefined);
    await dying?.service.chores.find(({ name }) => name === "feed series")?.run();
    died = turns > fatal;
    const heir = await openNode({ store: first.store, time: first.time });
    expect(await table(heir, "title.1"), `turn ${fatal}`).toEqual(["1 bo 50", "2 cy 36", "3 di 15"]);
    expect((await heir.ok("GET", admin("title.1"))).snapshots).toMatchObject([
      {},
      { approved: true, total_players: 3 },
    ]);
    if (!died) expect(fatal).toBeGreaterThan(10);
  }
});

test("a node that stood still in the middle of a feed leaves no points behind", async () => {
  const first = await championship();
  await corrected(first, "gp-1.1", [ban("ana")]);
  const heir = await openNode({ store: asShared(first.store), time: first.time });
  const stalls = [
    async () => {
      await corrected(heir, "gp-1.1", [ban("bo"), ban("di")]);
      expect(await table(heir)).toEqual(["1 cy 43", "2 bo 25"]);
    },
  ];
  const store = faultyStore(first.store, {
    async "ledger.append"({ proceed }) {
      await stalls.pop()?.();
      return proceed();
    },
  });
  const slow = await openNode({ store: asShared(store), time: first.time });
  await slow.service.chores.find(({ name }) => name === "feed series")?.run();
  await heir.engine.context.catalog.refresh();
  expect([await table(heir), stalls]).toEqual([["1 cy 43", "2 bo 25"], []]);
  expect(await table(await openNode({ store: first.store, time: first.time }))).toEqual(["1 cy 43", "2 bo 25"]);
});

test.each([
  [{ operator: "best" }, "operator: sum"],
  [{ columns: [{ name: "a" }, { name: "b" }] }, "columns"],
  [{ window_days: 7 }, "window_days"],
  [{ max_score: 9 }, "max_score"],
  [{ review_above: 9 }, "review_above"],
  [{ rulesets: ["v1"] }, "rulesets"],
  [{ series: { sources: ["gp-*"], points: [0.5] } }, "0 decimals"],
  [{ series: { sources: ["t*"], points: [1] } }, "title is fed by title"],
  [{ series: { sources: ["legends"], points: [1] } }, "title is fed by legends is fed by decade is fed by title"],
])("refused when the board is made: %j", async (settings, reason) => {
  const node = await openNode();
  await node.board("decade", { operator: "sum", series: { sources: ["title"], points: [1] } });
  await node.board("legends", { operator: "sum", series: { sources: ["dec*"], points: [1] } });
  const { status, body } = await node.call("PUT", "/admin/v1/boards/title", { ...SERIES, ...settings });
  expect([status, body.detail]).toEqual([400, expect.stringContaining(reason)]);
});

test("a key cannot read other boards through a series, and a template cannot be one", async () => {
  const node = await openNode();
  const put = async (boards) => {
    const { key } = await node.ok("POST", "/admin/v1/keys", { name: `key-${boards.length}`, roles: ["admin"], boards });
    return (await node.call("PUT", "/admin/v1/boards/title", SERIES, { authorization: `Bearer ${key}` })).status;
  };
  expect([await put(["title", "gp-1", "gp-2*"]), await put(["title", "gp*"])]).toEqual([403, 200]);
  expect((await node.call("PUT", "/admin/v1/templates/title-", SERIES)).status).toBe(400);
});
