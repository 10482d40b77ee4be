import fc from "fast-check";
import { expect, test } from "vitest";
import { CLAIM } from "../../src/features/rewards/claim-documents.ts";
import { openNode } from "../support/engine.ts";
import { naiveRewards } from "../support/naive-rewards.ts";
import { claim, claimsOf, corrected, finished, outcomeOf, rewardsOf, settle } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { admin, audit, closeNow, pass, play } from "../support/seasons.ts";

const league = { divisions: ["low", "mid", "high"], size: 5, promote: 2, demote: 1 };
const teamBrackets = [
  { name: "first", max_rank: 1 },
  { name: "half", top_percent: 50 },
];
const teams = { segment: "clan", best: 2, min_members: 2, brackets: teamBrackets };
const LEAGUE = {
  league,
  brackets: [
    { name: "crown", max_rank: 1, division: "high" },
    { name: "badge", top_percent: 25 },
  ],
  prizes: [{ division: "mid", amounts: [50, 21, 10] }, { amounts: [7] }],
};
const TEAMS = { teams, brackets: [{ name: "badge", max_rank: 2 }] };
const TUPLE = { columns: [{ name: "wins" }, { name: "time", order: "asc" }] };

const inAnyOrder = (list) => list.map((item) => JSON.stringify(item, Object.keys(item).sort())).sort();
const payOf = (reward) => [reward?.bracket ?? null, reward?.amount ?? 0, reward?.team_bracket ?? null];
const isOwed = (reward) => payOf(reward).some(Boolean);
const samePay = (a, b) => `${payOf(a)}` === `${payOf(b)}`;

/** At most one player is erased, so a null id names the same player in both. */
function naiveDifferences(before, after, { prizes, teams }) {
  const players = new Set([...before, ...after].map(({ player_id }) => player_id));
  return [...players].flatMap((player_id) => {
    const [was, is] = [before, after].map((all) => all.find((reward) => reward.player_id === player_id));
    if (samePay(was, is) && was?.zone === is?.zone) return [];
    const both = (field, none: any = null) => ({
      [`old_${field}`]: was?.[field] ?? none,
      [`new_${field}`]: is?.[field] ?? none,
    });
    const { division, cohort } = is ?? was;
    return {
      player_id,
      ...both("bracket"),
      ...both("rank"),
      ...(prizes && both("amount", 0)),
      ...(teams && both("team_bracket")),
      ...(cohort && { division, cohort, ...both("zone") }),
    };
  });
}

