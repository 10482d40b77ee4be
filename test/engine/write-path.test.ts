import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { EventList } from "../../src/engine/write/event-batch.ts";
import { indexStreams } from "../../src/features/players/lookup/indexer.ts";
import { emptyStanding } from "../../src/rules/scores/standing.ts";
import { encodeCommit } from "../../src/store/ledger/row-encoder.ts";
import { RowReader } from "../../src/store/ledger/row-reader.ts";
import { openMemoryStore } from "../../src/store/open.ts";
import { openNode } from "../support/engine.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { seasonsKnowing } from "../support/player-index.ts";

const gist = (results) => results.map((result) => result.code ?? result.status);
const post = (node, query, events, season = "arena") =>
  node.call("POST", `/internal/v1/seasons/${season}/scores:apply?${query}`, { events });
const send = async (node, query, events) => gist((await post(node, query, events)).body.results);
const scores = async (node, board = "arena") =>
  Object.fromEntries((await node.top(board)).map((entry) => [entry.player_id, entry.score]));

async function arena(settings = {}, options = {}) {
  const node = await openNode(options);
  await node.board("arena", { operator: "sum", ...settings });
  return node;
}

test.each([1, 16])(
  "an atomic batch is recorded whole or not at all, beside others: %i partitions",
  async (partitions) => {
    const node = await arena({ max_score: 100, partitions });
    const { event } = node;
    await node.apply("arena", [event("old", "ana", 1)]);
    const answers = await Promise.all([
      send(node, "", [event("a", "ana", 2)]),
      send(node, "atomic=true", [
        event("old", "ana", 1),
        event("b", "bo", 4),
        event("b", "bo", 4),
        event("b", "cy", 101),
      ]),
      send(node, "atomic=true", [event("c", "bo", 8), event("c", "di", 16)]),
      send(node, "atomic=true", [event("d", "ed", 1), { event_id: "d" }]),
      send(node, "atomic=true", [event("e", "ed", 1), event("e", "flo", 1, 3_600_000)]),
      send(node, "", [event("f", "bo", 32)]),
    ]);
    expect(answers).toEqual([
      ["applied"],
      ["duplicate", "conflict", "conflict", "score_out_of_range"],
      ["applied", "applied"],
      ["conflict", "invalid_event"],
      ["conflict", "invalid_event"],
      ["applied"],
    ]);
    expect(await scores(node)).toEqual({ ana: 3, bo: 40, di: 16 });
  },
);

test("a brief answer counts the receipts, and is a full one if anything is rejected", async () => {
  const node = await arena({ max_score: 100 });
  await node.board("cup");
  const { event } = node;
  const ana = event("a", "ana", 2);
  expect((await post(node, "brief=true", [ana, ana, event("a", "bo", 3)])).body).toEqual({
    results: [],
    counts: { applied: 2, duplicate: 1 },
  });
  expect(await send(node, "brief=true", [ana, event("b", "bo", 101)])).toEqual(["duplicate", "score_out_of_range"]);
  expect(await send(node, "brief=true", [ana, { event_id: "c" }])).toEqual(["duplicate", "invalid_event"]);
  const toBoards = (...events) => node.ok("POST", "/internal/v1/scores:apply?brief=true", { events });
  expect(await toBoards({ ...ana, boards: ["arena", "cup"] })).toEqual({
    results: [],
    counts: { applied: 1, duplicate: 1 },
  });
  expect(await toBoards({ ...ana, boards: ["cup", "none"] })).toMatchObject({
    results: [{ boards: [{ status: "duplicate" }, { code: "board_not_found" }] }],
  });
  expect(await toBoards({ ...ana, boards: ["cup"] }, ana)).toMatchObject({ results: [{}, { code: "invalid_event" }] });
});

test("an atomic batch that falls in two seasons is refused", async () => {
  const node = await arena({ schedule: { every: "day" } });
  node.time.now += 86_400_000;
  const { body } = await post(node, "atomic=true", [node.event("a", "ana", 1), node.event("b", "bo", 1, -86_400_000)]);
  expect(body).toMatchObject({ status: 400, detail: expect.stringMatching(/one season/) });
  expect(await scores(node)).toEqual({});
});

test.each([1, 4])(
  "late events of an atomic batch are kept with it or not at all: %i partitions",
  async (partitions) => {
    const node = await arena({ partitions, max_score: 9, schedule: { every: "day" }, grace_seconds: 0 });
    const events = Array.from({ length: 9 }, (_, i) => node.event("a", `p${i}`, i));
    const unsound = node.event("a", "ana", 10);
    node.time.now += 86_400_000;
    expect(await send(node, "atomic=true", [...events, unsound])).toEqual([
      ...Array(9).fill("conflict"),
      "score_out_of_range",
    ]);
    expect(await send(node, "atomic=true&dry_run=true", events)).toEqual(Array(9).fill("late"));
    const { results } = (await post(node, "atomic=true", events)).body;
    expect(results).toMatchObject(
      Array(9).fill({ status: "late", leaderboard_version: results[0].leaderboard_version }),
    );
    expect(await send(node, "atomic=true", events)).toEqual(Array(9).fill("duplicate"));
  },
);

