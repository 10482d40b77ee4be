import { fileURLToPath } from "node:url";
import { build } from "vite";
import { beforeAll, expect, test } from "vitest";
import { Client } from "../../dist/client/index.js";
import { OPERATIONS } from "../../dist/contract/operations.js";
import { ADMIN_KEY, startServer, type TestServer } from "../support/server.ts";

let server: TestServer;
let client: Client;
const connect = (options = {}) => new Client({ url: server.url, key: ADMIN_KEY, ...options });

beforeAll(async () => {
  server = await startServer();
  client = connect();
});

test("a batched rank is what a plain one is, in few requests", async () => {
  let requests = 0;
  const counted = connect({ fetch: (request) => ++requests && fetch(request) });
  await client.putBoard("batched", { ties: "dense", segments: ["region"], tiers: [{ name: "gold", max_rank: 2 }] });
  const ids = ['Zoë, "Z"', "a/b?c#d", "%2e", "007", ...Array.from({ length: 96 }, (_, i) => `p${i}`)];
  const event = (player_id, i) => ({
    player_id,
    score: i % 7,
    segments: { region: i % 2 ? "EU" : "NA" },
    metadata: { i },
  });
  await Promise.all(ids.map((id, i) => counted.submit("batched", event(id, i))));
  const ranks = await Promise.all(ids.map((id) => counted.rank("batched", id)));
  expect(requests).toBe(2);
  for (const [i, player] of ids.entries()) {
    const plain = await client.call("rank", { params: { season: "batched", player } });
    expect(ranks[i]).toEqual({ ...plain, as_of: expect.any(String), freshness_seconds: expect.any(Number) });
  }
  expect(await client.rank("batched", "007", { segment: "region:NA" })).toBeNull();
  expect(await client.neighbors("batched", "nobody")).toBeNull();
});

test("a write whose answer is lost counts once", async () => {
  await client.putBoard("points", { operator: "sum" });
  let tries = 0;
  const unlucky = connect({
    async fetch(request) {
      const response = await fetch(request);
      if (++tries === 1) throw new TypeError("connection reset");
      return response;
    },
  });
  expect(await unlucky.submit("points", { player_id: "ana", score: 5 })).toMatchObject({
    status: "duplicate",
    score: 5,
  });
});

test("of scores sent in one instant, the last is the latest", async () => {
  await client.putBoard("rating", { operator: "latest" });
  const completed_at = new Date();
  await Promise.all(
    [...Array(100).keys()].map((score) => client.submit("rating", { player_id: 1, score, completed_at })),
  );
  expect(await client.rank("rating", 1)).toMatchObject({ player_id: "1", score: 99 });
});

test("entries walk one version while scores change", async () => {
  await client.putBoard("long");
  await Promise.all([...Array(2500).keys()].map((i) => client.submit("long", { player_id: i, score: 2500 - i })));
  const seen: unknown[] = [];
  for await (const { player_id } of client.entries("long")) {
    if (seen.push(Number(player_id)) === 1) await client.submit("long", { player_id: 2499, score: 9999 });
  }
  expect(seen).toEqual([...Array(2500).keys()]);
});

test("a board made anew is read at once", async () => {
  await client.putBoard("again");
  for (const score of [1, 2, 3]) await client.submit("again", { player_id: "ana", score });
  await client.deleteBoard("again", { confirm: "again" });
  await client.putBoard("again");
  expect((await client.top("again")).entries).toEqual([]);
});

test("a watch carries on across a crash of the server", async () => {
  const first = await startServer();
  const player = connect({ url: first.url });
  await player.putBoard("live");
  const lists = player.watchTop("live");
  expect((await lists.next()).value.entries).toEqual([]);
  await first.stop();
  const submitted = player.submit("live", { player_id: "ana", score: 1 });
  await startServer({ data: first.data, args: ["--port", new URL(first.url).port] });
  await submitted;
  expect((await lists.next()).value.entries).toMatchObject([{ player_id: "ana", rank: 1 }]);
  await lists.return(undefined);
});

