// Where a league meets the rest of the product. league-model.test.ts covers scores, corrections and revisions.
import { expect, test } from "vitest";
import { catchUp } from "../../src/engine/ledger/replay.ts";
import { zoneOf } from "../../src/rules/leagues/zones.ts";
import { RowReader } from "../../src/store/ledger/row-reader.ts";
import { openNode } from "../support/engine.ts";
import { corrected, finished, settle } from "../support/paying.ts";
import { adjustment, lines } from "../support/revisions.ts";
import { admin, audit, ban, closeNow, DAY, MINUTE, pass, play } from "../support/seasons.ts";

const LEAGUE = { divisions: ["bronze", "silver", "gold"], size: 3, promote: 1, demote: 1 };

async function cup(settings = {}, scores: object = { ana: 30, bo: 20, cy: 10 }) {
  const node = await openNode();
  await node.board("cup", { league: LEAGUE, ...settings });
  await play(node, "cup", scores);
  return node;
}

const leagueOf = (node, player, season = "cup") => node.ok("GET", `/v1/seasons/${season}/players/${player}/league`);
const divisionsOf = (node, ...players) => Promise.all(players.map(async (id) => (await leagueOf(node, id)).division));

async function rollOver(node, season) {
  await closeNow(node, season);
  await settle(node);
  await pass(node, 2000);
}

test("a cohort that is not full moves its share, and the ends of the ladder stay", () => {
  const league = { ...LEAGUE, size: 30, promote: 7, demote: 5 };
  const zones = (division, n) => Array.from({ length: n }, (_, i) => zoneOf(league, division, i + 1, n)[0]).join("");
  expect(zones("silver", 30)).toBe("p".repeat(7) + "s".repeat(18) + "d".repeat(5));
  expect([1, 5, 6, 12].map((n) => zones("silver", n))).toEqual(["p", "ppsss", "ppsssd", "pppsssssssdd"]);
  expect([zones("bronze", 6), zones("gold", 6)]).toEqual(["ppssss", "sssssd"]);
});

test("a cheat who is found after the close gives way to the runner-up", async () => {
  const node = await cup();
  await rollOver(node, "cup.1");
  expect(await divisionsOf(node, "ana", "bo")).toEqual(["silver", "bronze"]);
  await corrected(node, "cup.1", [ban("ana")]);
  await settle(node);
  expect(await leagueOf(node, "ana")).toMatchObject({ division: "bronze", previous: null });
  const previous = { season_id: "cup.1", division: "bronze", rank: 1, zone: "promote" };
  expect(await leagueOf(node, "bo")).toMatchObject({ division: "silver", cohort: null, entries: [], previous });
});

test("a placement ranks nobody, and shows in no history, feed or export", async () => {
  const node = await cup({ max_attempts: 1 });
  await rollOver(node, "cup.1");
  expect(await node.top("cup.2")).toEqual([]);
  expect(await lines(node, "/v1/seasons/cup.2/standings")).toEqual([]);
  expect((await node.ok("GET", "/v1/seasons/cup.2/changes")).changes).toEqual([]);
  const history = async () => (await node.ok("GET", "/internal/v1/seasons/cup.2/players/ana/history")).records;
  expect(await history()).toEqual([]);
  expect(await play(node, "cup.2", { ana: 5 })).toMatchObject([{ status: "applied" }]);
  expect(await history()).toMatchObject([{ kind: "event" }]);
});

test("a result before the freeze counts at once, and its seat follows", async () => {
  const node = await cup();
  await rollOver(node, "cup.1");
  await play(node, "cup", { ana: 1 });
  await node.ok("POST", admin("cup.2", "/close"), { grace_seconds: 60 });
  await pass(node, 2000);
  await play(node, "cup", { ana: 2, dee: 1 });
  expect(await node.top("cup")).toHaveLength(2);
  expect(await leagueOf(node, "ana")).toMatchObject({ season_id: "cup.3", division: "silver", cohort: null });
  await pass(node, MINUTE);
  expect((await node.top("cup")).map(({ segments }) => segments.cohort)).toEqual(["gold-1", "bronze-1"]);
  const { changes } = await node.ok("GET", "/v1/seasons/cup.3/changes");
  expect(changes.slice(2)).toMatchObject(["ana", "dee"].map((player_id) => ({ player_id, event_id: null })));
});

test("a division outlasts missed seasons, an outage and the retention", async () => {
  const before = await cup({ schedule: { every: "day" }, retention_days: 2, auto_approve: true });
  for (let day = 0; day < 2; day++) {
    await pass(before, DAY);
    await settle(before);
  }
  const node = await openNode({ store: before.store, time: { now: before.time.now + 10 * DAY } });
  for (let round = 0; round < 12; round++) await pass(node, MINUTE);
  await pass(node, DAY / 4);
  expect((await node.call("GET", admin("cup.2027-03-10"))).status).toBe(404);
  await play(node, "cup", { ana: 1 });
  const previous = { season_id: "cup.2027-03-10", rank: 1 };
  expect(await leagueOf(node, "ana")).toMatchObject({ cohort: "silver-1", previous });
});

