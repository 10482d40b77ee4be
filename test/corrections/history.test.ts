import { describe, expect, test } from "vitest";
import { historyOperations } from "../../src/contract/api/history.ts";
import { openNode } from "../support/engine.ts";
import { admit, ban, bulk, DAY, id, listed, revert, set, unban, voided } from "./moderator.ts";

const range = (count) => Array.from({ length: count }, (_, i) => i);

describe.each([1, 4])("with %i partitions", (partitions) => {
  async function arena(settings = {}) {
    const node = await openNode();
    await node.board("b", { partitions, review_above: 1000, ...settings });
    return node;
  }

  test("a history explains the standing, on every page", async () => {
    const node = await arena();
    const extras = { match_id: "m1", ruleset: "v1", metadata: { car: "red" } };
    const results = [
      ...(await node.apply("b", [
        node.event("old", "p", 10, -9000, extras),
        node.event("bad", "p", 900, -2000),
        node.event("big", "p", 2000, -1000),
      ])),
      ...(await node.adjust("b", [
        voided("p", "bad", { ...id("v"), reason: "exploit", evidence: { clip: 7 }, rule_version: "r1" }),
        admit("p", "big", id("ok")),
        set("p", 20, { ...id("s"), effective_at: new Date(node.time.now - 5000).toISOString() }),
        ban("p", id("b1")),
        unban("p", id("u")),
      ])),
      ...(await node.adjust("b", [ban("p", id("b2")), revert("b2", id("r"))])),
    ];
    const records = await listed(node, "seasons/b/players/p/history", "records", 3);
    const story = records.map((record) => {
      const verdicts = Object.entries(record).filter(([field]) => field.endsWith("_by"));
      return [record.adjustment_id ?? record.event_id, record.status, `${record.standing}`, ...verdicts.flat()].join(
        " ",
      );
    });
    expect(story).toEqual([
      "r applied 2000",
      "b2 applied null reverted_by r",
      "u applied 2000",
      "b1 applied null superseded_by u",
      "s unchanged 2000",
      "ok applied 2000",
      "v applied 10",
      "big held 900 admitted_by ok",
      "bad applied 900 voided_by v",
      "old applied 10 superseded_by s",
    ]);
    expect(records.map((record) => record.leaderboard_version)).toEqual(
      results.map((result) => result.leaderboard_version).reverse(),
    );
    const committed_at = new Date(node.time.now).toISOString();
    expect(records[6]).toMatchObject({
      player_id: "p",
      author: "admin",
      committed_at,
      reason: "exploit",
      evidence: { clip: 7 },
      rule_version: "r1",
      event_id: "bad",
    });
    expect(records[9]).toMatchObject({ kind: "event", score: 10, ...extras });
    const page = { season_id: "b.1", next_cursor: null, records };
    expect(historyOperations.history.response.parse(page)).toEqual(page);
    expect(await listed(node, "seasons/b/players/nobody/history", "records")).toEqual([]);
  });

  test("adjustments are listed once each, newest first, under every filter", async () => {
    const node = await arena();
    const sent = range(900).map((i) =>
      i % 3 ? set(`p${i % 40}`, i) : ban(`p${i % 40}`, { scope: "season", rule_version: `r${i % 2}` }),
    );
    for (const start of [0, 600]) await node.adjust("b", sent.slice(start, start + 600));
    const filters = [
      {},
      { kind: "ban" },
      { rule_version: "r1" },
      { player_id: "p7" },
      { player_id: "p7", kind: "set" },
      { kind: "move" },
      { player_id: "nobody" },
    ];
    for (const filter of filters) {
      const found = await listed(
        node,
        `seasons/b/adjustments?${new URLSearchParams({ ...filter, author: "admin" })}`,
        "adjustments",
        70,
      );
      const wanted = sent.filter((item) => Object.entries(filter).every(([field, value]) => item[field] === value));
      expect(found.map((item) => item.adjustment_id).sort()).toEqual(wanted.map((item) => item.adjustment_id).sort());
      const versions = found.map((item) => item.leaderboard_version);
      expect(versions).toEqual(versions.toSorted((a, b) => b - a));
    }
    expect(await listed(node, "seasons/b/adjustments", "adjustments", 256)).toHaveLength(900);
    expect(await listed(node, "seasons/b/adjustments?author=someone", "adjustments")).toEqual([]);
  });

  test("the review queue holds what nobody has ruled on", async () => {
    const node = await arena({ schedule: { every: "day" }, grace_seconds: 0 });
    await node.apply(
      "b",
      range(600).map((i) => node.event(`e${i}`, `p${i % 50}`, i % 2 ? 5 : 5000)),
    );
    const rulings = range(290).map((i) => (i % 2 ? admit : voided)(`p${(i * 2) % 50}`, `e${i * 2}`, id(`a-${i}`)));
    await node.adjust("b", [...rulings, revert("a-0")]);
    node.time.now += DAY;
    await node.apply("b", [node.event("tardy", "p1", 7, -DAY)]);
    const queue = async (query = "") =>
      (await listed(node, `seasons/b.2027-03-10/reviews${query}`, "events", 4)).map((event) => event.event_id);
    const held = ["e0", ...range(10).map((i) => `e${580 + i * 2}`)];
    expect((await queue("?status=held")).sort()).toEqual(held);
    expect(await queue("?status=late")).toEqual(["tardy"]);
    expect(await queue()).toHaveLength(12);
  });

  test("a cursor keeps its season, and serves no other list", async () => {
    const node = await arena({ schedule: { every: "day" } });
    await node.board("c");
    await node.apply(
      "b",
      ["p", "q"].flatMap((player) => range(3).map((i) => node.event(`e${i}`, player, i))),
    );
    const read = (board, player, query) =>
      node.call("GET", `/internal/v1/seasons/${board}/players/${player}/history?${query}`);
    const { next_cursor } = (await read("b", "p", "limit=1")).body;
    node.time.now += DAY;
    expect((await read("b", "p", `cursor=${next_cursor}`)).body.records.map((record) => record.event_id)).toEqual([
      "e1",
      "e0",
    ]);
    for (const [board, player, cursor] of [
      ["b", "q", next_cursor],
      ["c", "p", next_cursor],
      ["b", "p", "x"],
      ["b", "p", `${next_cursor}~1`],
    ]) {
      expect((await read(board, player, `cursor=${cursor}`)).body.code).toBe("invalid_cursor");
    }
  });
});

test("an erased player is in no list, and no bulk action names them", async () => {
  const node = await openNode();
  await node.board("b", { review_above: 10 });
  await node.apply(
    "b",
    ["gone", "kept"].map((player) => node.event("e", player, 50)),
  );
  await node.adjust(
    "b",
    ["gone", "kept"].map((player) => set(player, 1, { rule_version: "r" })),
  );
  await node.ok("DELETE", "/admin/v1/players/gone");
  const players = async (path, field) => (await listed(node, `seasons/b/${path}`, field)).map((item) => item.player_id);
  expect([await players("adjustments", "adjustments"), await players("reviews", "events")]).toEqual([
    ["kept"],
    ["kept"],
  ]);
  expect(await players("players/gone/history", "records")).toEqual([]);
  for (const action of [
    { action: "void", writer: "admin" },
    { action: "revert", rule_version: "r" },
  ]) {
    expect((await bulk(node, "b", action)).result).toEqual({ records: 1, players: 1 });
  }
});
