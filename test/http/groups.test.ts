import { expect, test } from "vitest";
import { useApi } from "../support/api.ts";
import { eventsOf, idsOf } from "../support/events.ts";

const api = useApi();
const member = (player, score, clan) => api.event(player, score, { segments: { clan } });
const teamsOf = ({ entries }) => entries.map((team) => `${team.rank} ${team.team_id} ${team.score}`);
const watch = async (path, key?) => eventsOf(await api.open("GET", path, undefined, key));

async function war(settings = {}) {
  const board = await api.board({ segments: ["clan"], teams: { segment: "clan", best: 2 }, ...settings }, { solo: 99 });
  const owls = [member("ana", 30, "owls"), member("bo", 20, "owls"), member("cy", 10, "owls")];
  await board.write(...owls, member("di", 40, "top"), member("ed", 5, "a/b:é"));
  return board;
}

test("teams are listed, looked up and paged at one version", async () => {
  const { path, read, write } = await war();
  const first = await read("/teams/top?limit=1");
  expect(first).toMatchObject({ total_players: 6, total_teams: 3, prev_cursor: null });
  expect(first.entries).toEqual([
    { rank: 1, team_id: "owls", score: 50, members: 3, reached_at: "2025-01-01T00:00:00.000Z" },
  ]);
  expect(await read("/teams/top/rank")).toMatchObject({ rank: 2, team_id: "top" });
  expect(teamsOf(await read(`/teams/${encodeURIComponent("a/b:é")}/neighbors?radius=1`))).toEqual([
    "2 top 40",
    "3 a/b:é 5",
  ]);

  const [{ leaderboard_version }] = await write(member("ed", 70, "a/b:é"));
  const rest = await read(`/teams/top?cursor=${first.next_cursor}`);
  expect(teamsOf(rest)).toEqual(["2 top 40", "3 a/b:é 5"]);
  expect(teamsOf(await read(`/teams/top?cursor=${rest.prev_cursor}`))).toEqual(["1 owls 50"]);
  expect(teamsOf(await read(`/teams/top?limit=1&min_version=${leaderboard_version}`))).toEqual(["1 a/b:é 70"]);
  expect(teamsOf(await read("/teams/top?offset=2"))).toEqual(["3 top 40"]);
  expect(await api.refusal("GET", `${path}/teams/ana/rank`)).toEqual([404, "not_ranked"]);
  expect(await api.refusal("GET", `${path}/teams/top?segment=clan:owls`)).toEqual([400, "invalid_request"]);
});

test("a cursor serves only the list that gave it out", async () => {
  const { path, read } = await war({ segments: ["clan", "region"] });
  const lists = ["/teams/top", "/leaderboard/top", "/segments/clan"];
  for (const from of lists) {
    const { next_cursor } = await read(`${from}?limit=1`);
    for (const to of [...lists, "/segments/region"].filter((list) => list !== from))
      expect(await api.refusal("GET", `${path}${to}?cursor=${next_cursor}`)).toEqual([400, "invalid_cursor"]);
  }
});

test("a board without teams, or without the segment, says so", async () => {
  const { path } = await api.board({}, { ana: 1 });
  for (const rest of ["top", "top/live", "x/rank", "x/neighbors", "x/neighbors/live"]) {
    const { status, json } = await api.send("GET", `${path}/teams/${rest}`);
    expect([status, json.detail]).toEqual([400, expect.stringContaining("ranks no teams")]);
  }
  for (const rest of ["segments/clan", "players/ana/rank?segment=clan"])
    expect((await api.send("GET", `${path}/${rest}`)).json.detail).toContain('no segment "clan"');
});

test("teams and values are open to whoever may read the players", async () => {
  const [open, closed] = [await war({ public: true }), await war()];
  const keys = [null, await api.playerToken("ana"), await api.playerToken("ana", { boards: [open.name] })];
  for (const name of [open.name, closed.name]) keys.push((await api.key(["read"], [name])).key);
  for (const rest of ["/teams/top", "/teams/owls/rank", "/teams/owls/neighbors", "/segments/clan"]) {
    const statuses = ({ path }) =>
      Promise.all(keys.map(async (key) => (await api.send("GET", path + rest, undefined, key)).status));
    expect([await statuses(open), await statuses(closed)]).toEqual([Array(5).fill(200), [401, 200, 403, 403, 200]]);
  }
  expect((await api.open("GET", `${closed.path}/teams/top/live`, undefined, null)).status).toBe(401);
  const top = (headers?) => api.send("GET", `${open.path}/teams/top`, undefined, null, headers);
  const unchanged = { "if-none-match": (await top()).headers.get("etag") };
  expect((await top(unchanged)).status).toBe(304);
  await open.write(member("fay", 1, "owls"));
  expect((await top(unchanged)).json.entries[0].members).toBe(4);
});

test("a player with a team's id shares nothing with it", async () => {
  const { read, write } = await war({ public: true });
  await write(member("foxes", 1, "owls"), member("gus", 60, "foxes"));
  const before = (await read("/teams/top", null)).entries[0];
  await api.profile("foxes", { display_name: "Not a team", private: true });
  expect((await read("/teams/top", null)).entries[0]).toEqual(before);
  await api.ok("DELETE", "/admin/v1/players/foxes");
  expect(await read("/teams/foxes/rank", null)).toMatchObject({ ...before, team_id: "foxes" });
});

