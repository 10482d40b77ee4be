import { describe, expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { admin, closeNow, DAY, MINUTE, parseLines, pass, places, play } from "../support/seasons.ts";

const BOARD = "/admin/v1/boards/cup";
const NEXT = `${BOARD}?from=next`;
const HOUR = 60 * MINUTE;
const gold = [{ name: "gold", max_rank: 1 }];
const silver = [{ name: "silver", max_rank: 2 }];

async function cup(settings = {}) {
  const node = await openNode();
  await node.board("cup", settings);
  await play(node, "cup", { a: 2, b: 1 });
  return node;
}
const refusal = async (answer) => answer.then(({ status, body }) => [status, body.code]);
const passTo = (node, time) => pass(node, Date.parse(time) - node.time.now);
const seasons = async (node) =>
  (await node.ok("GET", "/v1/boards/cup/seasons")).seasons.map((one) => `${one.season_id} ${one.status}`);
async function paid(node, season, revision = 1) {
  await node.ok("POST", admin(season, "/approve"), { revision });
  const { text } = await node.call("GET", admin(season, `/snapshots/${revision}/rewards`));
  return parseLines(text).map(({ player_id, bracket }) => `${player_id} ${bracket}`);
}

describe("changing a board", () => {
  test("a patch changes what it names, and null gives the default", async () => {
    const node = await cup({ public: true, max_score: 9, schedule: { every: "day" } });
    const board = await node.ok("PATCH", BOARD, { grace_seconds: 5, max_score: null });
    expect(board).toMatchObject({ public: true, grace_seconds: 5, schedule: { every: "day" } });
    expect(board.max_score).toBeUndefined();
    const { next } = await node.ok("PATCH", NEXT, { schedule: { timezone: "Asia/Tokyo" } });
    expect(next.schedule).toEqual({ every: "day", timezone: "Asia/Tokyo" });
    expect((await node.call("PATCH", BOARD, { min_score: "low" })).body.detail).toMatch(/^min_score/);
    expect((await node.call("PATCH", BOARD, { grace: 5 })).body.detail).toBe("unknown field grace");
    expect(await refusal(node.call("PATCH", BOARD, { order: "asc" }))).toEqual([409, "rules_locked"]);
    expect(await refusal(node.call("PATCH", "/admin/v1/boards/gone", {}))).toEqual([404, "board_not_found"]);
  });

  test("a change for now, or its retry, leaves other changes waiting", async () => {
    const node = await cup();
    await node.ok("PATCH", NEXT, { order: "asc", grace_seconds: 7 });
    await node.ok("PATCH", BOARD, { grace_seconds: 9 });
    for (const _ of [1, 2]) await node.board("cup", { grace_seconds: 9, max_score: 50 });
    const board = await node.ok("GET", BOARD);
    expect(board).toMatchObject({ order: "desc", next: { order: "asc", grace_seconds: 9, max_score: 50 } });
    expect((await node.ok("DELETE", `${BOARD}/next`)).next).toBeUndefined();
  });

  test("what a read gives can be put back, and the present settings alone cancel what waits", async () => {
    const node = await cup();
    const board = await node.ok("PATCH", NEXT, { order: "asc" });
    expect(await node.ok("PUT", BOARD, board)).toEqual(board);
    expect((await node.board("cup", {})).next).toBeUndefined();
  });

  test("a change to a board that has changed or gone is refused with If-Match", async () => {
    const node = await cup({ public: true });
    const { body, headers } = await node.call("GET", BOARD);
    expect(headers.get("etag")).toBe(body.etag);
    const send = (method, settings?) => node.call(method, `${BOARD}`, settings, { "if-match": `W/${body.etag}` });
    expect((await send("PATCH", { public: false })).status).toBe(200);
    expect(await refusal(send("PUT", { ...body, grace_seconds: 1 }))).toEqual([412, "precondition_failed"]);
    expect((await node.ok("GET", BOARD)).public).toBe(false);
    await node.ok("DELETE", `${BOARD}?confirm=cup`);
    expect((await send("PUT", body)).status).toBe(412);
  });

  test.each([
    ["PUT", { schedule: { every: "day" } }],
    ["PATCH", {}],
  ])("public from the next season waits for it, by %s", async (method, rest) => {
    const node = await cup({ schedule: { every: "day" } });
    const asVisitor = async () =>
      (await node.call("GET", "/v1/seasons/cup/leaderboard/top", undefined, { authorization: "" })).status;
    await node.ok(method, NEXT, { ...rest, public: true });
    await passTo(node, "2027-03-10T23:58:00Z");
    // It opens the next season ahead of time.
    await node.apply("cup", [node.event("ahead", "a", 1, 3 * MINUTE)]);
    expect([await asVisitor(), (await node.ok("GET", BOARD)).next.public]).toEqual([401, true]);
    node.time.now += 2 * MINUTE;
    expect(await asVisitor()).toBe(200);
  });

  test("a change for the next season passes over a running one that nobody has used yet", async () => {
    const node = await cup({ schedule: { every: "day" } });
    node.time.now += DAY;
    await node.ok("PATCH", NEXT, { order: "asc" });
    await play(node, "cup", { a: 2, b: 1 });
    expect(places(await node.top("cup"))).toEqual(["1 a 2", "2 b 1"]);
  });

  test.each([
    [{ schedule: { cron: "0 0 * * ? *" } }, /five fields/],
    [{ columns: [{ name: "Time" }, { name: "time" }] }, /differ only in case/],
    [{ segments: ["Clan", "clan"] }, /differ only in case/],
    [{ review_above: 1, review_below: 2 }, /hold every event/],
  ])("%j is refused", async (settings, cause) => {
    const node = await openNode();
    for (const path of [BOARD, "/admin/v1/templates/cup"])
      expect((await node.call("PUT", path, settings)).body.detail).toMatch(cause);
  });

  test("a board that has a six-field cron keeps its schedule through other changes", async () => {
    const node = await openNode();
    const { board: _, current_season, etag, ...settings } = await node.board("model");
    await node.engine.boards.create("cup", { ...settings, schedule: { cron: "0 0 * * * *", timezone: "UTC" } });
    expect((await node.ok("PATCH", BOARD, { public: true })).current_season).toBe("cup.20270310T1200Z");
  });

  test("any reader is told how to show the board, and display can change while it has scores", async () => {
    const node = await openNode();
    await node.board("cup", { public: true, columns: [{ name: "laps" }, { name: "time", order: "asc", decimals: 3 }] });
    await node.apply("cup", [node.event("e", "a", [3, 81.072])]);
    await node.ok("PATCH", BOARD, {
      columns: [{ name: "laps" }, { name: "time", order: "asc", decimals: 3, display: "time" }],
    });
    const { body } = await node.call("GET", "/v1/boards/cup", undefined, { authorization: "" });
    expect(body.columns.map(({ display }) => display)).toEqual(["number", "time"]);
    expect(body).not.toHaveProperty("brackets");
    await node.ok("PATCH", BOARD, { public: false });
    expect((await node.call("GET", "/v1/boards/cup", undefined, { authorization: "" })).status).toBe(401);
  });

  test("review_below holds a lower score, also when it comes late", async () => {
    const node = await cup({ order: "asc", review_below: 1 });
    expect((await play(node, "cup", { fast: 0 }))[0].status).toBe("held");
    await closeNow(node, "cup.1");
    await node.apply("cup.1", [node.event("l", "c", 0, -HOUR), node.event("l", "d", 5, -HOUR)]);
    const bulk = { bulk_id: "b", action: "admit_late", reason: "outage", dry_run: true };
    expect((await node.ok("POST", "/internal/v1/seasons/cup.1/bulk", bulk)).moves).toMatchObject([{ player_id: "d" }]);
  });

  test("the monitor and rewards roles read their part and nothing else", async () => {
    const node = await cup({ auto_approve: true, brackets: gold });
    await closeNow(node, "cup.1");
    const paths = ["/metrics", "/admin/v1/status", admin("cup.1", "/snapshots/1/rewards"), BOARD];
    const statuses = async (role) => {
      const { key } = await node.ok("POST", "/admin/v1/keys", { name: role, roles: [role] });
      const answers = paths.map((path) => node.call("GET", path, undefined, { authorization: `Bearer ${key}` }));
      return (await Promise.all(answers)).map(({ status }) => status);
    };
    expect([await statuses("monitor"), await statuses("rewards")]).toEqual([
      [200, 200, 403, 403],
      [403, 403, 200, 403],
    ]);
  });
});

describe("who is paid", () => {
  test.each([NEXT, BOARD])("brackets given at %s after the close are for later seasons", async (path) => {
    const node = await cup({ brackets: gold });
    if (path === NEXT) await node.ok("PATCH", path, { brackets: silver });
    await closeNow(node, "cup.1");
    if (path === BOARD) await node.ok("PATCH", path, { brackets: silver });
    await play(node, "cup", { a: 2, b: 1 });
    await closeNow(node, "cup.2");
    expect([await paid(node, "cup.1"), await paid(node, "cup.2")]).toEqual([["a gold"], ["a silver", "b silver"]]);
  });

  test("forgotten brackets come as a new revision, from the request or from the board", async () => {
    const node = await cup();
    await closeNow(node, "cup.1");
    expect(await paid(node, "cup.1")).toEqual([]);
    await node.ok("PATCH", BOARD, { brackets: gold });
    for (const _ of [1, 2]) expect((await node.ok("POST", admin("cup.1", "/snapshots"))).revision).toBe(2);
    expect(await paid(node, "cup.1", 2)).toEqual(["a gold"]);
    await node.ok("POST", admin("cup.1", "/snapshots"), { brackets: silver });
    expect((await node.ok("GET", admin("cup.previous", "/snapshots/latest/rewards/a"))).bracket).toBe("gold");
    expect(await paid(node, "cup.1", 3)).toEqual(["a silver", "b silver"]);
  });

  test("a winner who is banned after the freeze is not paid", async () => {
    const node = await cup({ brackets: gold });
    await closeNow(node, "cup.1");
    await node.adjust("cup", [{ adjustment_id: "x", kind: "ban", player_id: "a", reason: "aimbot" }]);
    expect((await node.call("POST", admin("cup.1", "/approve"), { revision: 1 })).status).toBe(409);
    await node.ok("POST", admin("cup.1", "/snapshots"));
    expect(await paid(node, "cup.1", 2)).toEqual(["b gold"]);
    const [unban] = await node.adjust("cup", [{ adjustment_id: "y", kind: "unban", player_id: "a", reason: "appeal" }]);
    expect(unban.approved_seasons).toEqual(["cup.1"]);
  });

  test("a retried approval by name does not approve the season that the name has moved to", async () => {
    const node = await cup({ switch_on: "approval" });
    await closeNow(node, "cup.1");
    await closeNow(node, "cup.2");
    for (const _ of [1, 2]) await node.ok("POST", admin("cup", "/approve"), { revision: 1 });
    expect(await seasons(node)).toEqual(["cup.3 OPEN", "cup.2 FROZEN", "cup.1 FINAL"]);
  });
});

describe("when seasons start and end", () => {
  test.each([
    ["UTC", "America/Los_Angeles"],
    ["America/Los_Angeles", "UTC"],
    ["Pacific/Kiritimati", "Pacific/Pago_Pago"],
  ])("a daily board that moves from %s to %s takes every result", async (from, to) => {
    // Results come every hour, or all at once and newest first.
    for (const atOnce of [false, true]) {
      const node = await cup({ schedule: { every: "day", timezone: from }, grace_seconds: 4 * 86_400 });
      await node.ok("PATCH", NEXT, { schedule: { timezone: to } });
      const events = Array.from({ length: 72 }, (_, hour) => node.event(`e${hour}`, `p${hour}`, 1, hour * HOUR));
      for (const event of atOnce ? events.reverse() : events) {
        node.time.now = Math.max(node.time.now, Date.parse(event.completed_at));
        expect((await node.apply("cup", [event]))[0].status, event.completed_at).toBe("applied");
      }
      const listed = (await node.ok("GET", "/v1/boards/cup/seasons")).seasons;
      expect(listed.slice(1).map(({ ends_at }) => ends_at)).toEqual(
        listed.slice(0, -1).map(({ starts_at }) => starts_at),
      );
    }
  });

  test("a later ends_at lengthens a running window, but not one that has ended", async () => {
    const until = (ends_at) => ({
      schedule: { windows: [{ label: "open", starts_at: "2027-03-10T00:00:00Z", ends_at }] },
    });
    const node = await cup(until("2027-03-11T00:00:00Z"));
    await node.ok("PATCH", BOARD, until("2027-03-12T00:00:00Z"));
    const restarted = await openNode({ store: node.store, time: node.time });
    await passTo(restarted, "2027-03-11T12:00:00Z");
    expect((await play(restarted, "cup", { c: 3 }))[0]).toMatchObject({ status: "applied", season_id: "cup.open" });
    await passTo(restarted, "2027-03-12T01:00:00Z");
    expect(await restarted.ok("GET", admin("cup.open"))).toMatchObject({ status: "FROZEN", total_players: 3 });
    expect((await restarted.call("PATCH", BOARD, until("2027-03-13T00:00:00Z"))).body.detail).toMatch(/another label/);
  });

  test("a cutoff can be moved until it passes, and the next season waits with its settings", async () => {
    const node = await cup();
    const close = (cutoff) => node.call("POST", admin("cup.1", "/close"), { cutoff });
    await node.ok("PATCH", NEXT, { order: "asc" });
    await close("2027-03-11T00:00:00Z");
    expect(await seasons(node)).toEqual(["cup.2 UPCOMING", "cup.1 CLOSING"]);
    expect((await node.ok("GET", "/v1/seasons/cup.2/leaderboard/top")).status).toBe("UPCOMING");
    expect(await node.ok("GET", BOARD)).toMatchObject({ order: "desc", next: { order: "asc" } });
    await close("2027-03-12T00:00:00Z");
    await passTo(node, "2027-03-11T23:59:00Z");
    expect((await play(node, "cup", { c: 3 }))[0].season_id).toBe("cup.1");
    await node.apply("cup", [node.event("ahead", "d", 1, 2 * MINUTE)]);
    expect((await close("2027-03-13T00:00:00Z")).body.detail).toMatch(/cup.2 has scores already/);
    await pass(node, HOUR);
    expect((await close("2027-03-13T00:00:00Z")).status).toBe(409);
    await play(node, "cup", { e: 2 });
    expect(places(await node.top("cup"))).toEqual(["1 d 1", "2 e 2"]);
  });

  test("previous is the day before, played or not, and takes no writes", async () => {
    const node = await cup({ schedule: { every: "day" } });
    const previous = () => node.call("GET", "/v1/seasons/cup.previous/leaderboard/top");
    expect((await previous()).status).toBe(404);
    await pass(node, DAY);
    expect((await previous()).body).toMatchObject({ season_id: "cup.2027-03-10", total_players: 2 });
    await pass(node, 2 * DAY);
    expect((await previous()).body).toMatchObject({ season_id: "cup.2027-03-12", total_players: 0 });
    expect((await node.call("POST", admin("cup.previous", "/approve"), { revision: 1 })).status).toBe(400);
  });
});
