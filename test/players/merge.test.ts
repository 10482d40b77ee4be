// Where a merge meets the rest of the product. test/engine/merge-model.test.ts covers the fold and corrections.
import { describe, expect, test } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { proveStandings } from "../../src/features/closing/proof.ts";
import { freeze } from "../../src/features/closing/snapshots.ts";
import { splitByPartition } from "../../src/index/query/merged-view.ts";
import { openNode } from "../support/engine.ts";
import { asShared, faultyStore } from "../support/faulty-store.ts";
import { claim, corrected, finished, outcomeOf, rewardsOf, settle } from "../support/paying.ts";
import { adjustment, approve, revise } from "../support/revisions.ts";
import { countEntries, sealAll } from "../support/sealing.ts";
import { admin, audit, ban, closeNow, DAY, pass, places, play } from "../support/seasons.ts";

const tryMerge = (node, from, into, more = {}) =>
  node.call("POST", `/admin/v1/players/${from}:merge`, { into, merge_id: `link-${from}`, reason: "linked", ...more });

async function merge(node, from, into, more = {}) {
  const { status, text, body } = await tryMerge(node, from, into, more);
  expect(status, text).toBe(200);
  return body;
}

const table = async (node, season = "cup") => places(await node.top(season));
const historyOf = async (node, player, season = "cup") =>
  (await node.ok("GET", `/internal/v1/seasons/${season}/players/${player}/history`)).records;

async function expectSound(node, ...seasons) {
  for (const season of seasons) expect((await audit(node, season)).differences).toEqual([]);
  expect(node.logged).toEqual([]);
}

/** With 64 partitions, two ids are nearly always apart. */
async function cup(settings = {}, scores: object = { guest: 5, ana: 7, bo: 10 }) {
  const node = await openNode();
  await node.board("cup", { operator: "sum", ...settings });
  await play(node, "cup", scores);
  return node;
}

describe.each([1, 64])("%i partitions", (partitions) => {
  test("a dry run shows what the merge then does, and the history says so", async () => {
    const node = await cup({ partitions });
    const before = { player: { rank: 3, score: 5 }, into: { rank: 2, score: 7 } };
    const seasons = [{ season_id: "cup.1", before, after: { rank: 1, score: 12 } }];
    const answer = { player_id: "guest", into: "ana", seasons };
    expect(await merge(node, "guest", "ana", { dry_run: true })).toEqual({ status: "dry_run", ...answer });
    expect(await table(node)).toEqual(["1 bo 10", "2 ana 7", "3 guest 5"]);
    expect(await merge(node, "guest", "ana")).toEqual({ status: "merged", ...answer });
    expect(await merge(node, "guest", "ana")).toMatchObject({ status: "duplicate" });
    expect(await table(node)).toEqual(["1 ana 12", "2 bo 10"]);

    const record = {
      kind: "merge",
      merge_id: "link-guest",
      merged_from: "guest",
      merged_into: "ana",
      reason: "linked",
    };
    const [step, copy] = await historyOf(node, "ana");
    expect([step, (await historyOf(node, "guest"))[0]]).toMatchObject([record, { ...record, standing: null }]);
    expect(copy).toMatchObject({ kind: "event", event_id: `${node.time.now}-5`, merged_from: "guest", score: 5 });
    const undo = { adjustment_id: "undo", kind: "revert", target_id: step.adjustment_id, reason: "mistake" };
    expect(await node.adjust("cup", [undo])).toMatchObject([{ code: "invalid_adjustment" }]);
    await expectSound(node, "cup.1");
  });

  test("an atomic batch, a rank and shared segments reach the new id", async () => {
    const node = await cup({ partitions });
    await node.board("regions", { segments: ["region"] });
    await merge(node, "guest", "ana");
    const events = [node.event("m", "guest", 1), node.event("m", "ana", 2), node.event("m", "bo", 3)];
    const { results } = await node.ok("POST", "/internal/v1/seasons/cup/scores:apply?atomic=true&rank=true", {
      events,
    });
    expect(results.map(({ status, rank }) => `${status} ${rank}`)).toEqual(["applied 1", "applied 1", "applied 2"]);
    const both = node.event("n", "guest", 100, 0, { boards: ["cup", "regions"], segments: { region: "EU" } });
    await node.ok("POST", "/internal/v1/scores:apply", { events: [both] });
    expect([await table(node), await table(node, "regions")]).toEqual([["1 ana 115", "2 bo 13"], ["1 ana 100"]]);
  });

  test("a held event waits once, and a bulk void takes each event once", async () => {
    const node = await cup({ partitions, review_above: 50 });
    await node.apply("cup", [node.event("big", "guest", 99), node.event("m", "guest", 1, 0, { match_id: "m" })]);
    await merge(node, "guest", "ana");
    const queue = async () => (await node.ok("GET", "/internal/v1/seasons/cup/reviews")).events;
    expect(await queue()).toMatchObject([{ player_id: "ana", event_id: "big", merged_from: "guest" }]);
    await node.adjust("cup", [adjustment("admit", "ana", { event_id: "big" })]);
    const bulk = { action: "void", bulk_id: "b", match_id: "m", reason: "bug" };
    const { job_id } = await node.ok("POST", "/internal/v1/seasons/cup/bulk", bulk);
    const job = () => node.ok("GET", `/internal/v1/jobs/${job_id}`);
    await expect.poll(job).toMatchObject({ state: "done", result: { records: 1, players: 1 } });
    expect([await queue(), await table(node)]).toEqual([[], ["1 ana 111", "2 bo 10"]]);
  });

  test("a merge that is cut short at any append ends by itself", async () => {
    for (let appends = 0, cut = true; cut; appends++) {
      const node = await cup({ partitions });
      let left = appends;
      const store = faultyStore(node.store, {
        "ledger.append": ({ proceed }) => (left-- > 0 ? proceed() : Promise.reject(new Error("the disk is gone"))),
      });
      cut = (await tryMerge(await openNode({ store, time: node.time }), "guest", "ana")).status !== 200;
      const restarted = await openNode({ store: node.store, time: node.time });
      await play(restarted, "cup", { guest: 100 });
      await pass(restarted, 6000);
      expect(await table(restarted)).toEqual(["1 ana 112", "2 bo 10"]);
      await expectSound(restarted, "cup.1");
    }
  });
});

