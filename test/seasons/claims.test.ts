import { expect, test } from "vitest";
import { openNode, START } from "../support/engine.ts";
import { asShared, faultyStore } from "../support/faulty-store.ts";
import { claim, claimsOf, corrected, finished, outcomeOf, rewardsOf, settle } from "../support/paying.ts";
import { adjustment, approve } from "../support/revisions.ts";
import { admin, audit, closeNow, DAY, pass, play } from "../support/seasons.ts";

const TERMS = { prizes: [100, 50], brackets: [{ name: "gold", max_rank: 1 }] };
const storedClaims = (node) => node.store.documents.list("claim", { limit: 100 });

async function cup(settings = {}) {
  const node = await openNode();
  await finished(node, "cup", { ana: 9, bo: 8, cy: 7 }, { ...TERMS, ...settings });
  return node;
}

/** A second node, whose first write to the catalog waits for `meanwhile`. */
function interrupted(node, meanwhile) {
  const waiting = [meanwhile];
  const store = faultyStore(node.store, {
    async "documents.write"({ args: [changes], proceed }) {
      if (changes[0].kind === "claim") await waiting.pop()?.();
      return proceed();
    },
  });
  return openNode({ store: asShared(store), time: node.time });
}

test.each([1, 3])("a reward is claimed once, across revisions: %i partitions", async (partitions) => {
  const node = await cup({ partitions });
  const first = { season_id: "cup.1", player_id: "ana", revision: 1, rank: 1, bracket: "gold", amount: 100 };
  const racing = await Promise.all(["a", "a", "b", "c"].map((id) => claim(node, "cup.1", "ana", id)));
  expect(racing.map(outcomeOf)).toEqual(["claimed", "duplicate", "already_claimed", "already_claimed"]);
  expect([racing[0].body, racing[2].status]).toEqual([{ status: "claimed", ...first }, 409]);
  expect(await claim(node, "cup.1", "cy")).toMatchObject({ status: 404, body: { code: "no_reward" } });
  await claim(node, "cup.1", "bo");

  await node.adjust("cup.1", [adjustment("ban", "ana")]);
  await node.ok("POST", admin("cup.1", "/snapshots"));
  expect(outcomeOf(await claim(node, "cup.1", "cy"))).toBe("no_reward");
  expect(await claimsOf(node, "cup.1", "&differing=true")).toEqual([]);
  await approve(node, "cup.1", 2);
  expect((await claim(node, "cup.1", "ana", "a")).body).toEqual({ status: "duplicate", ...first });
  expect(outcomeOf(await claim(node, "cup.1", "bo", "again"))).toBe("already_claimed");
  expect((await claim(node, "cup.1", "cy")).body).toMatchObject({ revision: 2, rank: 2, bracket: null, amount: 50 });
  expect((await claimsOf(node, "cup.1")).map(({ claim_id }) => claim_id)).toEqual(["a", "pay-bo", "pay-cy"]);
  expect(await claimsOf(node, "cup.1", "&differing=true")).toMatchObject([
    { player_id: "ana", amount: 100, new_amount: 0, new_rank: null, new_revision: 2 },
    { player_id: "bo", amount: 50, new_amount: 100, new_bracket: "gold" },
  ]);
  expect(await rewardsOf(node, "ana")).toMatchObject([{ revision: 1, amount: 100, claimed: true }]);
  expect((await audit(node, "cup.1")).differences).toEqual([]);
});

test("a claim needs a full season id and an approved revision, and takes any player id", async () => {
  const node = await openNode();
  await node.board("cup", TERMS);
  await play(node, "cup", { "a/b:claim": 1 });
  expect(outcomeOf(await claim(node, "cup.1", "a/b:claim"))).toBe("no_reward");
  await closeNow(node, "cup.1");
  expect(outcomeOf(await claim(node, "cup.1", "a/b:claim"))).toBe("no_reward");
  await approve(node, "cup.1", 1);
  for (const name of ["cup", "cup.previous"]) expect((await claim(node, name, "a/b:claim")).status).toBe(400);
  expect(outcomeOf(await claim(node, "cup.1", "a/b:claim"))).toBe("claimed");
});