test.each([1, 2])("a dry run answers as the write would, and records nothing: %i partitions", async (partitions) => {
  const node = await arena({ partitions });
  const events = [node.event("a", "ana", 1), node.event("b", "ana", 2), node.event("c", "ana", 0.5)];
  const [{ leaderboard_version }] = await node.apply("arena", events.slice(0, 1));
  expect((await post(node, "dry_run=true", events)).body.results).toMatchObject([
    { status: "duplicate", score: 1 },
    { status: "applied", score: 3, leaderboard_version },
    { code: "invalid_event" },
  ]);
  expect(await scores(node)).toEqual({ ana: 1 });
  expect(await send(node, "", events)).toEqual(["duplicate", "applied", "invalid_event"]);
});

test("a backlog of requests to many boards waits outside their writers, and a lone write overtakes it", async () => {
  const node = await arena();
  const { writer, boards } = node.engine;
  await node.ok("PUT", "/admin/v1/templates/level-", {});
  const eventOf = (eventId) => ({ playerId: "ana", eventId, score: 1, completedAt: node.time.now, extras: undefined });
  const ended: string[] = [];
  const write = async (id, targets) => {
    const events = EventList.of([eventOf(id)]);
    const results = await writer.write(
      targets.map((target) => ({ target, events })),
      { writer: "test" },
    );
    ended.push(id);
    return new Set(results.flat().map(({ status }: any) => status));
  };
  const levels = Array.from({ length: 1000 }, (_, i) => `level-${i}`);
  await write("first", [...levels, "arena"]);
  const backlog = ["a", "b", "c"].map((id) => write(id, levels));
  expect([...boards.inUse()].every((board) => board.partitionWriter(0).idle)).toBe(true);
  await write("lone", ["arena"]);
  expect(await Promise.all(backlog)).toEqual(Array(3).fill(new Set(["unchanged"])));
  expect(ended).toEqual(["first", "lone", "a", "b", "c"]);
});

test("rows are read back for the player index only if they bring a new player", async () => {
  let reads = 0;
  const store = faultyStore(await openMemoryStore(), { "ledger.arrivals": ({ proceed }) => ++reads && proceed() });
  const node = await arena({}, { store });
  const readsAfter = async (eventId, ...players) => {
    await node.apply(
      "arena",
      players.map((player) => node.event(eventId, player, 1)),
    );
    reads = 0;
    await indexStreams(node.engine, 0);
    expect((await store.playerIndex.tails(0, 9)).tails).toEqual([]);
    return reads;
  };
  expect(await readsAfter("a", "ana", "bo")).toBe(1);
  expect(await readsAfter("b", "ana", "bo")).toBe(0);
  expect(await readsAfter("c", "cy")).toBe(1);
  expect(await seasonsKnowing(node, ["ana", "cy", "di"])).toEqual({ "arena.1": ["ana", "cy"] });
});

test("a receipt says when the player is banned, and so does its repeat", async () => {
  const node = await arena();
  const ban = { adjustment_id: "b", kind: "ban", player_id: "ana", reason: "test" };
  for (const _ of ["first", "repeat"]) {
    expect(await node.adjust("arena", [ban])).toMatchObject([{ banned: true }]);
    const results = await node.apply("arena", [node.event("a", "ana", 1), node.event("a", "bo", 1)]);
    expect(results.map((result) => result.banned)).toEqual([true, undefined]);
  }
});

test.each([
  [81.0719985961914, 81.072],
  [81.0719986, 81.072],
  [-0.10000000149011612, -0.1],
  [81.0721, null],
  [81.071999, null],
  // The same 32-bit float stands for 100000.004 to 100000.011.
  [100000.0078125, null],
])("on a board with three decimals, %d is %s", async (sent, score) => {
  const node = await arena({ decimals: 3 });
  const [result] = await node.apply("arena", [node.event("a", "ana", sent)]);
  expect(result).toMatchObject(score === null ? { code: "invalid_event" } : { score });
});

test("a 32-bit float is also a score in a tuple, a correction and a question", async () => {
  const node = await arena({ columns: [{ name: "laps" }, { name: "time", decimals: 3 }] });
  const [sent, score] = [
    [3, Math.fround(81.072)],
    [3, 81.072],
  ];
  const unset = { rule_version: "", effective_at: "", reached_at: "" };
  const set = { adjustment_id: "s", kind: "set", player_id: "bo", score: sent, reason: "test", ...unset };
  expect(await node.apply("arena", [node.event("a", "ana", sent)])).toMatchObject([{ score }]);
  expect(await node.adjust("arena", [set])).toMatchObject([{ score }]);
  expect(await node.ok("GET", `/v1/seasons/arena/leaderboard/rank-of-score?score=${sent}`)).toMatchObject({ score });
});