test.each<any>([
  { ...LEAGUE, ties: "shared" },
  { ...LEAGUE, ties: "dense", ...TUPLE },
  { ...LEAGUE, ties: "earliest", order: "asc", prizes: [9, 4] },
  { ...TEAMS, ties: "shared", ...TUPLE },
  { ...TEAMS, ties: "dense", order: "asc", prizes: [9, 4] },
  { ...TEAMS, ties: "earliest", brackets: [], teams: { segment: "clan", brackets: teamBrackets } },
  { ...TEAMS, ...LEAGUE, ties: "shared" },
])("lists, differences and claims agree with a naive computation: %#", async (settings) => {
  const node = await openNode();
  await node.board("cup", { ...settings, segments: ["clan"] });
  const players = Array.from({ length: 23 }, (_, i) => `p${i}`);
  // Two earlier seasons spread a league's players over its divisions.
  const seasons = settings.league ? [1, 2, 3] : [1];
  for (const seed of seasons) {
    const draws = fc.sample(fc.tuple(fc.nat(5), fc.nat(6)), { numRuns: players.length, seed, unbiased: true });
    const events = draws.map(([score, clan], i) =>
      node.event(`e${seed}`, players[i], settings.columns ? [score >> 1, score & 1] : score, -1 - (i % 4), {
        segments: clan > 0 ? { clan: `c${clan}` } : undefined,
      }),
    );
    await node.apply(`cup.${seed}`, events);
    await closeNow(node, `cup.${seed}`);
    await settle(node);
  }
  const season = `cup.${seasons.length}`;
  const at = (revision, rest) => admin(season, `/snapshots/${revision}/${rest}`);
  const due = async (revision) => naiveRewards(await lines(node, at(revision, "standings")), settings);
  await approve(node, season, 1);

  const first = await due(1);
  if (settings.league) expect(new Set(first.map(({ division }) => division)).size).toBe(3);
  if (settings.teams) expect(first.some((one) => one.team_bracket && !one.bracket && !one.amount)).toBe(true);
  const early = first.filter((reward, i) => isOwed(reward) && i % 2 === 0);
  for (const { score: _, ...reward } of early)
    expect((await claim(node, season, reward.player_id)).body).toEqual({
      status: "claimed",
      season_id: season,
      revision: 1,
      amount: 0,
      ...reward,
    });

  const [cheat, erased] = [first[0], first.findLast((reward) => isOwed(reward) && !early.includes(reward))];
  await corrected(node, season, [
    adjustment("ban", cheat.player_id),
    adjustment("ban", first.at(-1).player_id),
    adjustment("set", first[12].player_id, { score: cheat.score }),
    adjustment("move", first[3].player_id, { segments: { clan: "c1" } }),
  ]);
  await node.ok("DELETE", `/admin/v1/players/${erased.player_id}`);
  await settle(node);

  const [before, after] = [await due(1), await due(2)];
  expect(inAnyOrder(before)).toEqual(
    inAnyOrder(first.map((one) => (one === erased ? { ...one, player_id: null } : one))),
  );
  for (const [i, rewards] of [before, after].entries()) {
    expect(inAnyOrder(await lines(node, at(i + 1, "rewards")))).toEqual(inAnyOrder(rewards.filter(isOwed)));
    for (const reward of rewards.filter(({ player_id }) => player_id))
      expect(await node.ok("GET", at(i + 1, `rewards/${reward.player_id}`))).toEqual({
        season_id: season,
        revision: i + 1,
        ...reward,
      });
  }
  for (const [from, to, was, is] of [
    [1, 2, before, after],
    [2, 1, after, before],
  ]) {
    const expected = naiveDifferences(was, is, settings);
    expect(expected.length).toBeGreaterThan(1);
    expect(inAnyOrder(await lines(node, at(to, `differences?from=${from}`)))).toEqual(inAnyOrder(expected));
  }

  const now = (player) => after.find(({ player_id }) => player_id === player);
  const differing = await claimsOf(node, season, "&differing=true");
  expect(
    differing.map((one) => `${one.player_id} ${[one.new_bracket, one.new_amount, one.new_team_bracket]}`).sort(),
  ).toEqual(
    early
      .flatMap((one) => (samePay(one, now(one.player_id)) ? [] : `${one.player_id} ${payOf(now(one.player_id))}`))
      .sort(),
  );
  for (const player of players) {
    const hasClaimed = early.some(({ player_id }) => player_id === player);
    const owed = !hasClaimed && isOwed(now(player));
    expect((await rewardsOf(node, player, "&unclaimed=true")).map(payOf)).toEqual(owed ? [payOf(now(player))] : []);
    const outcome = outcomeOf(await claim(node, season, player, "second"));
    expect(outcome).toBe(hasClaimed ? "already_claimed" : owed ? "claimed" : "no_reward");
  }
  expect((await audit(node, season)).differences).toEqual([]);
});

test("in a league a segment chooses players, who keep their ranks in their cohorts", async () => {
  const node = await openNode();
  await node.board("cup", { league: { ...league, size: 3 }, prizes: [9, 4], segments: ["region"] });
  await play(node, "cup", { ana: 9 }, { segments: { region: "NA" } });
  await play(node, "cup", { bo: 8, cy: 7, di: 1 }, { segments: { region: "EU" } });
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  const path = admin("cup.1", "/snapshots/1/rewards");
  const paid = async (segment) =>
    (await lines(node, `${path}?segment=${segment}`)).map((one) => `${one.player_id} ${one.amount}`);
  const { cohort } = await node.ok("GET", `${path}/di`);
  expect(await paid("region:EU")).toEqual(["bo 4", "di 9"]);
  expect(await paid("division:low")).toEqual(["ana 9", "bo 4", "di 9"]);
  expect(await paid(`cohort:${cohort}`)).toEqual(["di 9"]);
  expect([await paid("division:mid"), await paid("cohort:none")]).toEqual([[], []]);
  expect(await node.ok("GET", `${path}/bo?segment=region:EU`)).toMatchObject({ rank: 2, amount: 4 });
  expect((await node.call("GET", `${path}?segment=planet:mars`)).status).toBe(400);
});

