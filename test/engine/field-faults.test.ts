// Kinds of fault that leaderboards are known to have shipped. Those of corrections and seasons are with their own tests.
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { random } from "../support/naive.ts";

const places = (entries) => entries.map((entry) => `${entry.rank} ${entry.player_id}`);
const restart = ({ store, time }) => openNode({ store, time });

async function arena(scores, settings = {}) {
  const node = await openNode();
  await node.board("arena", settings);
  const events = Object.entries(scores).map(([player, score]) => node.event("first", player, score));
  if (events.length > 0) await node.apply("arena", events);
  return { ...node, read: (path) => node.call("GET", `/v1/seasons/arena/${path}`) };
}

test("a window is cut short at either end of the board", async () => {
  const node = await arena(Object.fromEntries([..."abcdefghij"].map((player, i) => [player, 100 - i])));
  expect(places((await node.read("players/b/neighbors?radius=2")).body.entries)).toEqual(["1 a", "2 b", "3 c", "4 d"]);
  expect(places((await node.read("players/j/neighbors?radius=2")).body.entries)).toEqual(["8 h", "9 i", "10 j"]);
});

test("a player with no score has no rank and no window", async () => {
  for (const node of [await arena({}), await arena({ ana: 1 })]) {
    for (const path of ["rank", "neighbors"]) {
      expect(await node.read(`players/bo/${path}`)).toMatchObject({ status: 404, body: { code: "not_ranked" } });
    }
  }
});

test.each(["shared", "earliest", "dense"])(
  "with %s ties, all views give a player one rank after each write",
  async (ties) => {
    const next = random(3);
    const node = await arena({}, { ties });
    for (let i = 0; i < 20; i++) {
      await node.apply("arena", [node.event("e", `p${(i * 7) % 20}`, next(6), -next(3))]);
      for (const entry of await node.top("arena")) {
        expect((await node.read(`players/${entry.player_id}/rank`)).body).toMatchObject(entry);
        expect((await node.read(`players/${entry.player_id}/neighbors?radius=1`)).body.entries).toContainEqual(entry);
      }
    }
  },
);

test("a tie keeps its rank across pages", async () => {
  const node = await arena({ a: 50, b: 50, c: 50, d: 50, e: 50, f: 40 });
  const { body } = await node.read("leaderboard/top?limit=3");
  expect(places(body.entries)).toEqual(["1 a", "1 b", "1 c"]);
  const second = await node.read(`leaderboard/top?limit=3&cursor=${body.next_cursor}`);
  expect(places(second.body.entries)).toEqual(["1 d", "1 e", "6 f"]);
});

test.each(["maz", "mza", "amz", "azm", "zam", "zma"])(
  "earliest ties go by time, arriving as %s and after a restart",
  async (order) => {
    const node = await arena({}, { ties: "earliest" });
    for (const player of order) await node.apply("arena", [node.event("e", player, 100, "maz".indexOf(player) - 9)]);
    const entries = await node.top("arena");
    expect(places(entries)).toEqual(["1 m", "2 a", "3 z"]);
    expect(await (await restart(node)).top("arena")).toEqual(entries);
  },
);

test("the first write after a restart meets the whole board", async () => {
  const node = await restart(await arena({ A: 30, B: 20, C: 10 }));
  await node.apply("arena", [node.event("second", "C", 40)]);
  expect(places(await node.top("arena"))).toEqual(["1 C", "2 A", "3 B"]);
});

test("zero is a score, and a missing score is not", async () => {
  const node = await arena({ A: 0, B: -1 });
  expect(await node.apply("arena", [node.event("e", "C", undefined), node.event("e", "D", null)])).toMatchObject(
    Array(2).fill({ status: "rejected", code: "invalid_event" }),
  );
  expect(await node.top("arena")).toMatchObject([{ player_id: "A", score: 0 }, { player_id: "B" }]);
});

test("big scores neither wrap nor round", async () => {
  const node = await arena({ A: 2147483647, B: 2147483648, C: 2 ** 53 - 1 }, { operator: "sum" });
  const results = await node.apply("arena", [node.event("e", "D", 2 ** 53), node.event("e", "C", 1)]);
  expect(results).toMatchObject(Array(2).fill({ status: "rejected", code: "score_out_of_range" }));
  expect((await node.top("arena")).map((entry) => entry.score)).toEqual([2 ** 53 - 1, 2147483648, 2147483647]);
});

test("one result counts once: sent four times at once, after a restart, and with a fresh time", async () => {
  const node = await arena({}, { operator: "sum" });
  const event = node.event("e", "A", 5);
  const results = (await Promise.all([1, 2, 3, 4].map(() => node.apply("arena", [event])))).flat();
  expect(results.map((result) => result.status).sort()).toEqual(["applied", "duplicate", "duplicate", "duplicate"]);
  const restarted = await restart(node);
  expect(await restarted.apply("arena", [event, node.event("e", "A", 5, 60_000)])).toMatchObject(
    Array(2).fill({ status: "duplicate", score: 5, leaderboard_version: 1 }),
  );
  expect(await restarted.top("arena")).toMatchObject([{ score: 5 }]);
});