test.each([false, true])("a node dies around a claim's write, which was made: %s", async (isMade) => {
  const node = await cup();
  const dying = faultyStore(node.store, {
    async "documents.write"({ args: [changes], proceed }) {
      if (changes[0].kind !== "claim") return proceed();
      if (isMade) await proceed();
      throw new Error("killed");
    },
  });
  expect((await claim(await openNode({ store: dying, time: node.time }), "cup.1", "ana")).status).toBe(500);
  const heir = await openNode({ store: node.store, time: node.time });
  expect(outcomeOf(await claim(heir, "cup.1", "ana"))).toBe(isMade ? "duplicate" : "claimed");
  expect(await claimsOf(heir, "cup.1")).toHaveLength(1);
});

test.each([
  ["an approval", (node) => corrected(node, "cup.1", [adjustment("ban", "ana")]), "no_reward"],
  ["an erasure", (node) => node.ok("DELETE", "/admin/v1/players/ana"), "no_reward"],
  ["a deletion", (node) => node.ok("DELETE", "/admin/v1/boards/cup?confirm=cup"), "board_not_found"],
])("a claim that %s overtakes is decided again", async (_, meanwhile, code) => {
  const node = await cup();
  expect(outcomeOf(await claim(await interrupted(node, () => meanwhile(node)), "cup.1", "ana"))).toBe(code);
  expect(JSON.stringify(await storedClaims(node))).not.toContain("pay-ana");
});

test("erasure takes the id out of a claim, and the id cannot claim again", async () => {
  const node = await cup();
  await claim(node, "cup.1", "ana");
  for (const player of ["ana", "bo", "ana"]) await node.ok("DELETE", `/admin/v1/players/${player}`);
  expect(await claimsOf(node, "cup.1")).toMatchObject([{ player_id: null, claim_id: null, rank: 1, amount: 100 }]);
  expect(JSON.stringify(await storedClaims(node))).not.toContain("pay-ana");
  for (const player of ["ana", "bo", "cy"]) expect(outcomeOf(await claim(node, "cup.1", player))).toBe("no_reward");

  await pass(node, 1000);
  await corrected(node, "cup.1", [adjustment("set", "ana", { score: 20 }), adjustment("set", "bo", { score: 10 })]);
  expect(outcomeOf(await claim(node, "cup.1", "ana"))).toBe("already_claimed");
  expect(await rewardsOf(node, "ana")).toEqual([]);
  expect(outcomeOf(await claim(node, "cup.1", "bo"))).toBe("claimed");
  expect((await audit(node, "cup.1")).differences).toEqual([]);
});

test.each([
  [{ amount: 101 }, /amount 101, but revision 1 gives rank 1, bracket gold and amount 100/],
  [{ rank: 2 }, /has rank 2/],
  [{ revision: 2 }, /never approved/],
  [{ player: 1, rank: 2, amount: 50, bracket: undefined }, /filed under another player/],
  [{ player: 99 }, /names no player/],
])("verify finds a claim that was changed: %j", async (change, finding) => {
  const node = await cup();
  await claim(node, "cup.1", "ana");
  const [{ kind, key, body }] = await storedClaims(node);
  await node.store.documents.write([{ kind, key, body: JSON.stringify({ ...JSON.parse(body), ...change }) }]);
  expect(await audit(node, "cup.1")).toMatchObject({
    ok: false,
    differences: expect.arrayContaining([expect.stringMatching(finding)]),
  });
});

test.each([
  [["claim"], 1, /^1 claim.* gone, among them that of player number [01]$/],
  [["claim"], 2, /^2 claim.* gone/],
  [["claim count"], 1, /was never counted/],
  [["claim", "claim count"], 2, /the counters of the claims are gone/],
])("verify finds that documents of %j were deleted: %i", async (kinds, limit, finding) => {
  const node = await cup();
  for (const player of ["ana", "bo"]) await claim(node, "cup.1", player);
  await node.ok("DELETE", "/admin/v1/players/bo");
  expect((await audit(node, "cup.1")).differences).toEqual([]);
  for (const kind of kinds) {
    const stored = (await node.store.documents.list(kind, { limit: 10 })).filter(({ body }) => body.includes("player"));
    for (const { key } of stored.slice(0, limit)) await node.store.documents.purge(kind, key);
  }
  expect((await audit(node, "cup.1")).differences).toEqual([expect.stringMatching(finding)]);
});

test("a claim that was deleted and paid again is still missed", async () => {
  const node = await cup();
  await claim(node, "cup.1", "ana");
  await node.store.documents.purge("claim", (await storedClaims(node))[0].key);
  expect(outcomeOf(await claim(node, "cup.1", "ana", "again"))).toBe("claimed");
  expect((await audit(node, "cup.1")).differences).toEqual([expect.stringMatching(/gone, .* player number 0$/)]);
});