test("a league that nobody has played opens no seasons, and seats its first player", async () => {
  const node = await openNode();
  await node.board("cup", { league: LEAGUE, schedule: { every: "day" } });
  await node.top("cup");
  await pass(node, 3 * DAY);
  await settle(node);
  expect((await node.engine.boards.get("cup")).seasons).toHaveLength(1);
  await play(node, "cup", { ana: 1 });
  await settle(node);
  expect(await leagueOf(node, "ana")).toMatchObject({ cohort: "bronze-1" });
});

test("players keep their division by name when the ladder changes, or else their height", async () => {
  const node = await cup();
  await node.ok("PATCH", "/admin/v1/boards/cup?from=next", {
    league: { ...LEAGUE, divisions: ["wood", "iron", "bronze"] },
  });
  await rollOver(node, "cup.1");
  expect(await divisionsOf(node, "ana", "bo", "new")).toEqual(["iron", "bronze", "wood"]);
  expect((await leagueOf(node, "ana")).previous).toMatchObject({ division: "bronze", zone: "promote" });
});

test("a board can become a league, and stop being one", async () => {
  const node = await cup({ league: undefined });
  expect((await node.call("GET", "/v1/seasons/cup/players/ana/league")).body.detail).toBe("cup.1 is not a league");
  await node.ok("PATCH", "/admin/v1/boards/cup?from=next", { league: LEAGUE });
  await rollOver(node, "cup.1");
  await play(node, "cup", { ana: 1 });
  expect(await leagueOf(node, "ana")).toMatchObject({ cohort: "bronze-1", previous: null });
  await node.ok("PATCH", "/admin/v1/boards/cup?from=next", { league: null });
  await rollOver(node, "cup.2");
  expect((await node.engine.season("cup.3")).season.playerCount).toBe(0);
});

test("a board that stops being a league can carry its totals on", async () => {
  const node = await cup();
  await node.ok("PATCH", "/admin/v1/boards/cup?from=next", { league: null, carry_over: true });
  await rollOver(node, "cup.1");
  expect((await node.top("cup.2")).map(({ score }) => score)).toEqual([30, 20, 10]);
});

test("placing that is cut short goes on after a restart, and places nobody twice", async () => {
  const before = await cup();
  const { writer } = before.engine;
  const { dispatch } = writer;
  writer.dispatch = (...work) => dispatch(...work).then(() => Promise.reject(new Error("crashed")));
  await closeNow(before, "cup.1");
  const node = await openNode({ store: before.store, time: before.time });
  await play(node, "cup", { ana: 1, dee: 1 });
  expect((await node.top("cup")).map(({ segments }) => segments?.cohort)).toEqual(["silver-1", undefined]);
  await pass(node, MINUTE);
  expect((await node.top("cup")).map(({ segments }) => segments?.cohort)).toEqual(["silver-1", "bronze-1"]);
  const { season } = await node.engine.season("cup.2");
  const rows = await node.store.ledger.rows(season.entry.stream, 0, 100);
  const records = rows.flatMap((row) => new RowReader(season.entry.stream, row).records());
  expect(records.filter(({ kind }) => kind === "placement")).toHaveLength(4);
});

test("seats do not wait for the records of the lowest division, whose results are read from the season before", async () => {
  const before = await cup();
  await rollOver(before, "cup.1");
  await play(before, "cup", { cy: 2, dee: 1 });
  const { writer } = before.engine;
  const { dispatch } = writer;
  writer.dispatch = (...work) =>
    (work[3].items as any).some?.(({ division }) => division === "bronze")
      ? Promise.reject(new Error("crashed"))
      : dispatch(...work);
  await closeNow(before, "cup.2");
  await play(before, "cup", { dee: 1, eve: 1 });
  const expected = [
    { division: "silver", cohort: null, previous: { season_id: "cup.1", rank: 1 } },
    { division: "bronze", cohort: null, previous: { season_id: "cup.1", rank: 2 } },
    { division: "silver", cohort: null, previous: { season_id: "cup.2", rank: 1 } },
    { division: "bronze", cohort: "bronze-1", previous: { season_id: "cup.2", rank: 2, zone: "stay" } },
    { division: "bronze", cohort: "bronze-1", previous: null },
  ];
  const leagues = (node) => Promise.all(["ana", "bo", "cy", "dee", "eve"].map((id) => leagueOf(node, id)));
  const meanwhile = await leagues(before);
  expect(meanwhile).toMatchObject(expected);
  expect((await before.engine.season("cup.3")).season).toMatchObject({ playerCount: 4, seating: { placings: 0 } });
  expect(await audit(before, "cup.3")).toMatchObject({ differences: [] });

  const node = await openNode({ store: before.store, time: before.time });
  await pass(node, MINUTE);
  expect((await node.engine.season("cup.3")).season).toMatchObject({ playerCount: 5, seating: { placings: 1 } });
  expect(await leagues(node)).toMatchObject(meanwhile.map(({ previous }) => ({ previous })));
});

