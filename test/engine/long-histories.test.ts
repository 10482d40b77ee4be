// Heavy cases, judged by how many ledger rows they read and by what gets done meanwhile, never by the clock.
import { beforeAll, expect, test, vi } from "vitest";
import { INDEX_LIMITS } from "../../src/index/set/range.ts";
import { refold } from "../../src/rules/scores/refold.ts";
import { openNode, START, type TestNode } from "../support/engine.ts";

vi.mock("../../src/rules/scores/refold.ts", { spy: true });

const EVENTS = 200_000;

/** Counts the rows that the engine reads from now on. */
function countRows({ store }: TestNode) {
  const counter = { rows: 0 };
  for (const name of ["rows", "rowsHolding"]) {
    const read = Object.getPrototypeOf(store.ledger)[name].bind(store.ledger);
    store.ledger[name] = async (...args) => {
      const rows = await read(...args);
      counter.rows += rows.length;
      return rows;
    };
  }
  return counter;
}

const ones = (from, count, playerOf) =>
  Array.from({ length: count }, (_, i) => ({
    playerId: playerOf(from + i),
    eventId: `e${from + i}`,
    score: 1,
    completedAt: START - EVENTS + from + i,
    extras: undefined,
  }));

let node: TestNode;
const submit = (board, events) => node.engine.writer.submit(board, events, { writer: "test" });
const adjust = (adjustment_id, fields) =>
  node.adjust("bot", [{ adjustment_id, reason: "test", player_id: "bot", ...fields }]);

beforeAll(async () => {
  node = await openNode({ limits: INDEX_LIMITS, rememberedEvents: 1000 });
  for (const board of ["bot", "crowd"]) await node.board(board, { operator: "sum" });
  for (let from = 0; from < EVENTS; from += 10_000) {
    await submit(
      "bot",
      ones(from, 10_000, () => "bot"),
    );
    await submit(
      "crowd",
      ones(from, 10_000, (n) => `p${(n * 7919) % 5000}`),
    );
  }
});

test("a ban, an unban and a recent repeat read none of a player's long history", async () => {
  const counter = countRows(node);
  expect(await adjust("ban", { kind: "ban" })).toMatchObject([{ status: "applied" }]);
  expect(await adjust("unban", { kind: "unban" })).toMatchObject([{ status: "applied", score: EVENTS }]);
  expect(
    await submit(
      "bot",
      ones(EVENTS - 1, 1, () => "bot"),
    ),
  ).toMatchObject([{ status: "duplicate" }]);
  expect(counter.rows).toBeLessThan(10);
});

test("an event that arrives late is looked for only as far back as it could lie", async () => {
  const counter = countRows(node);
  const late = node.event("late", "bot", 0, -15_000);
  expect(await node.apply("bot", [late])).toMatchObject([{ status: "unchanged" }]);
  expect(counter.rows).toBeLessThan(25_000 / 256);
});

test("others' writes go on while a void reads the whole history", async () => {
  let done = false;
  const voiding = adjust("void", { kind: "void", event_id: "e5" }).finally(() => {
    done = true;
  });
  let written = 0;
  while (!done) await node.apply("bot", [node.event(`other-${written++}`, "other", 1)]);
  expect(await voiding).toMatchObject([{ status: "applied", score: EVENTS - 1 }]);
  expect(written).toBeGreaterThan(3);
});

test("a void that waits for its event does not make each new one read the history", async () => {
  await adjust("early", { kind: "void", event_id: "to-come" });
  const counter = countRows(node);
  expect(await node.apply("bot", [node.event("next", "bot", 1, 5000)])).toMatchObject([{ score: EVENTS }]);
  expect(counter.rows).toBeLessThan(10);
  expect(await node.apply("bot", [node.event("to-come", "bot", 7, 5000)])).toMatchObject([
    { status: "unchanged", score: EVENTS },
  ]);
});

test("forgotten events that come back in order read each row about once", async () => {
  const counter = countRows(node);
  for (let from = 0; from < EVENTS; from += 10_000) {
    const outcomes = await submit(
      "crowd",
      ones(from, 10_000, (n) => `p${(n * 7919) % 5000}`),
    );
    expect(new Set(outcomes.map((outcome) => outcome.status))).toEqual(new Set(["duplicate"]));
  }
  expect(counter.rows).toBeLessThan((EVENTS / 256) * 3);
});

test("a busy player's ties on one millisecond walk their history once", async () => {
  node = await openNode();
  await node.board("clock", { operator: "latest" });
  const tied = (from) =>
    ones(from, 500, () => "bot").map((event, i) => ({ ...event, score: from + i, completedAt: START }));
  for (const from of [1000, 1500]) await submit("clock", tied(from));
  const counter = countRows(node);
  for (let from = 2000; from < 9000; from += 500) await submit("clock", tied(from));
  expect(await node.top("clock")).toMatchObject([{ score: 8999 }]);
  expect(counter.rows).toBe(0);
});

test("voiding each of a player's 10,000 events in one request folds their history only a few times", async () => {
  node = await openNode();
  await node.board("cheat", { operator: "sum" });
  await submit(
    "cheat",
    ones(0, 10_000, () => "cheat"),
  );
  const voids = Array.from({ length: 10_000 }, (_, i) => ({
    adjustment_id: `v${i}`,
    kind: "void",
    reason: "test",
    player_id: "cheat",
    event_id: `e${i}`,
  }));
  vi.mocked(refold).mockClear();
  const results = await node.adjust("cheat", voids);
  expect(results.map((result) => result.score)).toEqual(voids.map((_, i) => 9999 - i || null));
  expect(vi.mocked(refold)).toHaveBeenCalledTimes(2);
});