test("a season that freezes between the two steps of a merge gets a revision with both histories", async () => {
  const node = await cup({ partitions: 64 }, { guest: 5, a: 7, b: 7, c: 7 });
  const { season } = await node.engine.season("cup");
  const into = ["a", "b", "c"].find((id) => partitionOf(season, id) !== partitionOf(season, "guest"));
  let left = 1;
  const store = faultyStore(node.store, {
    "ledger.append": ({ proceed }) => (left-- > 0 ? proceed() : Promise.reject(new Error("the disk is gone"))),
  });
  await tryMerge(await openNode({ store, time: node.time }), "guest", into);
  const restarted = await openNode({ store: node.store, time: node.time });
  expect((await closeNow(restarted, "cup.1")).snapshots).toHaveLength(1);
  await pass(restarted, 6000);
  expect((await restarted.ok("GET", admin("cup.1"))).snapshots).toHaveLength(2);
  expect((await table(restarted, "cup.1"))[0]).toBe(`1 ${into} 12`);
});

test("a writer that has not heard of a merge cannot give the old id its first record in a season", async () => {
  const node = await cup();
  await node.board("other");
  await play(node, "other", { bo: 1 });
  const unaware = await openNode({ store: asShared(node.store), time: node.time });
  await play(unaware, "other", { bo: 2 });
  await merge(node, "guest", "ana");
  await play(unaware, "other", { guest: 9 });
  expect(await table(unaware, "other")).toEqual(["1 ana 9", "2 bo 2"]);
});

test("an erasure ends a merge that was cut short, and leaves neither id", async () => {
  const node = await cup();
  const store = faultyStore(node.store, { "ledger.append": () => Promise.reject(new Error("the disk is gone")) });
  await tryMerge(await openNode({ store, time: node.time }), "guest", "ana");
  await node.call("DELETE", "/admin/v1/players/ana");
  for (let round = 0; round < 2; round++) await pass(node, 31_000);
  expect([await table(node), await node.store.documents.list("link", { limit: 9 })]).toEqual([["1 bo 10"], []]);
  expect(await node.store.documents.list("erasure", { limit: 9 })).not.toContainEqual(
    expect.objectContaining({ body: expect.stringContaining("ana") }),
  );
});

