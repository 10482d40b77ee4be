import { describe, expect, test } from "vitest";
import { INDEX_LIMITS } from "../../src/index/set/range.ts";
import { openNode } from "../support/engine.ts";
import { admin, audit, ban, closeNow, DAY, MINUTE, pass, places, play } from "../support/seasons.ts";

const HOUR = 60 * MINUTE;
const daily = { every: "day" };
const current = async (node) => (await node.ok("GET", "/admin/v1/boards/arena")).current_season;
const seasons = async (node) =>
  (await node.ok("GET", "/v1/boards/arena/seasons")).seasons.map((season) => `${season.season_id} ${season.status}`);
const passTo = (node, time) => pass(node, Date.parse(time) - node.time.now);
const eventAt = (node, player, score, completed_at) => node.event(completed_at, player, score, 0, { completed_at });
const approve = (node, season, revision = 1) => node.ok("POST", admin(season, "/approve"), { revision });

// The clock starts at 2027-03-10T12:00Z.
describe.each([1, 3])("with %i partitions", (partitions) => {
  async function arena(settings) {
    const node = await openNode();
    await node.board("arena", { partitions, ...settings });
    return node;
  }

  test("yesterday's players are not in today's ranks", async () => {
    const node = await arena({ schedule: daily });
    await play(node, "arena", { a: 2, b: 1 });
    const yesterday = await node.top("arena");
    await passTo(node, "2027-03-11T00:01:00Z");
    await play(node, "arena", { c: 1 });
    expect(await node.ok("GET", "/v1/seasons/arena/players/c/rank")).toMatchObject({ rank: 1, total_players: 1 });
    expect(await seasons(node)).toEqual(["arena.2027-03-11 OPEN", "arena.2027-03-10 CLOSING"]);
    await passTo(node, "2027-03-11T00:05:00Z");
    expect(await seasons(node)).toEqual(["arena.2027-03-11 OPEN", "arena.2027-03-10 FROZEN"]);
    expect(await node.top("arena.2027-03-10")).toEqual(yesterday);
    expect(node.logged).toEqual([]);
  });

  test("a day resets in the board's zone, across a clock change", async () => {
    const node = await openNode({ time: { now: Date.parse("2026-03-08T12:00:00Z") } });
    await node.board("arena", { partitions, schedule: { every: "day", timezone: "America/New_York" } });
    expect(await node.ok("GET", admin("arena"))).toMatchObject({
      season_id: "arena.2026-03-08",
      starts_at: "2026-03-08T05:00:00.000Z",
      ends_at: "2026-03-09T04:00:00.000Z",
    });
    await passTo(node, "2026-03-09T03:59:59.999Z");
    expect(await seasons(node)).toEqual(["arena.2026-03-08 OPEN"]);
    await pass(node, 1);
    expect(await seasons(node)).toEqual(["arena.2026-03-09 OPEN", "arena.2026-03-08 CLOSING"]);
  });

  test.each([
    [{ every: "week" }, "2027-W10", "2027-03-15T00:00:00Z", "2027-W11"],
    [{ every: "month" }, "2027-03", "2027-04-01T00:00:00Z", "2027-04"],
    [{ cron: "0 18 * * *" }, "20270309T1800Z", "2027-03-10T18:00:00Z", "20270310T1800Z"],
  ])("%j rolls over at its boundary", async (schedule, first, boundary, second) => {
    const node = await arena({ schedule, grace_seconds: 0, auto_approve: true });
    await passTo(node, boundary);
    expect(await seasons(node)).toEqual([`arena.${second} OPEN`, `arena.${first} FINAL`]);
  });

  test("boundaries that passed in an outage close their seasons, and the grace starts again", async () => {
    const before = await arena({ schedule: daily });
    await play(before, "arena", { a: 1 });
    const node = await openNode({ store: before.store, time: { now: Date.parse("2027-03-12T09:00:00Z") } });
    await pass(node, 4 * MINUTE);
    const queued = await node.apply("arena", [
      eventAt(node, "b", 2, "2027-03-10T23:00:00Z"),
      eventAt(node, "c", 3, "2027-03-11T10:00:00Z"),
      eventAt(node, "d", 4, "2027-03-01T10:00:00Z"),
    ]);
    expect(queued.map((result) => result.status)).toEqual(["applied", "applied", "late"]);
    expect((await node.ok("GET", admin("arena.2027-03-10"))).grace_ends_at).toBe("2027-03-12T09:05:00.000Z");
    await pass(node, MINUTE);
    expect((await seasons(node)).slice(0, 3)).toEqual([
      "arena.2027-03-12 OPEN",
      "arena.2027-03-11 FROZEN",
      "arena.2027-03-10 FROZEN",
    ]);
    expect(places(await node.top("arena.2027-03-10"))).toEqual(["1 b 2", "2 a 1"]);
  });

  test("a write opens a season from before the board was made, and a read does not", async () => {
    const node = await arena({ schedule: daily });
    expect((await node.call("GET", "/v1/seasons/arena.2020-01-01/leaderboard/top")).status).toBe(404);
    expect((await node.apply("arena.2020-01-01", [eventAt(node, "a", 1, "2020-01-01T10:00:00Z")]))[0].status).toBe(
      "late",
    );
    expect(await node.top("arena.2020-01-01")).toEqual([]);
  });

  test("closing early leaves a gap until the next boundary", async () => {
    const node = await arena({ schedule: daily });
    await play(node, "arena", { a: 1 });
    await closeNow(node, "arena");
    await pass(node, HOUR);
    expect((await play(node, "arena", { b: 1 }))[0].code).toBe("wrong_season");
    expect(await seasons(node)).toEqual(["arena.2027-03-10 FROZEN"]);
    expect(await node.top("arena")).toHaveLength(1);
    await passTo(node, "2027-03-11T00:00:02Z");
    expect(await node.top("arena")).toEqual([]);
    expect((await play(node, "arena", { b: 1 }))[0].season_id).toBe("arena.2027-03-11");
  });

  test("explicit windows open and close, with nothing in between, and carry over across the gap", async () => {
    const windows = [
      { label: "spring", starts_at: "2027-03-11T00:00:00Z", ends_at: "2027-03-12T00:00:00Z" },
      { label: "summer", starts_at: "2027-06-01T00:00:00Z", ends_at: "2027-06-02T00:00:00Z" },
    ];
    const node = await arena({ schedule: { windows }, carry_over: true });
    expect((await play(node, "arena", { a: 1 }))[0].code).toBe("wrong_season");
    await passTo(node, "2027-03-11T01:00:00Z");
    expect((await play(node, "arena", { a: 1 }))[0].season_id).toBe("arena.spring");
    await passTo(node, "2027-04-01T00:00:00Z");
    expect((await play(node, "arena", { a: 2 }))[0].code).toBe("wrong_season");
    expect(await seasons(node)).toEqual(["arena.spring FROZEN"]);
    await passTo(node, "2027-06-01T00:00:00Z");
    expect([await current(node), places(await node.top("arena"))]).toEqual(["arena.summer", ["1 a 1"]]);
    await passTo(node, "2027-07-01T00:00:00Z");
    expect(await seasons(node)).toEqual(["arena.summer FROZEN", "arena.spring FROZEN"]);
    expect(node.logged).toEqual([]);
  });

  test.each([
    [daily, daily, "arena.2027-03-11"],
    [daily, { every: "month" }, "arena.2027-03"],
    [daily, undefined, "arena.1"],
    [undefined, daily, "arena.2027-03-11"],
    [undefined, undefined, "arena.2"],
  ])("?from=next changes the rules, and the schedule from %j to %j, with the next season", async (from, to, next) => {
    const node = await arena({ schedule: from });
    await play(node, "arena", { a: 1, b: 2 });
    const first = await current(node);
    await node.ok("PUT", "/admin/v1/boards/arena?from=next", { partitions, order: "asc", schedule: to });
    await passTo(node, "2027-03-11T00:00:00Z");
    if (!from) await node.ok("POST", admin("arena", "/close"));
    await pass(node, HOUR);
    await play(node, "arena", { a: 1, b: 2 });
    expect(await seasons(node)).toEqual([`${next} OPEN`, `${first} FROZEN`]);
    expect(places(await node.top("arena"))).toEqual(["1 a 1", "2 b 2"]);
    expect(places(await node.top(first))).toEqual(["1 b 2", "2 a 1"]);
  });

  test("with switch_on approval the name moves when the season is final, and writes do not wait", async () => {
    const node = await arena({ switch_on: "approval" });
    await play(node, "arena", { a: 1 });
    await closeNow(node, "arena.1");
    expect((await play(node, "arena", { b: 1 }))[0].season_id).toBe("arena.2");
    expect(places(await node.top("arena"))).toEqual(["1 a 1"]);
    await approve(node, "arena.1");
    expect(places(await node.top("arena"))).toEqual(["1 b 1"]);
  });

  test("an admin moves the name back, until the board next moves on", async () => {
    const node = await arena({});
    const point = (season_id) => node.call("PUT", "/admin/v1/boards/arena/pointer", { season_id });
    await play(node, "arena", { a: 1 });
    await closeNow(node, "arena.1");
    expect(await node.top("arena")).toEqual([]);
    expect([(await point("arena.9")).status, (await point("other.1")).status, (await point("arena")).status]).toEqual([
      404, 400, 400,
    ]);
    await point("arena.1");
    expect(places(await node.top("arena"))).toEqual(["1 a 1"]);
    await point("arena.2");
    expect(await current(node)).toBe("arena.2");
    await point("arena.1");
    await closeNow(node, "arena.2");
    expect(await current(node)).toBe("arena.3");
  });

  test("standings carry over under the new season's results, and follow later revisions", async () => {
    const node = await arena({ carry_over: true, operator: "sum", decimals: 2, segments: ["region"] });
    await play(node, "arena", { x: 900, a: 80.25, b: 70, c: 5 }, { segments: { region: "EU" } });
    const old = await node.top("arena");
    await node.ok("POST", admin("arena.1", "/close"));
    await node.apply("arena", [node.event("early", "b", 20)]);
    await pass(node, 5 * MINUTE);
    const carried = await node.top("arena", "&segment=region:EU");
    expect(places(carried)).toEqual(["1 x 900", "2 b 90", "3 a 80.25", "4 c 5"]);
    expect(carried[0]).toEqual(old[0]);

    await node.adjust("arena.1", [
      ban("x"),
      { adjustment_id: "fix", kind: "set", player_id: "b", score: 1, reason: "bug" },
    ]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    await node.chores();
    expect(places(await node.top("arena"))).toEqual(["1 a 80.25", "2 b 21", "3 c 5"]);
    await node.adjust("arena.1", [
      ban("b"),
      { adjustment_id: "sorry", kind: "revert", target_id: "ban-x", reason: "appeal" },
    ]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    await node.chores();
    expect(places(await node.top("arena"))).toEqual(["1 x 900", "2 a 80.25", "3 b 20", "4 c 5"]);
    expect((await audit(node, "arena.2")).ok).toBe(true);
    expect(node.logged).toEqual([]);
  });

  test("standings carry through seasons that nobody played, before those freeze", async () => {
    const node = await arena({ schedule: daily, carry_over: true });
    await play(node, "arena", { a: 1 });
    node.time.now += 3 * DAY;
    await node.top("arena.2027-03-12");
    for (let round = 0; round < 3; round++) await pass(node, 1000);
    for (const day of [11, 12]) {
      expect((await node.ok("GET", admin(`arena.2027-03-${day}`))).snapshots).toMatchObject([{ total_players: 1 }]);
    }
    expect(places(await node.top("arena"))).toEqual(["1 a 1"]);
  });

  test("retention deletes old final seasons, and neither the current one nor one that is not final", async () => {
    const node = await arena({ schedule: daily });
    for (let day = 10; day <= 13; day++) {
      await play(node, "arena", { a: day });
      await pass(node, DAY);
      if (day !== 11) await approve(node, `arena.2027-03-${day}`);
    }
    const { stream } = (await node.engine.season("arena.2027-03-10")).season.entry;
    await node.board("arena", { partitions, schedule: daily, retention_days: 1 });
    await node.ok("PUT", "/admin/v1/boards/arena/pointer", { season_id: "arena.2027-03-12" });
    await node.chores();
    expect(await seasons(node)).toEqual([
      "arena.2027-03-14 OPEN",
      "arena.2027-03-13 FINAL",
      "arena.2027-03-12 FINAL",
      "arena.2027-03-11 FROZEN",
    ]);
    expect(await node.store.ledger.heads([stream])).toEqual([undefined]);
    expect((await node.call("GET", admin("arena.2027-03-10"))).status).toBe(404);
    expect((await node.apply("arena", [eventAt(node, "a", 1, "2027-03-10T13:00:00Z")]))[0].code).toBe("wrong_season");
  });
});

test("a big season closes in a line of its own, and its carry-over resumes where it stopped", async () => {
  const first = await openNode({ limits: INDEX_LIMITS });
  await first.board("arena", { carry_over: true, operator: "sum" });
  const metadata = { padding: "x".repeat(1000) };
  await play(first, "arena", Object.fromEntries(Array.from({ length: 2500 }, (_, i) => [`p${i}`, i])), { metadata });
  const countSets = (node, limit) => {
    const { writer } = node.engine;
    const [adjust, sent] = [writer.adjust.bind(writer), { count: 0 }];
    writer.adjust = async (target, items, options) => {
      if (sent.count >= limit) throw new Error("cut short");
      sent.count += items.length;
      return adjust(target, items, options);
    };
    return sent;
  };
  countSets(first, 1000);
  expect((await closeNow(first, "arena.1")).status).toBe("FROZEN");
  expect((await first.ok("GET", admin("arena.2"))).total_players).toBe(1000);

  const node = await openNode({ store: first.store, time: first.time, limits: INDEX_LIMITS });
  const sent = countSets(node, Infinity);
  await pass(node, MINUTE);
  expect([sent.count, (await node.ok("GET", admin("arena.2"))).total_players]).toEqual([1500, 2500]);
});

test("many boards roll over in shared commits, and their old seasons leave memory", async () => {
  const node = await openNode();
  const names = Array.from({ length: 300 }, (_, i) => `level-${i}`);
  await Promise.all(names.map((name) => node.board(name, { schedule: daily, grace_seconds: 0, auto_approve: true })));
  await Promise.all(names.map((name) => play(node, name, { a: 1, b: 2 })));
  const { ledger } = node.store;
  const append = ledger.append.bind(ledger);
  let transactions = 0;
  ledger.append = (appends) => {
    transactions++;
    return append(appends);
  };
  await passTo(node, "2027-03-11T00:00:00Z");
  expect(transactions).toBeLessThan(names.length / 5);
  expect(node.engine.context.loadedSeasons.size).toBe(0);
  for (const name of names) expect((await node.ok("GET", admin(`${name}.2027-03-10`))).status).toBe("FINAL");
});
