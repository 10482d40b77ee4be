import { describe, expect, test } from "vitest";
import { OPERATIONS } from "../../src/contract/operations.ts";
import { at, useApi } from "../support/api.ts";
import { idsOf } from "../support/events.ts";

const api = useApi();
const { event } = api;
const ranksOf = (answer) => answer.entries.map((entry) => entry?.rank);
const TEN = Object.fromEntries([..."abcdefghij"].map((player, i) => [player, 100 - i]));

test("every read answers as its schema says, with nothing more", async () => {
  const { name, read, write } = await api.board({ segments: ["region"], tiers: [{ name: "gold", max_rank: 1 }] }, TEN);
  await write(event("rich", 500, { segments: { region: "EU" }, metadata: { hero: "owl" } }));
  await api.profile("rich", { display_name: 'Zoë "Z"', avatar_url: "https://example.com/z.png" });
  const answers = {
    top: await read("/leaderboard/top?limit=2"),
    rank: await read("/players/rich/rank"),
    neighbors: await read("/players/a/neighbors"),
    ranks: await read("/ranks?percentile=true", undefined, { player_ids: ["rich", "nobody"] }),
    friends: await read("/players/a/friends", undefined, { friend_ids: ["rich"] }),
    changes: await read("/changes"),
    rankOfScore: await read("/leaderboard/rank-of-score?score=600"),
    scoreForRank: await read("/leaderboard/score-for-rank?rank=2"),
    histogram: await read("/leaderboard/histogram"),
  };
  for (const [operation, answer] of Object.entries(answers)) {
    expect(OPERATIONS[operation].response.parse(answer)).toEqual(answer);
    expect(answer).toMatchObject({ season_id: `${name}.1`, status: "OPEN", stale: false, total_players: 11 });
  }
  expect(answers.top.entries[0]).toEqual({
    rank: 1,
    player_id: "rich",
    score: 500,
    reached_at: at(0),
    segments: { region: "EU" },
    metadata: { hero: "owl" },
    profile: { display_name: 'Zoë "Z"', avatar_url: "https://example.com/z.png" },
    tier: "gold",
  });
  expect(answers.top.entries[1]).toEqual({ rank: 2, player_id: "a", score: 100, reached_at: at(0) });
});

test.each([
  ["shared", ["top", "a", "m", "last"], [1, 2, 2, 4], [100, 75, 75, 25]],
  ["dense", ["top", "a", "m", "last"], [1, 2, 2, 3], [100, 75, 75, 25]],
  ["earliest", ["top", "m", "a", "last"], [1, 2, 3, 4], [100, 75, 50, 25]],
])("with %s ties every read gives the same ranks", async (ties, order, ranks, percentiles) => {
  const { read, write } = await api.board({ ties, order: "asc" }, { top: 1, m: 5, last: 9 });
  await write(event("a", 5, { completed_at: at(1) }));
  for (const answer of [
    await read("/leaderboard/top"),
    await read("/players/a/neighbors"),
    await read("/ranks", undefined, { player_ids: order }),
    await read("/players/a/friends", undefined, { friend_ids: order }),
  ]) {
    expect([idsOf(answer), ranksOf(answer)]).toEqual([order, ranks]);
  }
  for (const [i, player] of order.entries()) {
    expect(await read(`/players/${player}/rank`)).toMatchObject({ rank: ranks[i], percentile: percentiles[i] });
  }
});

test("windows are cut short at the ends, and the unranked have none", async () => {
  const { read, path } = await api.board({}, TEN);
  expect(idsOf(await read("/players/b/neighbors?radius=2"))).toEqual([..."abcd"]);
  expect(idsOf(await read("/players/j/neighbors?radius=2"))).toEqual([..."hij"]);
  for (const rest of ["rank", "neighbors"]) {
    expect(await api.refusal("GET", `${path}/players/nobody/${rest}`)).toEqual([404, "not_ranked"]);
  }
  expect(ranksOf(await read("/ranks", undefined, { player_ids: ["c", "x", "a", "c"] }))).toEqual([3, undefined, 1, 3]);
  const circle = await read("/players/e/friends", undefined, { friend_ids: ["h", "b", "h", "x", "e"] });
  expect(circle.entries.map((entry) => `${entry.player_id} ${entry.rank} ${entry.global_rank}`)).toEqual([
    "b 1 2",
    "e 2 5",
    "h 3 8",
  ]);
});

test("any id can be asked for in a path", async () => {
  const ids = ["a/b", "100%", "%2F", "a b+c", "x:apply", "q?#", "Zoë 😀", "line\nbreak", "back\\slash", "__proto__"];
  const { read } = await api.board({}, Object.fromEntries(ids.map((id) => [id, 1])));
  for (const id of ids) expect((await read(`/players/${encodeURIComponent(id)}/rank`)).player_id).toBe(id);
});