test("answers have exactly the fields that the types promise", async () => {
  const season = { season: "shapes" };
  const ana = { ...season, player: "ana" };
  const event = { event_id: "e", player_id: "ana", score: 1.5, completed_at: new Date().toISOString() };
  const calls = {
    putBoard: { params: { board: "shapes" }, body: { decimals: 1, tiers: [{ name: "gold", score: 1 }] } },
    putTemplate: { params: { prefix: "level-" } },
    putProfile: { params: { player: "ana" }, body: { display_name: "Ana" } },
    applyScores: { params: season, query: { rank: true }, body: { events: [event, {}] } },
    applyScoresToBoards: { body: { ...event, boards: ["shapes", "missing"] } },
    createKey: { body: { name: "game", roles: ["read"] } },
    mintPlayerToken: { params: { player: "ana" } },
    getBoard: { params: { board: "shapes" } },
    getProfile: { params: { player: "ana" } },
    listSeasons: { params: { board: "shapes" } },
    listBoards: {},
    listKeys: {},
    listTemplates: {},
    whoami: {},
    top: { params: season },
    rank: { params: ana },
    neighbors: { params: ana },
    ranks: { params: season, body: { player_ids: ["ana", "bo"] } },
    friends: { params: ana, body: { friend_ids: ["bo"] } },
    playerRanks: { params: { player: "ana" }, body: { boards: ["shapes", "missing"] } },
    changes: { params: { season: "shapes.1" } },
    rankOfScore: { params: season, query: { score: "2" } },
    scoreForRank: { params: season, query: { rank: 1 } },
    histogram: { params: season },
  };
  for (const [name, request] of Object.entries(calls)) {
    const answer = await client.call(name as any, request);
    expect(OPERATIONS[name].response.parse(answer), name).toEqual(answer);
  }
});

test("teams, segment values and a player's own segment are read, and an unranked team is null", async () => {
  await client.putBoard("war", { segments: ["clan"], teams: { segment: "clan" } });
  const fight = (player_id, clan, score) => client.submit("war", { player_id, score, segments: { clan } });
  await Promise.all([fight("ana", "a/b", 5), fight("bo", "a/b", 4), fight("cy", "top", 7)]);
  const ids = ({ entries }) => entries.map(({ team_id }) => team_id);

  const first = await client.teamsTop("war", { limit: 1 });
  const lists = [client.watchTeamsTop("war"), client.watchTeamNeighbors("war", "top", { radius: 1 })];
  for (const list of lists) expect(ids((await list.next()).value)).toEqual(["a/b", "top"]);
  expect([ids(first), ids(await client.teamsTop("war", { cursor: first.next_cursor }))]).toEqual([["a/b"], ["top"]]);
  expect(await client.teamRank("war", "a/b")).toMatchObject({ rank: 1, score: 9, members: 2 });
  expect(ids(await client.teamNeighbors("war", "top", { radius: 0 }))).toEqual(["top"]);
  expect([await client.teamRank("war", "none"), await client.teamNeighbors("war", "none")]).toEqual([null, null]);
  expect((await client.segmentValues("war", "clan")).values).toEqual([
    { value: "a/b", players: 2 },
    { value: "top", players: 1 },
  ]);
  const own = await Promise.all(
    ["bo", "cy", "nobody"].map((player) => client.rank("war", player, { segment: "clan" })),
  );
  expect(own).toMatchObject([{ rank: 2 }, { rank: 1 }, null]);

  await fight("di", "top", 3);
  for (const list of lists) {
    expect(ids((await list.next()).value)).toEqual(["top", "a/b"]);
    await list.return(undefined);
  }
});

test("a player's cohort is read and watched", async () => {
  await client.putBoard("weekly", { league: { divisions: ["low", "high"], size: 2, promote: 1, demote: 1 } });
  await client.submit("weekly", { player_id: 7, score: 1 });
  expect(await client.league("weekly", 7)).toMatchObject({ division: "low", entries: [{ zone: "promote" }] });
  const cohort = client.watchLeague("weekly", 7);
  await cohort.next();
  await client.submit("weekly", { player_id: 8, score: 2 });
  expect((await cohort.next()).value.entries).toMatchObject([{ player_id: "8" }, { player_id: "7", zone: "stay" }]);
  await cohort.return(undefined);
});

test("a browser bundle takes in no package and nothing of Node", async () => {
  const entry = fileURLToPath(new URL("../../dist/client/index.js", import.meta.url));
  const lib = { entry, formats: ["es" as const] };
  const [{ output }]: any = await build({ configFile: false, logLevel: "silent", build: { write: false, lib } });
  expect(output[0].moduleIds.filter((id) => !/dist[\\/](client|contract)[\\/]/.test(id))).toEqual([]);
});