test("rewards lapse with retention, and a season that is opened again pays nobody", async () => {
  const node = await openNode();
  const season = "cup.2027-03-10";
  await node.board("cup", { ...TERMS, schedule: { every: "day" }, auto_approve: true, retention_days: 1 });
  const events = [node.event("e", "ana", 9), node.event("e", "bo", 8)];
  await node.apply("cup", events);
  await pass(node, DAY);
  expect(outcomeOf(await claim(node, season, "ana"))).toBe("claimed");
  expect(await rewardsOf(node, "bo", "&unclaimed=true")).toHaveLength(1);
  for (let day = 0; day < 4; day++) await pass(node, DAY);
  expect([await storedClaims(node), await rewardsOf(node, "bo")]).toEqual([[], []]);
  expect(await node.store.documents.list("claim count", { limit: 1 })).toEqual([]);
  expect(outcomeOf(await claim(node, season, "bo"))).toBe("season_not_found");

  await node.ok("PATCH", "/admin/v1/boards/cup", { retention_days: null, grace_seconds: 30 * 86_400 });
  expect(await node.apply("cup", events)).toMatchObject([{ season_id: season, status: "applied" }, {}]);
  await pass(node, 31 * DAY);
  expect((await node.ok("GET", admin(season))).status).toBe("FINAL");
  expect((await claim(node, season, "ana", "new")).body).toMatchObject({
    code: "no_reward",
    detail: expect.stringContaining("retention"),
  });
  expect(await rewardsOf(node, "ana")).toEqual([]);
});

test("a withdrawn revision pays nothing more, and what it paid is listed as differing", async () => {
  const time = { now: START };
  let leap = 0;
  const node = await openNode({ time, uptime: () => time.now - leap });
  const jump = (by) => {
    leap += by;
    return pass(node, by).then(() => settle(node));
  };
  const season = "cup.2027-03-10";
  await node.board("cup", { ...TERMS, schedule: { every: "day" }, auto_approve: true, grace_seconds: 0 });
  await play(node, "cup", { ana: 9, bo: 8 });
  await jump(DAY);
  expect(outcomeOf(await claim(node, season, "ana"))).toBe("claimed");
  expect(await rewardsOf(node, "bo")).toHaveLength(1);
  await jump(-DAY);
  expect([outcomeOf(await claim(node, season, "bo")), await rewardsOf(node, "bo")]).toEqual(["no_reward", []]);
  expect(await claimsOf(node, season, "&differing=true")).toMatchObject([{ new_revision: null, new_amount: 0 }]);
  await pass(node, DAY);
  expect(outcomeOf(await claim(node, season, "ana", "new"))).toBe("already_claimed");
  expect(await claimsOf(node, season, "&differing=true")).toEqual([]);
  expect((await audit(node, season)).differences).toEqual([]);
});

test("a player's own token lists what they are owed, newest first, on the boards that it covers", async () => {
  const node = await cup();
  await finished(node, "unpaid", { ana: 1 });
  for (const board of ["lap-1", "lap-2", "lap-3"]) await finished(node, board, { ana: 1, bo: 2 }, { prizes: [9, 4] });
  await node.ok("PUT", "/internal/v1/players/ana/profile", { private: true });
  await claim(node, "lap-2.1", "ana");
  const seasons = async (query) => (await rewardsOf(node, "ana", query)).map(({ season_id }) => season_id);
  expect(await seasons("")).toEqual(["lap-3.1", "lap-2.1", "lap-1.1", "cup.1"]);
  await node.ok("DELETE", "/admin/v1/boards/lap-3?confirm=lap-3");
  expect(await seasons("&unclaimed=true")).toEqual(["lap-1.1", "cup.1"]);
  expect(await seasons("&board=lap-*")).toEqual(["lap-2.1", "lap-1.1"]);

  const { token } = await node.ok("POST", "/internal/v1/players/ana/tokens", { boards: ["cup"] });
  const own = await node.call("GET", "/v1/players/ana/rewards", undefined, { authorization: `Bearer ${token}` });
  expect(own.body.rewards).toEqual([
    { season_id: "cup.1", revision: 1, rank: 1, bracket: "gold", amount: 100, claimed: false, claimed_at: null },
  ]);
  expect(await rewardsOf(node, "cy")).toEqual([]);
  await corrected(node, "cup.1", [adjustment("ban", "bo")]);
  expect(await rewardsOf(node, "cy")).toMatchObject([{ revision: 2, amount: 50 }]);
});