test("the teams' streams follow their members, apart from the players' streams", async () => {
  const { path, write } = await war();
  const paths = ["teams/top/live?limit=1", "teams/new/neighbors/live?radius=1", "leaderboard/top/live?limit=1"];
  const streams = await Promise.all(paths.map((rest) => watch(`${path}/${rest}`)));
  const next = () => Promise.all(streams.map((stream) => stream.next()));
  expect((await next()).slice(0, 2).map(teamsOf)).toEqual([["1 owls 50"], []]);
  await write(member("hal", 100, "new"));
  const [top, around, players] = await next();
  expect([teamsOf(top), teamsOf(around), idsOf(players)]).toEqual([["1 new 100"], ["1 new 100", "2 owls 50"], ["hal"]]);
  for (const stream of streams) await stream.close();
});

test("a segment's name alone is the player's own", async () => {
  const { name, path, read, write } = await war();
  expect(await read("/players/bo/rank?segment=clan")).toMatchObject({ rank: 2, total_players: 3 });
  expect(idsOf(await read("/players/bo/neighbors?segment=clan"))).toEqual(["ana", "bo", "cy"]);
  expect(idsOf(await read("/players/bo/friends?segment=clan", undefined, { friend_ids: ["di", "cy"] }))).toEqual([
    "bo",
    "cy",
  ]);
  const onBoards = async (player) =>
    (await api.ok("POST", `/v1/players/${player}/ranks?segment=clan`, { boards: [name] })).results;
  expect([await onBoards("cy"), await onBoards("solo")]).toMatchObject([[{ rank: 3, total_players: 3 }], [null]]);
  for (const [method, rest, body] of [
    ["GET", "rank"],
    ["GET", "neighbors"],
    ["POST", "friends", { friend_ids: ["bo"] }],
  ]) {
    const { json } = await api.send(method, `${path}/players/solo/${rest}?segment=clan`, body);
    expect(json).toMatchObject({
      code: "not_ranked",
      detail: expect.stringContaining("no value for the segment clan"),
    });
  }
  expect((await api.send("GET", `${path}/leaderboard/top?segment=clan`)).json.detail).toContain("must be name:value");

  const stream = await watch(`${path}/players/bo/neighbors/live?segment=clan`);
  const { leaderboard_version } = await stream.next();
  await write(member("bo", 21, "top"));
  expect(idsOf(await stream.next())).toEqual(["di", "bo"]);
  expect((await read(`/players/bo/rank?segment=clan&version=${leaderboard_version}`)).segments).toEqual({
    clan: "owls",
  });
  await stream.close();
});

test("nothing tells a stranger which segment a private player is in", async () => {
  const { path, read, write } = await war({ public: true });
  await write(member("shy", 25, "owls"));
  await api.profile("shy", { private: true });
  const ask = async (player) => {
    const stream = await watch(`${path}/players/${player}/neighbors/live?segment=clan`, null);
    const answers = [await stream.next()];
    await stream.close();
    for (const rest of ["rank", "neighbors"])
      answers.push((await api.send("GET", `${path}/players/${player}/${rest}?segment=clan`, undefined, null)).json);
    return answers;
  };
  expect(await ask("shy")).toEqual(await ask("nobody"));
  expect((await read("/players/shy/rank?segment=clan", await api.playerToken("shy"))).rank).toBe(2);
  expect(idsOf(await read("/players/ana/neighbors?segment=clan", null))).toEqual(["ana", null, "bo", "cy"]);
});

test("a move to null leaves the segment, and the feed shows both sides", async () => {
  const { name, read } = await war();
  const { leaderboard_version: after } = await read("/teams/top");
  const move = { adjustment_id: "m", kind: "move", player_id: "di", segments: { clan: null }, reason: "left" };
  await api.ok("POST", `/internal/v1/seasons/${name}/adjustments`, move);
  expect((await read("/segments/clan")).values).toEqual([
    { value: "a/b:é", players: 1 },
    { value: "owls", players: 3 },
  ]);
  const [change] = (await read(`/changes?after=${after}`)).changes;
  expect([change.old_segments, change.new_segments, change.new_score]).toEqual([{ clan: "top" }, {}, 40]);
  const [plain] = (await (await api.board({}, { ana: 1 })).read("/changes")).changes;
  expect(plain).not.toHaveProperty("new_segments");
});

test("in a write to several boards, each passes over a segment that only the others declare", async () => {
  const boards = [await war(), await api.board({ segments: ["region"] }), await api.board()];
  const send = async (segments) => {
    const events = [api.event("ivy", 7, { segments, boards: boards.map(({ name }) => name) })];
    return (await api.ok("POST", "/internal/v1/scores:apply", { events })).results[0].boards.map(
      ({ status }) => status,
    );
  };
  expect(await send({ clan: "owls", typo: "x" })).toEqual(Array(3).fill("rejected"));
  expect(await send({ clan: "owls", region: "EU" })).toEqual(Array(3).fill("applied"));
  const shown = await Promise.all(boards.map(async ({ read }) => (await read("/players/ivy/rank")).segments));
  expect(shown).toEqual([{ clan: "owls" }, { region: "EU" }, undefined]);
});