test("sealed rows give a merged history back, and no erasure is on record", async () => {
  const node = await cup();
  await merge(node, "guest", "ana");
  const later = Array.from({ length: 300 }, (_, i) => node.event(`e${i}`, "guest", 1));
  await node.apply("cup", later);
  await play(node, "cup", { bo: 0 });
  const history = await historyOf(node, "ana");
  await sealAll(node.store);
  expect((await countEntries(node.store)).blocks).toBeGreaterThan(0);
  const restarted = await openNode({ store: node.store, time: node.time });
  expect(await historyOf(restarted, "ana")).toEqual(history);
  expect(await restarted.apply("cup", [later[7]])).toMatchObject([{ status: "duplicate" }]);
  await expectSound(restarted, "cup.1");
  // A folder of backups drops its old points after an erasure.
  expect(await node.store.documents.list("erased", { limit: 1 })).toEqual([]);
});

test("nothing is merged while a node of release 0.1.0 takes writes", async () => {
  const { store, time } = await cup();
  const node = await openNode({ store: faultyStore(store, { "tables.hasOldWriter": () => true }), time });
  expect((await tryMerge(node, "guest", "ana")).body).toMatchObject({ detail: expect.stringContaining("0.1.0") });
  expect(await table(node)).toHaveLength(3);
});

test("chains work, and what cannot be merged is refused", async () => {
  const node = await cup();
  await merge(node, "guest", "ana");
  await merge(node, "ana", "new");
  expect(await merge(node, "bo", "guest")).toMatchObject({ into: "new" });
  await play(node, "cup", { guest: 100, ana: 1000 });
  expect(await table(node)).toEqual(["1 new 1122"]);

  await node.ok("DELETE", "/admin/v1/players/gone");
  await play(node, "cup", { rich: Number.MAX_SAFE_INTEGER });
  const refusals = [
    ["new", "new", {}, "invalid_request", "itself"],
    ["new", "guest", {}, "conflict", "circle"],
    ["guest", "cy", { merge_id: "again" }, "player_merged", "already merged"],
    ["guest", "cy", {}, "conflict", "another merge"],
    ["cy", "new", { merge_id: "link-guest" }, "conflict", "another merge"],
    ["gone", "new", {}, "player_erased", "erased"],
    ["new", "gone", {}, "player_erased", "erased"],
    ["new", "rich", {}, "score_out_of_range", "cup.1"],
  ] as const;
  for (const [from, into, more, code, words] of refusals)
    expect((await tryMerge(node, from, into, more)).body).toMatchObject({
      code,
      detail: expect.stringContaining(words),
    });
  const opposed = await Promise.all([tryMerge(node, "x", "y"), tryMerge(node, "y", "x")]);
  expect(opposed.map(outcomeOf).sort()).toEqual(["conflict", "merged"]);
  for (let i = 3; i < LIMITS.mergedIds; i++) await merge(node, `old${i}`, "new");
  expect(outcomeOf(await tryMerge(node, "one-more", "new"))).toBe("too_large");
});

test("attempts and the window hold across both histories", async () => {
  const node = await openNode();
  await node.board("tries", { operator: "sum", max_attempts: 2 });
  await node.board("form", { operator: "sum", window_days: 2 });
  for (const [player, score] of [
    ["guest", 1],
    ["ana", 10],
    ["guest", 100],
    ["ana", 1000],
  ]) {
    for (const board of ["tries", "form"]) await play(node, board, { [player]: score });
    await pass(node, 0.75 * DAY);
  }
  await merge(node, "guest", "ana");
  expect([await table(node, "tries"), await table(node, "form")]).toEqual([["1 ana 11"], ["1 ana 1100"]]);
  await merge(node, "ana", "renamed");
  await pass(node, 0.75 * DAY);
  expect(await table(node, "form")).toEqual(["1 renamed 1000"]);
  await expectSound(node, "tries.1", "form.1");
});