test("an empty optional text is absent, and null leaves a segment, also after a restart", async () => {
  const node = await arena({ segments: ["clan"] });
  const clans = async (one) => (await one.top("arena")).map((entry) => entry.segments?.clan);
  await node.apply("arena", [node.event("a", "ana", 1, -2, { segments: { clan: "red" } })]);
  const empty = { match_id: "", ruleset: "", segments: { clan: "" } };
  expect(await send(node, "", [node.event("b", "ana", 1, -1, empty)])).toEqual(["applied"]);
  expect(await clans(node)).toEqual(["red"]);
  await node.apply("arena", [node.event("c", "ana", 1, 0, { segments: { clan: null } })]);
  expect(await clans(await openNode({ store: node.store, time: node.time }))).toEqual([undefined]);

  const { stream } = (await node.engine.season("arena")).season.entry;
  const rows = await node.store.ledger.rows(stream, 0, 10);
  expect(rows.map((row) => row.facts[0])).toEqual([1, 1, 2]);
});

test("in a write to several boards, each passes over the others' segments, but not one that nobody declares", async () => {
  const node = await arena({ segments: ["region"] });
  await node.ok("PUT", "/admin/v1/templates/war-", { segments: ["clan"] });
  const boards = ["arena", "war-1"];
  const { results } = await node.ok("POST", "/internal/v1/scores:apply", {
    events: [
      node.event("a", "ana", 1, 0, { boards, segments: { region: "eu", clan: "red" } }),
      node.event("a", "bo", 1, 0, { boards, segments: { regoin: "eu" } }),
    ],
  });
  expect(results.flatMap((result) => gist(result.boards))).toEqual([
    "applied",
    "applied",
    "invalid_event",
    "invalid_event",
  ]);
  const entries = [...(await node.top("arena")), ...(await node.top("war-1"))];
  expect(entries.map((entry) => entry.segments)).toEqual([{ region: "eu" }, { clan: "red" }]);
});

test.each(["the same node", "a replay", "a checkpoint"])(
  "a retry with a new time is caught among its player's last three events, after %s",
  async (after) => {
    let node = await arena({}, { rememberedEvents: 8 });
    const round = (id) => Array.from({ length: 1100 }, (_, player) => node.event(id, `p${player}`, 1));
    for (const id of ["a", "b", "c"]) await node.apply("arena", round(id));
    if (after === "a checkpoint") await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
    if (after !== "the same node") node = await openNode({ store: node.store, time: node.time, rememberedEvents: 8 });
    node.time.now += 60_000;
    for (const id of ["a", "b", "c"]) expect(new Set(await send(node, "", round(id)))).toEqual(new Set(["duplicate"]));
    expect(new Set(await send(node, "", round("d")))).toEqual(new Set(["applied"]));
    expect(node.logged).toEqual([]);
  },
);

test("a write to a quiet board overtakes the backlog of flooded ones", async () => {
  const node = await arena();
  const finished: string[] = [];
  const submit = async (board, id, count) => {
    const events = Array.from({ length: count }, (_, i) => ({
      playerId: `p${i % 50}`,
      eventId: `${id} ${i}`,
      score: 1,
      completedAt: node.time.now + i,
      extras: undefined,
    }));
    await node.engine.writer.submit(board, events, { writer: "test" });
    finished.push(board);
  };
  const flooded = ["a", "b", "c", "d"];
  for (const board of flooded) await node.board(board);
  for (const board of [...flooded, "arena"]) await submit(board, "first", 1);
  const flood = [1, 2].flatMap((id) => flooded.map((board) => submit(board, id, 6000)));
  await flood[0];
  finished.length = 0;
  await Promise.all([submit("arena", "lone", 1), ...flood]);
  expect(finished.indexOf("arena")).toBeLessThan(2);
});

test("a row gives back each record's tally", () => {
  const tallies = [[1, -2.5, -Infinity], undefined, [], Array.from({ length: 500 }, (_, i) => i)];
  const records: any[] = tallies.map((tally, player) => ({
    ...{ kind: "event", status: "applied", player, previous: -1, id: "e", fingerprint: 1, writer: "w", time: 1 },
    ...{ score: [1], before: emptyStanding(), after: { ...emptyStanding(), score: [1], tally } },
  }));
  const rules: any = { columns: [{}], segments: [] };
  const commit = { stream: 1, version: 1, committedAt: 1, newestEventAt: 1, wideBans: 0, first: 0, records };
  const [row] = encodeCommit(rules, commit, undefined).rows;
  const read = new RowReader(1, { ...row, parentHash: undefined }).records();
  expect(read.map(({ after, writer }) => [after?.tally, writer])).toEqual(tallies.map((tally) => [tally, "w"]));
  expect(row.facts[0]).toBe(2);
});

test.each([
  ["live traffic", 0, false],
  ["a backfill", -86_400_000, true],
])(
  "the duplicate table follows the number of players, unless old events come out of order: %s",
  async (_, age, grows) => {
    const node = await arena();
    const { board, season } = await node.engine.season("arena");
    const events = (id) => Array.from({ length: 5100 }, (_, i) => node.event(id, `p${i}`, 1, age));
    for (const id of ["a", "b", "c"]) await node.apply("arena", events(id));
    expect(board.partitionWriter(0).checkIfReady(season)?.duplicates.mostEvents).toBe(grows ? 10_000_000 : 2 ** 20);
  },
);
