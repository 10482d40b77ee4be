import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { REMAINDER } from "../../src/features/players/erasure/season-erasure.ts";
import { openStore } from "../../src/store/open.ts";
import { openNode, type TestNode } from "../support/engine.ts";
import { anonymised, erase, expectVerified, plant, revisionsOf, TRACE, VICTIM } from "../support/erasure.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { adjustment, revise } from "../support/revisions.ts";
import { admin, closeNow, pass } from "../support/seasons.ts";
import { scratch } from "../support/server.ts";

async function openInFolder(faults = {}) {
  const folder = scratch();
  const store = await openStore({ folder }, () => {});
  onTestFinished(() => store.close());
  const filesWith = (text) => readdirSync(folder).filter((name) => readFileSync(join(folder, name)).includes(text));
  return { node: await openNode({ store: faultyStore(store, faults) }), filesWith };
}

const restart = ({ store, time }: TestNode) => openNode({ store, time });
const idsOf = (entries) => entries.map(({ player_id }) => player_id);

test.each([1, 3])("nothing of the player is left in any file or read, with %i partitions", async (partitions) => {
  const { node, filesWith } = await openInFolder();
  await plant(node, partitions);
  const [before, { snapshots }] = [await revisionsOf(node, "cup.1"), await node.ok("GET", admin("cup.1"))];
  const top = "/v1/seasons/cup.2/leaderboard/top";
  const pages = [await node.ok("GET", `${top}?limit=3`), await node.ok("GET", `${top}?limit=4`)];
  expect(filesWith(TRACE)).not.toEqual([]);

  expect(await erase(node)).toEqual({ erased: true, seasons: 2 });
  expect(filesWith(TRACE)).toEqual([]);
  expect(idsOf(await node.top("cup.2"))).toEqual(["a", "b", "m", "n", "z"]);
  const pinned = await node.top("cup.2", `&version=${pages[0].leaderboard_version}`);
  expect(idsOf(pinned)).toEqual(["a", "b", "m", null, "n", "z"]);
  const rests = await Promise.all(pages.map(({ next_cursor }) => node.ok("GET", `${top}?cursor=${next_cursor}`)));
  expect(rests.map(({ entries }) => idsOf(entries))).toEqual([
    [null, "n", "z"],
    ["n", "z"],
  ]);
  expect(JSON.stringify([pinned, rests])).not.toContain(TRACE);
  expect((await node.call("GET", `/internal/v1/players/${VICTIM}/profile`)).status).toBe(404);

  for (const season of ["cup.1", "cup.2"]) await writeCheckpoint(node.store, (await node.engine.season(season)).season);
  expect(filesWith(TRACE)).toEqual([]);
  for (const reader of [node, await restart(node)]) {
    expect(await revisionsOf(reader, "cup.1")).toEqual(anonymised(before, [VICTIM]));
    for (const [i, { sha256, erasures }] of (await reader.ok("GET", admin("cup.1"))).snapshots.entries())
      expect(erasures).toMatchObject([{ sha256_before: snapshots[i].sha256, sha256_after: sha256 }]);
    for (const season of ["cup.1", "cup.2"]) {
      for (const path of ["changes", "standings?version=2"].map((rest) => `/v1/seasons/${season}/${rest}`)) {
        expect(await reader.call("GET", path)).toMatchObject({ status: 200, text: expect.not.stringContaining(TRACE) });
      }
      expect(JSON.stringify(await reader.ok("GET", `/internal/v1/seasons/${season}/adjustments`))).not.toContain(TRACE);
      await expectVerified(reader, season);
    }
  }
});