describe("bans", () => {
  test.each([
    ["guest", "before"],
    ["ana", "before"],
    ["guest", "after"],
    ["ana", "after"],
  ])("one on %s, made %s the merge, holds for both until it is reverted", async (banned, when) => {
    const node = await cup();
    for (const [board, player] of [
      ["frozen", "guest"],
      ["own", "ana"],
    ]) {
      await node.board(board);
      await play(node, board, { [player]: 1 });
    }
    await closeNow(node, "frozen.1");
    if (when === "after") await merge(node, "guest", "ana");
    await node.adjust("cup", [ban(banned, "all")]);
    if (when === "before") await merge(node, "guest", "ana");
    await node.board("later");
    await play(node, "later", { guest: 1 });
    const tables = () => Promise.all(["cup", "frozen.1", "own", "later"].map((season) => table(node, season)));
    expect(await tables()).toEqual([["1 bo 10"], [], [], []]);
    await node.adjust("cup", [{ adjustment_id: "r", kind: "revert", target_id: `ban-${banned}`, reason: "appeal" }]);
    expect(await tables()).toEqual([["1 ana 12", "2 bo 10"], ["1 guest 1"], ["1 ana 1"], ["1 ana 1"]]);
    await expectSound(node, "cup.1", "frozen.1");
  });

  test("one id's earlier unban does not lift the other's ban", async () => {
    const node = await cup();
    await node.adjust("cup", [ban("ana"), ban("guest", "all"), adjustment("unban", "guest", { scope: "all" })]);
    await merge(node, "guest", "ana");
    expect(await table(node)).toEqual(["1 bo 10"]);
    await node.adjust("cup", [adjustment("unban", "guest")]);
    expect(await table(node)).toEqual(["1 ana 12", "2 bo 10"]);
  });

  test("a ban for one frozen season reaches the id that stands there", async () => {
    const node = await cup();
    await closeNow(node, "cup.1");
    await merge(node, "guest", "ana");
    await revise(node, "cup.1", [ban("ana")]);
    await play(node, "cup", { guest: 1 });
    expect([await table(node, "cup.1"), await table(node)]).toEqual([["1 bo 10"], ["1 ana 1"]]);
  });
});

test("privacy is shared, then and later, and a renamed player keeps their name", async () => {
  const node = await cup();
  const profile = (player) => `/internal/v1/players/${player}/profile`;
  const flags = () => Promise.all(["guest", "ana"].map(async (id) => (await node.ok("GET", profile(id))).private));
  await node.ok("PUT", profile("guest"), { display_name: "Wren", private: true });
  await merge(node, "guest", "ana");
  expect(await node.ok("GET", profile("ana"))).toEqual({ player_id: "ana", display_name: "Wren", private: true });
  for (const hidden of [false, true]) {
    await node.ok("PUT", profile("ana"), { private: hidden });
    expect(await flags()).toEqual([hidden, hidden]);
  }
});