describe("paging", () => {
  test("a tie keeps its rank across pages, forwards, backwards and by offset", async () => {
    const { read } = await api.board({}, { a: 50, b: 50, c: 50, d: 50, e: 50, f: 40 });
    const first = await read("/leaderboard/top?limit=3");
    const second = await read(`/leaderboard/top?limit=3&cursor=${first.next_cursor}`);
    expect([...ranksOf(first), ...ranksOf(second)]).toEqual([1, 1, 1, 1, 1, 6]);
    expect([first.prev_cursor, second.next_cursor]).toEqual([null, null]);
    const back = await read(`/leaderboard/top?limit=9&cursor=${second.prev_cursor}`);
    expect([back.entries, back.prev_cursor]).toEqual([first.entries, null]);
    expect((await read("/leaderboard/top?limit=3&offset=3")).entries).toEqual(second.entries);
    expect(await read("/leaderboard/top?offset=6")).toMatchObject({ entries: [], next_cursor: null });
  });

  test("a cursor keeps its version and segment, and shows no id", async () => {
    const { name, read, write } = await api.board({ segments: ["region"] }, { outside: 8 });
    const inEurope = (player, score) => event(player, score, { segments: { region: "EU" } });
    await write(inEurope("player-one", 9), inEurope("player-two", 7));
    const { next_cursor, leaderboard_version } = await read("/leaderboard/top?limit=1&segment=region:EU");
    expect(Buffer.from(next_cursor, "base64url").toString("latin1")).not.toContain("player");
    await write(inEurope("player-two", 99));
    const second = await api.ok("GET", `/v1/seasons/${name}/leaderboard/top?cursor=${next_cursor}`);
    expect(second).toMatchObject({ leaderboard_version, entries: [{ rank: 2, player_id: "player-two", score: 7 }] });
    expect(second.relocated).toBeUndefined();
  });

  test("a cursor is good only unaltered, and where it came from", async () => {
    const [mine, other] = [await api.board({ segments: ["region"] }, TEN), await api.board({ public: true }, TEN)];
    const cursor = (await mine.read("/leaderboard/top?limit=1")).next_cursor;
    const refused = async (path, query, key?) =>
      expect(await api.refusal("GET", `${path}/leaderboard/top?${query}`, undefined, key)).toEqual([
        400,
        "invalid_cursor",
      ]);
    await refused(other.path, `cursor=${cursor}`, null);
    await refused(mine.path, `cursor=${cursor}&segment=region:EU`);
    await refused(mine.path, `cursor=${cursor}&version=99`);
    for (const broken of ["x", "!!!", cursor.slice(0, -4), `AAAA${cursor.slice(4)}`]) {
      await refused(mine.path, `cursor=${broken}`);
    }
    await api.ok("DELETE", `/admin/v1/boards/${mine.name}?confirm=${mine.name}`);
    await api.ok("PUT", `/admin/v1/boards/${mine.name}`, {});
    await refused(mine.path, `cursor=${cursor}`);
  });
});

test("a version can be pinned or waited for, by full season id", async () => {
  const { name, path, read, write } = await api.board({}, { ana: 1 });
  const version = (await read("/players/ana/rank")).leaderboard_version;
  const waiting = read(`/players/ana/rank?min_version=${version + 1}`);
  await write(event("ana", 2));
  expect((await waiting).score).toBe(2);
  expect(await read(`/players/ana/rank?version=${version}`)).toMatchObject({ score: 1, leaderboard_version: version });
  expect(await api.refusal("GET", `${path}/leaderboard/top?min_version=999`)).toEqual([503, "version_not_reached"]);
  for (const rest of ["leaderboard/top?version=1", "leaderboard/top?min_version=1", "changes?after=1"]) {
    expect(await api.refusal("GET", `/v1/seasons/${name}/${rest}`)).toEqual([400, "invalid_request"]);
  }
  expect((await read(`/changes?after=${version}`)).changes).toMatchObject([
    { leaderboard_version: version + 1, player_id: "ana", old_score: 1, new_score: 2 },
  ]);
});

test("where a score stands, and what a rank takes", async () => {
  const tiers = [
    { name: "gold", top_percent: 25 },
    { name: "silver", score: 7 },
  ];
  const { read } = await api.board({ decimals: 1, tiers }, { a: 9.5, b: 7, c: 7, d: 4 });
  const { entries } = await read("/leaderboard/top");
  expect(entries.map((entry) => entry.tier)).toEqual(["gold", "silver", "silver", undefined]);
  expect(await read("/leaderboard/rank-of-score?score=7")).toMatchObject({ rank: 2, percentile: 75, tier: "silver" });
  expect(await read("/leaderboard/score-for-rank?top_percent=50")).toMatchObject({ rank: 2, score: 7 });
  expect(await read("/leaderboard/score-for-rank?rank=5")).toMatchObject({ rank: 5, score: null });
  expect((await read("/leaderboard/histogram?buckets=2")).buckets).toEqual([
    { from: 4, to: 6.7, count: 1 },
    { from: 6.8, to: 9.5, count: 3 },
  ]);
});

test("a board with columns ranks by the whole tuple", async () => {
  const columns = [{ name: "points" }, { name: "time", order: "asc", decimals: 1 }];
  const { read } = await api.board({ columns }, { slow: [5, 9.5], quick: [5, 8], low: [4, 1] });
  expect(idsOf(await read("/leaderboard/top"))).toEqual(["quick", "slow", "low"]);
  expect(await read("/leaderboard/rank-of-score?score=5,9")).toMatchObject({ score: [5, 9], rank: 2 });
});