test("old results are refused, those dated ahead too, and a later one starts a fresh player", async () => {
  let node = await openNode();
  await node.board("arena", { operator: "sum" });
  const sent = [node.event("past", "ana", 5, -1000), node.event("ahead", "ana", 7, 60_500)];
  await node.apply("arena", sent);
  await node.adjust("arena", [adjustment("ban", "ana", { scope: "all" })]);
  await erase(node, "ana");
  node = await restart(node);
  const refused = await node.apply("arena", [...sent, node.event("past", "ana", 5, 70_000)]);
  expect(refused.map(({ code }) => code)).toEqual(["player_erased", "player_erased", "player_erased"]);
  expect(await node.top("arena")).toEqual([]);

  await node.apply("arena", [node.event("new", "ana", 1, 60_501)]);
  expect(await node.top("arena")).toMatchObject([{ player_id: "ana", score: 1 }]);
  expect(await erase(node, "ana")).toEqual({ erased: true, seasons: 1 });
  expect(await erase(node, "ana")).toEqual({ erased: true, seasons: 0 });
});

test("an erased player's ban on every board leaves its id free on the other boards", async () => {
  const node = await openNode();
  for (const name of ["arena", "duel"]) {
    await node.board(name);
    await node.apply(name, [node.event("e", "ana", 5, -1000), node.event("e", "bo", 5, -1000)]);
  }
  const ban = (player, scope) => adjustment("ban", player, { adjustment_id: "case-1", scope });
  await node.adjust("duel", [ban("ana", "all")]);
  await node.chores();
  expect(idsOf(await node.top("arena"))).toEqual(["bo"]);
  await erase(node, "ana");
  expect(await node.adjust("duel", [ban("ana", "all")])).toMatchObject([{ code: "player_erased" }]);
  expect(await node.adjust("arena", [ban("bo", "season")])).toMatchObject([{ status: "applied" }]);
});

test.each(["arena", "duel"])(
  "a result dated ahead in %s stays refused, though another season has older ones",
  async (board) => {
    const node = await openNode();
    const sent = node.event("ahead", "ana", 7, 60_000);
    for (const name of ["arena", "duel"]) {
      await node.board(name);
      await node.apply(name, [name === board ? sent : node.event("past", "ana", 5, -1000)]);
    }
    await erase(node, "ana");
    for (const asked of [node, await restart(node)])
      expect(await asked.apply(board, [{ ...sent, event_id: "again" }])).toMatchObject([{ code: "player_erased" }]);
  },
);

test.each([1, 2])("ties keep their order whoever is erased, in any order, with %i partitions", async (partitions) => {
  const names = ["A", "a", "a\0x", "ab", "abc", "b", 'q"', "é", "\uffff", "😀", "z".repeat(128)];
  for (const order of fc.sample(fc.shuffledSubarray(names, { minLength: 8 }), { numRuns: 4, seed: partitions })) {
    const node = await openNode();
    await node.board("cup", { ties: "earliest", partitions, segments: ["region"] });
    const extras = (i) => ({ segments: { region: i % 2 ? "EU" : "NA" }, metadata: { i } });
    await node.apply(
      "cup",
      names.slice(1).map((name, i) => node.event("e", name, 5, 0, extras(i))),
    );
    await closeNow(node, "cup.1");
    await revise(node, "cup.1", [adjustment("ban", "ab"), adjustment("set", "A", { score: 5 })]);
    const before = await revisionsOf(node, "cup.1");
    for (const [i, name] of order.entries()) {
      await erase(node, name);
      for (const reader of [node, await restart(node)])
        expect(await revisionsOf(reader, "cup.1")).toEqual(anonymised(before, order.slice(0, i + 1)));
    }
    await expectVerified(node, "cup.1");
  }
});

test("an id that a stand-in leaned on goes when its own player is erased", async () => {
  const { node, filesWith } = await openInFolder();
  await node.board("cup");
  await node.apply(
    "cup",
    ["a", VICTIM, "n", "o"].map((id) => node.event("e", id, 5)),
  );
  for (const id of ["n", "o", VICTIM]) await erase(node, id);
  expect(filesWith(TRACE)).toEqual([]);
});

test("only the seasons that know the player are loaded, and they are let go again", async () => {
  let node = await openNode();
  for (let level = 0; level < 150; level++) {
    await node.board(`level${level}`);
    await node.apply(`level${level}`, [node.event("e", level % 70 === 0 ? "ana" : "bob", 1)]);
  }
  node = await restart(node);
  expect(await erase(node, "ana")).toEqual({ erased: true, seasons: 3 });
  expect(node.engine.context.loadedSeasons.size).toBe(3);
  await node.chores();
  expect(node.engine.context.loadedSeasons.size).toBe(0);
});