describe("frozen seasons", () => {
  test("keep their standings, and the new id claims what each id is owed, once", async () => {
    const node = await openNode();
    await finished(node, "cup", { guest: 9, ana: 8, bo: 7 }, { prizes: [100, 50] });
    await finished(node, "solo", { guest: 9 }, { prizes: [7] });
    await claim(node, "solo.1", "guest", "early");
    expect((await merge(node, "guest", "ana")).seasons).toEqual([]);
    expect(await table(node, "cup.1")).toEqual(["1 guest 9", "2 ana 8", "3 bo 7"]);
    expect(await rewardsOf(node, "ana")).toMatchObject([
      { season_id: "solo.1", merged_from: "guest", claimed: true },
      { season_id: "cup.1", amount: 50, claimed: false },
      { season_id: "cup.1", amount: 100, merged_from: "guest", claimed: false },
    ]);
    const racing = await Promise.all(["a", "a", "b", "c"].map((id) => claim(node, "cup.1", "ana", id)));
    const paid = racing.filter(({ body }) => body.status === "claimed").map(({ body }) => body.amount);
    expect(paid.sort()).toEqual([100, 50]);
    const again = [
      claim(node, "cup.1", "guest", "d"),
      claim(node, "solo.1", "ana", "e"),
      claim(node, "solo.1", "ana", "early"),
    ];
    expect((await Promise.all(again)).map(outcomeOf)).toEqual(["already_claimed", "already_claimed", "duplicate"]);
    expect(await rewardsOf(node, "ana", "&unclaimed=true")).toEqual([]);
    await expectSound(node, "cup.1");
  });

  test.each(["before", "after"])("carry both totals over, when merged %s the carry-over", async (when) => {
    const node = await cup({ carry_over: true });
    await node.ok("POST", admin("cup.1", "/close"), { grace_seconds: 1 });
    if (when === "before") await freezeOnly(node, "cup.1");
    else await pass(node, 2000).then(() => settle(node));
    await merge(node, "guest", "ana");
    await settle(node);
    expect(await table(node, "cup.2")).toEqual(["1 ana 12", "2 bo 10"]);
    await revise(node, "cup.1", [adjustment("set", "guest", { score: 50 })]);
    await settle(node);
    expect(await table(node, "cup.2")).toEqual(["1 ana 57", "2 bo 10"]);
    await revise(node, "cup.1", [
      adjustment("void", "ana", { event_id: (await historyOf(node, "ana", "cup.1"))[0].event_id }),
    ]);
    await settle(node);
    expect(await table(node, "cup.2")).toEqual(["1 ana 50", "2 bo 10"]);
    await expectSound(node, "cup.1", "cup.2");
  });

  test.each([1, 64])("give a series the points of both ids, through revisions: %i partitions", async (partitions) => {
    const node = await openNode();
    await node.board("title", { operator: "sum", partitions, series: { sources: ["gp-*"], points: [25, 18, 15] } });
    await finished(node, "gp-1", { guest: 9, ana: 8, bo: 7 });
    await settle(node);
    await node.board("gp-2");
    await play(node, "gp-2", { guest: 9, ana: 8 });
    await closeNow(node, "gp-2.1");
    await merge(node, "guest", "ana");
    await approve(node, "gp-2.1", 1);
    await settle(node);
    expect(await table(node, "title")).toEqual(["1 ana 86", "2 bo 15"]);
    for (const season of ["gp-1.1", "gp-2.1"]) await corrected(node, season, [adjustment("set", "bo", { score: 99 })]);
    await settle(node);
    expect(await table(node, "title")).toEqual(["1 ana 66", "2 bo 50"]);
    await expectSound(node, "title.1");
  });
});

describe("leagues", () => {
  const league = { divisions: ["bronze", "silver"], size: 2, promote: 1, demote: 1 };
  const seatOf = (node, player) => node.ok("GET", `/v1/seasons/cup/players/${player}/league`);

  test("a renamed player keeps their seat, and two seated ids keep one", async () => {
    const node = await cup({ league }, { guest: 5, bo: 10, ana: 7, cy: 1 });
    await merge(node, "guest", "wren");
    expect(await seatOf(node, "wren")).toMatchObject({ cohort: "bronze-1", entries: [{ score: 10 }, { score: 5 }] });
    await merge(node, "wren", "ana");
    await play(node, "cup", { di: 1 });
    const cohorts = await Promise.all(["ana", "bo", "di"].map((id) => seatOf(node, id)));
    expect(cohorts.map(({ cohort, entries }) => `${cohort} ${entries.length}`)).toEqual([
      "bronze-2 2",
      "bronze-1 1",
      "bronze-3 1",
    ]);
    await expectSound(node, "cup.1");
  });

  test.each(["before", "after"])("the higher division is kept, when merged %s the placing", async (when) => {
    const node = await cup({ league }, { guest: 9, ana: 7 });
    await node.ok("POST", admin("cup.1", "/close"), { grace_seconds: 1 });
    if (when === "before") await freezeOnly(node, "cup.1");
    else await pass(node, 2000).then(() => settle(node));
    await play(node, "cup", { ana: 1 });
    await merge(node, "guest", "ana");
    await settle(node);
    expect(await seatOf(node, "ana")).toMatchObject({ cohort: "silver-1", previous: { rank: 1, zone: "promote" } });
    await expectSound(node, "cup.1", "cup.2");
  });
});

function partitionOf(season, playerId) {
  return splitByPartition([playerId], season.seed, season.rules.partitions).findIndex((share) => share.length > 0);
}

/** Freezes a closed season without the closer, which would hand its standings on at once. */
async function freezeOnly(node, seasonId) {
  node.time.now += 2000;
  const { board, season } = await node.engine.season(seasonId);
  const proved = await proveStandings(node.engine, board, season.entry, new AbortController().signal);
  await freeze(node.engine, board, season.entry, proved);
}