/** Has the writer change each step of placements, as a bug would. */
function misplace(node, change) {
  const { writer } = node.engine;
  const { dispatch } = writer;
  writer.dispatch = (board, entry, partition, work) =>
    dispatch(
      board,
      entry,
      partition,
      work.kind === "placements" ? { ...work, items: work.items.flatMap(change) } : work,
    );
}
const only = (playerId, change) => (placing) => (placing.playerId === playerId ? change(placing) : placing);

test.each([
  [only("bo", (bo) => ({ ...bo, division: "gold" })), /is in gold, which does not follow/],
  [only("ana", (ana) => ({ ...ana, division: "bronze" })), /is in bronze, which does not follow/],
  [only("ana", () => []), /a player whom revision 1 of cup.1 puts in silver was never placed/],
  [only("cy", (cy) => [cy, { playerId: "stranger", division: "silver" }]), /is in silver, which does not follow/],
  [only("cy", (cy) => ({ ...cy, previous: { ...cy.previous, rank: 1 } })), /another previous result than revision 1/],
])("verify finds a placement that does not follow from the season before: %#", async (change, fault) => {
  const node = await cup();
  misplace(node, change);
  await rollOver(node, "cup.1");
  expect((await audit(node, "cup.2")).differences).toEqual([expect.stringMatching(fault)]);
});

test.each([
  ["silver", []],
  ["gold", [expect.stringMatching(/is in gold, which does not follow/)]],
])("verify wants a merged player in a division that one of their ids earned: %s", async (division, differences) => {
  const node = await cup();
  misplace(
    node,
    only("ana", (ana) => ({ ...ana, division })),
  );
  await rollOver(node, "cup.1");
  await node.ok("POST", "/admin/v1/players/ana:merge", { into: "cy", merge_id: "link", reason: "linked" });
  await settle(node);
  expect(await divisionsOf(node, "cy")).toEqual([division]);
  expect((await audit(node, "cup.2")).differences).toEqual(differences);
});

test.each([
  [{ ana: 1, bo: 1 }, []],
  [{ ana: 1 }, [expect.stringMatching(/is in bronze, which does not follow/)]],
])("verify wants a later revision to move just those who had no seat: %j were seated", async (seated, differences) => {
  const node = await cup();
  await rollOver(node, "cup.1");
  await play(node, "cup", seated);
  misplace(
    node,
    only("bo", (bo) => ({ ...bo, division: "bronze" })),
  );
  await corrected(node, "cup.1", [ban("ana")]);
  await settle(node);
  await play(node, "cup", { bo: 2 });
  expect(await divisionsOf(node, "ana", "bo")).toEqual(["silver", "bronze"]);
  expect((await audit(node, "cup.2")).differences).toEqual(differences);
});

test("teams are ranked across cohorts", async () => {
  const node = await cup({ segments: ["clan"], teams: { segment: "clan" } });
  await play(node, "cup", { ana: 40, dee: 2 }, { segments: { clan: "owls" } });
  const { entries } = await node.ok("GET", "/v1/seasons/cup/teams/top");
  expect(entries).toMatchObject([{ team_id: "owls", score: 42, members: 2 }]);
  await rollOver(node, "cup.1");
  expect((await node.ok("GET", "/v1/seasons/cup/segments/division")).values).toEqual([]);
  for (const season of ["cup.1", "cup.2"]) expect(await audit(node, season)).toMatchObject({ ok: true });
});

test("nobody can send a seat, but another board of the same write may have a segment of that name", async () => {
  const node = await cup();
  const segments = { division: "gold" };
  expect(await play(node, "cup", { ana: 99 }, { segments })).toMatchObject([{ code: "invalid_event" }]);
  const moved = await node.adjust("cup", [adjustment("move", "ana", { segments: { cohort: null } })]);
  expect(moved).toMatchObject([{ code: "invalid_adjustment" }]);
  await node.board("open", { segments: ["division"] });
  const events = [node.event("both", "ana", 99, 0, { segments, boards: ["cup", "open"] })];
  await node.ok("POST", "/internal/v1/scores:apply", { events });
  expect((await node.top("cup"))[0]).toMatchObject({ score: 99, segments: { division: "bronze" } });
});

