import { describe, expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { random } from "../support/naive.ts";
import { ban, bulk, DAY, ended, id, listed, revert, set, startBulk, table, voided } from "./moderator.ts";

const range = (count) => Array.from({ length: count }, (_, i) => i);
const at = (offset) => new Date(START + offset).toISOString();
const SEASON = "b.2027-03-10";
const BOARDS = [
  { ties: "shared" },
  { ties: "dense", operator: "sum" },
  { ties: "earliest", operator: "latest", order: "asc" },
  { ties: "earliest", partitions: 3 },
  { ties: "shared", operator: "sum", partitions: 2 },
];
const ACTIONS = [
  { action: "void", match_id: "m1" },
  { action: "void", ruleset: "v0", from: at(-15), to: at(-5) },
  { action: "revert", rule_version: "r0" },
  { action: "admit_late" },
  { action: "void", writer: "admin" },
];

async function arena(settings = {}) {
  const node = await openNode();
  await node.board("b", { schedule: { every: "day" }, grace_seconds: 0, ...settings });
  return node;
}

test.each(BOARDS)("a dry run records nothing and foretells every move: %j", async (settings) => {
  const node = await arena(settings);
  const below = random(1);
  const player = () => `p${below(150)}`;
  const events = (prefix, offset) =>
    range(300).map((i) =>
      node.event(prefix + i, player(), below(40), offset - below(20), {
        match_id: `m${below(4)}`,
        ruleset: `v${below(2)}`,
      }),
    );
  await node.apply("b", events("e", 0));
  await node.adjust(
    "b",
    range(60).map((i) => ({ ...(i % 3 ? ban(player()) : set(player(), below(40))), rule_version: `r${below(2)}` })),
  );
  node.time.now += DAY;
  await node.apply("b", events("late", -DAY));
  const standings = async () => new Map<string, any>((await node.top(SEASON)).map((entry) => [entry.player_id, entry]));
  for (const action of ACTIONS) {
    const before = await standings();
    const preview = await startBulk(node, SEASON, { ...action, dry_run: true });
    expect(await standings()).toEqual(before);
    const job = await bulk(node, SEASON, action);
    const after = await standings();
    const moves = [...new Set([...before.keys(), ...after.keys()])].flatMap((player_id) => {
      const [was, is] = [before.get(player_id), after.get(player_id)];
      if (was?.score === is?.score && was?.reached_at === is?.reached_at) return [];
      return [
        {
          player_id,
          old_score: was?.score ?? null,
          new_score: is?.score ?? null,
          old_rank: was?.rank ?? null,
          new_rank: is?.rank ?? null,
        },
      ];
    });
    expect(moves.length).toBeGreaterThan(5);
    expect(new Set(preview.moves)).toEqual(new Set(moves));
    expect(job).toMatchObject({ state: "done", result: { records: preview.records, players: preview.players } });
    expect((await startBulk(node, SEASON, { ...action, dry_run: true })).records).toBe(0);
  }
});

test("a dry run of many lists the highest, ranked as if all had moved", async () => {
  const node = await arena();
  await node.apply(
    "b",
    range(2500).map((i) => node.event("e", `p${i}`, i)),
  );
  await node.adjust(
    "b",
    range(2400).map((i) => ban(`p${i}`, { scope: "season", rule_version: "r" })),
  );
  const { players, moves } = await startBulk(node, "b", { action: "revert", rule_version: "r", dry_run: true });
  expect(players).toBe(2400);
  expect(moves.map((move) => `${move.player_id} ${move.new_rank}`)).toEqual(
    range(1000).map((i) => `p${2399 - i} ${101 + i}`),
  );
});

test("a void takes the events that match every filter, and can be reverted as a rule", async () => {
  const node = await arena({ operator: "sum" });
  const match_id = 'm "é" 1';
  await node.apply("b", [
    node.event("early", "p", 1, -11, { match_id }),
    node.event("first", "p", 2, -10, { match_id }),
    node.event("done", "p", 4, -9, { match_id }),
    node.event("other", "p", 8, -9, { match_id: "m2", metadata: { matchId: match_id } }),
    node.event("end", "p", 16, -5, { match_id }),
  ]);
  await node.adjust("b", [voided("p", "done")]);
  expect((await bulk(node, "b", { action: "void", match_id, writer: "someone" })).result).toEqual({
    records: 0,
    players: 0,
  });
  const job = await bulk(node, "b", {
    action: "void",
    match_id,
    from: at(-10),
    to: at(-5),
    reason: "bug",
    evidence: { ticket: 4 },
  });
  expect([job.result, await table(node, "b")]).toEqual([{ records: 1, players: 1 }, "1 p 25"]);
  const rule_version = `bulk-${job.job_id}`;
  expect(await listed(node, `seasons/b/adjustments?rule_version=${rule_version}`, "adjustments")).toMatchObject([
    { event_id: "first", author: "admin", reason: "bug", evidence: { ticket: 4 } },
  ]);
  expect((await node.store.documents.get("job", job.job_id)).body).not.toContain("ticket");
  await bulk(node, "b", { action: "revert", rule_version });
  expect(await table(node, "b")).toBe("1 p 27");
});

test("a rule's revert does not bring back what the rule itself had undone", async () => {
  const node = await arena();
  await node.apply(
    "b",
    ["p", "q", "r"].map((player) => node.event("e", player, 5)),
  );
  const rule = { rule_version: "r" };
  await node.adjust("b", [
    ban("p", { ...id("own"), ...rule }),
    revert("own", rule),
    ban("q", id("manual")),
    revert("manual", rule),
    ban("r", { ...id("lifted"), ...rule }),
    revert("lifted"),
  ]);
  expect((await bulk(node, "b", { action: "revert", ...rule })).result).toEqual({ records: 3, players: 2 });
  expect(await table(node, "b")).toBe("1 p 5, 1 r 5");
});

test("admitting late events leaves those that would have been held", async () => {
  const node = await arena({ review_above: 100 });
  await node.apply("b", [node.event("held", "p", 500)]);
  node.time.now += DAY;
  await node.apply("b", [node.event("late", "p", 100, -DAY), node.event("suspect", "p", 101, -DAY)]);
  await bulk(node, SEASON, { action: "admit_late" });
  expect(await table(node, SEASON)).toBe("1 p 100");
  expect(await listed(node, `seasons/${SEASON}/reviews`, "events")).toHaveLength(2);
});

test("a job does what it can, and fails if anything was refused", async () => {
  const node = await arena({ operator: "sum" });
  const minus = { match_id: "m" };
  await node.apply("b", [
    node.event("e1", "p", -5, 0, minus),
    node.event("e2", "p", Number.MAX_SAFE_INTEGER),
    node.event("e3", "p", 5),
    node.event("e1", "q", -5, 0, minus),
  ]);
  const job = await bulk(node, "b", { action: "void", match_id: "m" });
  expect(job).toMatchObject({ state: "failed", error: expect.stringContaining("1 as score_out_of_range") });
  expect(await node.top("b")).toHaveLength(1);
});

describe.each([1, 3])("with %i partitions", (partitions) => {
  test("reverting a rule's bans lifts them in later seasons too", async () => {
    const node = await arena({ partitions });
    const play = (players) =>
      node.apply(
        "b",
        range(players).map((i) => node.event(`e${node.time.now}`, `p${i}`, i)),
      );
    await play(30);
    await node.adjust(
      "b",
      range(30).map((i) => ban(`p${i}`, { rule_version: i < 25 ? "wrong" : "right" })),
    );
    node.time.now += DAY;
    await play(10);
    expect(await node.top("b")).toEqual([]);
    await bulk(node, SEASON, { action: "revert", rule_version: "wrong" });
    expect([(await node.top(SEASON)).length, (await node.top("b")).length]).toEqual([25, 10]);
    node.time.now += DAY;
    await play(30);
    expect(await node.top("b")).toHaveLength(25);
  });

  test.each([1, 2])("a job whose commit %i went unanswered is resumed, and records each void once", async (fatal) => {
    const node = await arena({ partitions });
    await node.apply(
      "b",
      range(4500).map((i) => node.event("e", `p${i}`, i, 0, { match_id: "m" })),
    );
    const { stream } = (await node.engine.season("b")).season.entry;
    let commits = 0;
    const { promise: cutShort, resolve } = signal();
    const store = faultyStore(node.store, {
      async "ledger.append"({ args: [appends], proceed }) {
        const appended = await proceed();
        if (appends.some((append) => (append.sequel ?? append).stream === stream)) commits++;
        return commits < fatal ? appended : new Promise(resolve);
      },
    });
    const job = await startBulk(await openNode({ store, time: node.time }), "b", { action: "void", match_id: "m" });
    await cutShort;
    const next = await openNode({ store: node.store, time: node.time });
    const voidedBefore = (await listed(next, "seasons/b/adjustments", "adjustments")).length;
    expect(voidedBefore).toBeGreaterThan(0);
    if (fatal === 1) expect(voidedBefore).toBeLessThan(4500);
    await next.apply("b", [next.event("afterwards", "p4499", 1, 0, { match_id: "m" })]);
    await next.chores();
    expect(await ended(next, job)).toMatchObject({
      progress: { done: 4500, total: 4500 },
      result: { records: 4500, players: 4500 },
    });
    expect(await table(next, "b")).toBe("1 p4499 1");
    expect(await listed(next, "seasons/b/adjustments", "adjustments")).toHaveLength(4500);
  });
});

function signal() {
  let resolve;
  const promise = new Promise((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