test("results that arrive meanwhile are kept for others, and leave no trace of the player", async () => {
  const { node, filesWith } = await openInFolder();
  await node.board("arena", { operator: "sum", partitions: 2 });
  let [rounds, erasing] = [0, true];
  const play = () => node.apply("arena", [node.event(`e${++rounds}`, "bob", 1), node.event(`e${rounds}`, VICTIM, 1)]);
  await play();
  const writers = [1, 2, 3].map(async () => {
    while (erasing) await play();
  });
  await erase(node).finally(() => (erasing = false));
  await Promise.all(writers);
  expect(await node.top("arena")).toMatchObject([{ player_id: "bob", score: rounds }]);
  expect(filesWith(TRACE)).toEqual([]);
});

test("a season that cannot be written leaves the erasure pending, and holds up nothing else", async () => {
  let badStream: number | undefined;
  const { node, filesWith } = await openInFolder({
    "ledger.rowsHolding": ({ args: [stream], proceed }) =>
      stream === badStream ? Promise.reject(new Error("bad disk")) : proceed(),
  });
  for (const board of ["broken", "sound"]) {
    await node.board(board);
    await node.apply(board, [node.event("e", VICTIM, 1), node.event("e", `${board} player`, 1)]);
  }
  badStream = (await node.engine.season("broken")).season.entry.stream;
  const { status, body } = await node.call("DELETE", `/admin/v1/players/${VICTIM}`);
  expect([status, body.detail]).toEqual([503, expect.stringContaining("bad disk")]);
  expect(await erase(node, "sound player")).toEqual({ erased: true, seasons: 1 });
  expect(await node.top("sound")).toEqual([]);

  badStream = undefined;
  await pass(node, 30_000);
  expect(filesWith(TRACE)).toEqual([]);
});

/** The same store, until its `steps`th change: that one and everything after it fails. */
function dyingAfter(store, steps) {
  return faultyStore(store, {
    "*"({ method, proceed }) {
      if (/\b(append|write|purge|drop|scrub)$/.test(method)) steps--;
      if (steps < 0) throw new Error("dead");
      return proceed();
    },
  });
}

test.each([1, 2])(
  "an erasure cut short at any step ends by itself, with %i partitions",
  async (partitions) => {
    let steps = 1;
    for (let finished = false; !finished; steps++) {
      const { node, filesWith } = await openInFolder();
      await plant(node, partitions);
      await erase(node, "n");
      const before = await revisionsOf(node, "cup.1");
      const dying = await openNode({ store: dyingAfter(node.store, steps), time: node.time });
      finished = (await dying.call("DELETE", `/admin/v1/players/${VICTIM}`)).status === 200;

      const next = await restart(node);
      await next.chores();
      expect(filesWith(TRACE), `after ${steps} steps: ${next.logged}`).toEqual([]);
      expect(await revisionsOf(next, "cup.1")).toEqual(anonymised(before, [VICTIM]));
      expect(idsOf(await next.top("cup.2"))).toEqual(["a", "b", "m", "z"]);
      await expectVerified(next, "cup.1");
    }
    expect(steps).toBeGreaterThan(10);
  },
  120_000,
);

test("a result that arrives while its player is being erased cannot be delivered again", async () => {
  const whileReading: (() => Promise<unknown>)[] = [];
  const { node } = await openInFolder({
    "documents.get": async ({ args, proceed }) => {
      if (args[0] === REMAINDER) await whileReading.pop()?.();
      return proceed();
    },
  });
  await node.board("cup");
  await node.apply("cup", [node.event("first", VICTIM, 1)]);
  const racing = node.event("racing", VICTIM, 2, 5000);
  whileReading.push(async () => expect(await node.apply("cup", [racing])).toMatchObject([{ status: "applied" }]));
  await erase(node);
  expect(whileReading).toEqual([]);
  // Under another id, as it would look once the duplicate table had forgotten it.
  expect(await node.apply("cup", [{ ...racing, event_id: "again" }])).toMatchObject([{ code: "player_erased" }]);
});