test("a player with a ban on the board takes no seat until it is lifted, and keeps their division", async () => {
  const node = await cup();
  await rollOver(node, "cup.1");
  await node.adjust("cup", [ban("ana", "board")]);
  await rollOver(node, "cup.2");
  await play(node, "cup", { ana: 1 });
  expect(await leagueOf(node, "ana")).toMatchObject({ division: "silver", cohort: null });
  await node.adjust("cup", [adjustment("unban", "ana")]);
  expect(await leagueOf(node, "ana")).toMatchObject({ cohort: "silver-1" });
});

test("an erasure reaches a placement, and one that is under way prevents it", async () => {
  const node = await cup();
  await node.engine.context.catalog.write([node.engine.context.players.erasureChange("bo", node.time.now)]);
  await rollOver(node, "cup.1");
  await node.ok("DELETE", "/admin/v1/players/ana");
  for (const id of ["ana", "bo"])
    expect(await leagueOf(node, id)).toMatchObject({ division: "bronze", previous: null });
  const rows = await node.store.ledger.rows((await node.engine.season("cup.2")).season.entry.stream, 0, 100);
  expect(
    rows
      .map(({ personal }) => Buffer.from(personal))
      .join()
      .match(/"(ana|bo|cy)"/g),
  ).toEqual(['"cy"']);
  expect(await audit(node, "cup.2")).toMatchObject({ ok: true });
});

test("a series can be a league, and can be fed by one", async () => {
  const node = await openNode();
  await node.board("title", { operator: "sum", league: LEAGUE, series: { sources: ["cup"], points: [9, 6] } });
  await finished(node, "cup", { ana: 3, bo: 2 }, { league: { ...LEAGUE, divisions: ["other"] } });
  await settle(node);
  expect((await leagueOf(node, "bo", "title")).entries).toMatchObject(
    [9, 6].map((score) => ({ score, segments: { cohort: "bronze-1" } })),
  );
});

test("a player whose results expire keeps their seat", async () => {
  const node = await cup({ window_days: 1 });
  await pass(node, 2 * DAY);
  await settle(node);
  expect(await leagueOf(node, "ana")).toMatchObject({ cohort: "bronze-1", entries: [] });
  await play(node, "cup", { dee: 2, ana: 1 });
  expect((await node.top("cup")).map(({ segments }) => segments.cohort)).toEqual(["bronze-2", "bronze-1"]);
});

test("two writers on one store never overfill a cohort", async () => {
  const first = await cup();
  const second = await openNode({ store: first.store, time: first.time });
  const join = (node, i) => play(node, "cup", { [`p${i}`]: i, [`q${i}`]: i });
  await Promise.all(Array.from({ length: 30 }, (_, i) => join(i % 2 ? first : second, i)));
  await catchUp(first.store.ledger, (await first.engine.season("cup.1")).season);
  const seats = (await first.top("cup")).map(({ segments }) => segments.cohort);
  expect(seats.sort()).toEqual(Array.from({ length: 63 }, (_, i) => `bronze-${Math.floor(i / 3) + 1}`).sort());
});

test.each([
  [{ seats: [1] }, /seats a player in bronze-1, where the rule gives bronze-2/],
  [{ seats: [4] }, /counts the seats as \[5,0,0\], but \[4,0,0\] were given/],
])("verify finds a writer that miscounted the seats as %j", async (wrong, fault) => {
  const node = await cup();
  const { season } = await node.engine.season("cup.1");
  season.seating = { ...season.seating, ...wrong };
  await play(node, "cup", { dee: 1 });
  expect(await audit(node, "cup.1")).toMatchObject({ ok: false, differences: [expect.stringMatching(fault)] });
});

test("seats and previous results survive more cohorts than 16 bits can number", { timeout: 60_000 }, async () => {
  const node = await openNode({ limits: undefined, pool: undefined });
  await node.board("cup", { league: { ...LEAGUE, size: 2 } });
  await play(node, "cup", { ana: 2, bo: 1 });
  await rollOver(node, "cup.1");
  const completedAt = node.time.now;
  const eventOf = (i) => ({ playerId: `p${i}`, eventId: "e", score: 1, completedAt, extras: undefined });
  for (let first = 0; first < 132_000; first += 4000) {
    const events = Array.from({ length: 4000 }, (_, i) => eventOf(first + i));
    await node.engine.writer.submit("cup", events, { writer: "test" });
  }
  await play(node, "cup", { ana: 1 });
  node.time.now += 30 * DAY;
  await play(node, "cup", { ana: 2 });
  expect(await leagueOf(node, "ana")).toMatchObject({
    cohort: "silver-1",
    entries: [{ score: 2 }],
    previous: { rank: 1 },
  });
});
