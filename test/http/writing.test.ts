import { expect, test } from "vitest";
import { at, useApi } from "../support/api.ts";
import { idsOf } from "../support/events.ts";

const api = useApi();
const { event } = api;
const statuses = (results) => results.map((result) => result.code ?? result.status);

test("one event gets one result, which the next read shows", async () => {
  const { name, applyPath, read } = await api.board({}, { bo: 950 });
  const result = await api.ok("POST", `${applyPath}?rank=true`, event("ana", 900));
  const { leaderboard_version } = await read("/players/ana/rank");
  expect(result).toEqual({ status: "applied", season_id: `${name}.1`, leaderboard_version, score: 900, rank: 2 });
  expect(await api.ok("POST", applyPath, event("ana", 5, { completed_at: at(1) }))).toEqual({
    status: "unchanged",
    season_id: `${name}.1`,
    leaderboard_version: leaderboard_version + 1,
    score: 900,
  });
});

test("a duplicate gets the first answer, and another score under its id is a conflict", async () => {
  const { applyPath, write, read } = await api.board({ operator: "sum" });
  const first = event("ana", 5);
  const answers = await Promise.all([1, 2, 3, 4].map(() => api.ok("POST", applyPath, first)));
  expect(statuses(answers).sort()).toEqual(["applied", "duplicate", "duplicate", "duplicate"]);
  await write(event("ana", 7));
  expect(await api.ok("POST", applyPath, first)).toEqual({ ...answers[0], status: "duplicate" });
  expect(await api.refusal("POST", applyPath, { ...first, score: 6 })).toEqual([409, "event_conflict"]);
  expect(statuses(await write({ ...first, player_id: "bo" }))).toEqual(["applied"]);
  expect((await read("/players/ana/rank")).score).toBe(12);
});

test.each([
  ["no score", { score: undefined }, 400, "invalid_event"],
  ["an unknown field", { points: 1 }, 400, "invalid_event"],
  ["an extra decimal", { score: 1.234 }, 400, "invalid_event"],
  ["a time with no offset", { completed_at: "2025-01-01T00:00:00" }, 400, "invalid_event"],
  ["a future time", { completed_at: new Date(Date.now() + 3_600_000).toISOString() }, 400, "invalid_event"],
  ["a long id", { player_id: "é".repeat(65) }, 400, "invalid_event"],
  ["half a surrogate pair", { player_id: "\ud800" }, 400, "invalid_event"],
  ["an inexact integer id", { player_id: 2 ** 53 }, 400, "invalid_event"],
  ["long metadata", { metadata: "x".repeat(2048) }, 400, "invalid_event"],
  ["an undeclared segment", { segments: { region: "EU" } }, 400, "invalid_event"],
  ["a score out of bounds", { score: 101 }, 422, "score_out_of_range"],
])("an event with %s is refused alone, and rejected in a batch that goes on", async (_, fault, status, code) => {
  const { applyPath, write, read } = await api.board({ decimals: 2, max_score: 100 });
  expect(await api.refusal("POST", applyPath, event("bad", 1, fault))).toEqual([status, code]);
  const results = await write(event("a", 2), event("bad", 1, fault), event("b", 1));
  expect(statuses(results)).toEqual(["applied", code, "applied"]);
  expect(results.map((result) => result.score)).toEqual([2, undefined, 1]);
  expect(idsOf(await read("/leaderboard/top"))).toEqual(["a", "b"]);
});

test.each([
  ["best", 9, at(1)],
  ["latest", 0, at(4)],
  ["sum", 22, at(3)],
])("a %s standing is the same in any arrival order", async (operator, score, reached_at) => {
  const { write, read } = await api.board({ operator });
  const results = [9, 4, 9, 0].map((points, i) => [points, { completed_at: at(i + 1) }] as const);
  for (const [points, time] of results) await write(event("forwards", points, time));
  for (const [points, time] of results.toReversed()) await write(event("backwards", points, time));
  expect((await read("/leaderboard/top")).entries).toEqual(
    ["backwards", "forwards"].map((player_id) => ({ rank: 1, player_id, score, reached_at })),
  );
});

test("a score_version that is not above the player's is stale", async () => {
  const { write } = await api.board({ operator: "latest" });
  const results = await write(...[5, 5, 4, 6].map((score_version, i) => event("ana", i, { score_version })));
  expect(statuses(results)).toEqual(["applied", "stale", "stale", "applied"]);
});

test("scores are exact", async () => {
  const whole = await api.board({}, { a: 2147483647, b: 2147483648, c: 2 ** 53 - 1, zero: 0 });
  expect(idsOf(await whole.read("/leaderboard/top"))).toEqual(["c", "b", "a", "zero"]);
  expect(statuses(await whole.write(event("d", 2 ** 53)))).toEqual(["score_out_of_range"]);
  const fine = await api.board({ decimals: 9 }, { noisy: 0.1 + 0.2, long: "9007199.254740991" });
  const { text } = await api.send("GET", `${fine.path}/leaderboard/top`);
  expect(text.match(/"score":[\d.]+/g)).toEqual(['"score":9007199.254740991', '"score":0.3']);
});

test("a batch holds 10,000 events and no more", async () => {
  const { applyPath, write, read } = await api.board();
  const events = Array.from({ length: 10_001 }, (_, i) => event(i, i));
  expect(await api.refusal("POST", applyPath, { events })).toEqual([413, "too_large"]);
  expect((await write(...events.slice(1))).map((result) => result.score)).toEqual(events.slice(1).map((e) => e.score));
  expect(await read("/players/10000/rank")).toMatchObject({ rank: 1, player_id: "10000", total_players: 10_000 });
  expect(await write()).toEqual([]);
});

test("a write to a missing board is 404", async () => {
  const path = "/internal/v1/seasons/nowhere/scores:apply";
  expect(await api.refusal("POST", path, event("ana", 1))).toEqual([404, "board_not_found"]);
  expect(await api.refusal("POST", path, { events: [event("ana", 1)] })).toEqual([404, "board_not_found"]);
});

test("one request feeds many boards, each answered apart, and one read ranks a player on many", async () => {
  const [best, sum, barred] = [await api.board(), await api.board({ operator: "sum" }), await api.board()];
  const { key } = await api.key(["write", "read"], [best.name, sum.name, "nowhere"]);
  const boards = [best.name, sum.name, barred.name, "nowhere"];
  const events = [event("ana", 5, { boards }), { boards }, event("ana", 3, { boards: [sum.name] })];
  const apply = async () => {
    const { results } = await api.ok("POST", "/internal/v1/scores:apply", { events }, key);
    return results.map((result) => result.code ?? statuses(result.boards));
  };
  for (const status of ["applied", "duplicate"]) {
    expect(await apply()).toEqual([[status, status, "forbidden", "board_not_found"], "invalid_event", [status]]);
  }
  const single = await api.ok("POST", "/internal/v1/scores:apply?rank=true", event("bo", 9, { boards: [best.name] }));
  expect(single.boards).toMatchObject([{ board: best.name, status: "applied", rank: 1 }]);
  const { results } = await api.ok("POST", "/v1/players/ana/ranks", { boards }, key);
  const expected = [{ rank: 2, score: 5 }, { rank: 1, score: 8 }, { code: "forbidden" }, { code: "board_not_found" }];
  expect(results).toMatchObject(expected);
  expect(await api.ok("POST", "/v1/players/bo/ranks", { boards: [sum.name] })).toEqual({ results: [null] });
});