test("a segment's name alone is the player's own", async () => {
  const node = await openNode();
  await node.board("cup", { prizes: [9, 4], segments: ["region"] });
  await play(node, "cup", { ana: 9 });
  await play(node, "cup", { bo: 8 }, { segments: { region: "EU" } });
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  const own = async (player) =>
    (await node.call("GET", admin("cup.1", `/snapshots/1/rewards/${player}?segment=region`))).body;
  expect([await own("bo"), await own("ana")]).toMatchObject([{ rank: 1, amount: 9 }, { code: "not_ranked" }]);
});

test("a league pays players who were ranked before their seats were known, or only by a correction", async () => {
  const node = await openNode();
  await node.board("cup", { league, prizes: [9, 4] });
  await play(node, "cup", { ana: 1 });
  await node.ok("POST", admin("cup.1", "/close"), { grace_seconds: 60 });
  await pass(node, 2000);
  await play(node, "cup.2", { ana: 5, bo: 4 });
  await closeNow(node, "cup.2");
  await pass(node, 60_000);
  await settle(node);
  await corrected(node, "cup.2", []);
  const paid = async () =>
    (await lines(node, admin("cup.2", "/snapshots/latest/rewards"))).map(
      (one) => `${one.player_id} ${one.division} ${one.amount}`,
    );
  expect(await paid()).toEqual(["bo low 9", "ana mid 9"]);
  await corrected(node, "cup.2", [adjustment("set", "cy", { score: 1 })]);
  expect(await paid()).toEqual(["bo low 9", "cy low 4", "ana mid 9"]);
});

test("lists are whole past a page of cohorts, and of a team's members", async () => {
  const node = await openNode();
  const scores = Object.fromEntries(Array.from({ length: 2050 }, (_, i) => [`p${i}`, i]));
  const settings = { league: { ...league, size: 2, promote: 1 }, prizes: [1], teams, segments: ["clan"] };
  await finished(node, "cup", scores, settings, { segments: { clan: "all" } });
  const paid = await lines(node, admin("cup.1", "/snapshots/1/rewards"));
  expect(paid.map(({ player_id }) => player_id).sort()).toEqual(Object.keys(scores).sort());
  expect(paid.filter(({ amount }) => amount === 1)).toHaveLength(1025);
});

test("a season keeps its team brackets, and a revision can bring others", async () => {
  const node = await openNode();
  const paid = async (revision) =>
    (await lines(node, admin("cup.1", `/snapshots/${revision}/rewards`))).map((one) => one.team_bracket);
  await finished(
    node,
    "cup",
    { ana: 9 },
    { segments: ["clan"], teams: { segment: "clan" } },
    { segments: { clan: "red" } },
  );
  await node.ok("PATCH", "/admin/v1/boards/cup", { teams: { brackets: teamBrackets } });
  await corrected(node, "cup.1", []);
  await corrected(node, "cup.1", [], { team_brackets: [{ name: "cup", max_rank: 1 }] });
  await corrected(node, "cup.1", [adjustment("set", "ana", { score: 5 })]);
  await corrected(node, "cup.1", [], { team_brackets: [] });
  expect(await Promise.all([1, 2, 3, 4, 5].map(paid))).toEqual([[], ["first"], ["cup"], ["cup"], []]);
});

test.each([
  [{ league }, { brackets: [{ name: "crown", max_rank: 1, division: "top" }] }, "division top"],
  [{ league }, { prizes: [{ division: "top", amounts: [1] }] }, "division top"],
  [{}, { prizes: [{ division: "low", amounts: [1] }] }, "division low"],
  [{}, { team_brackets: teamBrackets }, "ranks teams"],
])("a revision's terms must fit its season: %#", async (settings, terms, reason) => {
  const node = await openNode();
  await finished(node, "cup", { ana: 9 }, settings);
  const { status, body } = await node.call("POST", admin("cup.1", "/snapshots"), terms);
  expect([status, body.detail]).toEqual([400, expect.stringContaining(reason)]);
});

test.each([
  ['"first"', '"half"', "team bracket half"],
  ['"promote"', '"stay"', "zone stay"],
])("verify finds a claim in which %s became %s", async (was, is, reported) => {
  const node = await openNode();
  await finished(node, "cup", { ana: 9, bo: 8 }, { league, teams, segments: ["clan"] }, { segments: { clan: "red" } });
  await claim(node, "cup.1", "ana");
  const [{ key, body }] = await node.store.documents.list(CLAIM, { limit: 1 });
  await node.store.documents.write([{ kind: CLAIM, key, body: body.replace(was, is) }]);
  expect((await audit(node, "cup.1")).differences).toEqual([expect.stringContaining(reported)]);
});
