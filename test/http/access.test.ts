import { beforeAll, describe, expect, test } from "vitest";
import { ROUTES } from "../../src/contract/routes.ts";
import { useApi } from "../support/api.ts";
import { eventsOf, idsOf } from "../support/events.ts";

const api = useApi();
const { event } = api;

describe("every route with every kind of credential", () => {
  // Written out, and not taken from the contract's table, so that a slip in the table fails here.
  const TEAMS = ["teamsTop", "teamRank", "teamNeighbors", "watchTeamsTop", "watchTeamNeighbors"];
  const GROUPS = [...TEAMS, "segmentValues", "seriesPoints", "league", "watchLeague"];
  const PLAYERS = ["top", "rank", "neighbors", "ranks", "searchSeason", "watchTop", "watchNeighbors"];
  const PUBLIC = [...PLAYERS, ...GROUPS, "listSeasons", "showBoard"];
  const READ = [...PUBLIC, "friends", "changes", "rankOfScore", "scoreForRank", "histogram", "exportSeason"];
  const TOKENS = ["mintPlayerToken", "mintMatchToken"];
  const MODERATE = ["adjust", "listAdjustments", "history", "listReviews", "bulk", "putRuleSwitch"];
  const MODERATORS_LISTS = ["listJobs", "getJob", "listPlayerSeasons", "listRuleSwitches", "listBoards"];
  const SCORES = ["applyScores", "applyScoresToBoards"];
  const ANY_KEY = ["listBoards", "showBoard", "playerRanks", "whoami"];
  const REWARDS = ["rewards", "playerReward", "rewardDifferences", "claimReward", "listClaims", "listPlayerRewards"];
  const SECRETS = /ghost|Ghostly/;
  const credentials: Record<string, string | null> = { anonymous: null };
  let closed;
  let open;

  beforeAll(async () => {
    closed = await api.board({}, { other: 1 });
    open = await api.board({ public: true }, { other: 1 });
    for (const board of [closed, open]) await board.write(event("ghost", 777, { metadata: { note: "Ghostly" } }));
    await api.profile("ghost", { display_name: "Ghostly", private: true });
    const revoked = await api.key(["admin"]);
    credentials.orphanedToken = await api.playerToken("ghost", {}, revoked.key);
    await api.ok("DELETE", `/admin/v1/keys/${revoked.id}`);
    const match = { match_id: "m", player_ids: ["ghost"], boards: [closed.name, open.name] };
    Object.assign(credentials, {
      unknown: "not-a-key",
      revoked: revoked.key,
      read: (await api.key(["read"])).key,
      write: (await api.key(["write"])).key,
      moderate: (await api.key(["moderate"])).key,
      monitor: (await api.key(["monitor"])).key,
      rewards: (await api.key(["rewards"])).key,
      adminElsewhere: (await api.key(["admin"], ["elsewhere*"])).key,
      ownToken: await api.playerToken("ghost"),
      otherToken: await api.playerToken("other"),
      tokenElsewhere: await api.playerToken("ghost", { boards: ["elsewhere"] }),
      matchToken: (await api.ok("POST", "/internal/v1/match-tokens", match)).token,
    });
  });

  /** Reads get a proper body. Anything else gets one that is refused as invalid once it has been let through. */
  async function attempt(name, board, key) {
    const { method, path } = ROUTES[name];
    const values = { season: `${board.name}.1`, board: board.name, player: "ghost" };
    const reads = {
      ranks: { player_ids: ["ghost"] },
      seriesPoints: { player_ids: ["ghost"] },
      friends: { friend_ids: [] },
      playerRanks: { boards: [board.name] },
    };
    const body = method === "GET" ? undefined : (reads[name] ?? { invalid: true });
    const response = await api.open(
      method,
      path.replace(/\{(\w+)\}/g, (_, part) => values[part] ?? "1") + (name === "searchSeason" ? "?name=gho" : ""),
      body,
      key,
    );
    if (response.headers.get("content-type") !== "text/event-stream") {
      return { status: response.status, text: await response.text() };
    }
    const stream = eventsOf(response);
    const text = JSON.stringify(await stream.next());
    await stream.close();
    return { status: response.status, text };
  }

  test.each([
    ["anonymous", 401, ["playerRanks"], false],
    ["unknown", 401, [], false],
    ["revoked", 401, [], false],
    ["orphanedToken", 401, [], false],
    ["read", 403, [...READ, "playerRanks", "listBoards", "whoami"], true],
    [
      "write",
      403,
      [
        ...SCORES,
        ...TOKENS,
        "putProfile",
        "putProfiles",
        "getProfile",
        "findPlayers",
        "listBoards",
        "showBoard",
        "playerRanks",
        "whoami",
      ],
      false,
    ],
    [
      "moderate",
      403,
      [
        ...MODERATE,
        ...MODERATORS_LISTS,
        "listSeasons",
        "showBoard",
        "getProfile",
        "findPlayers",
        "playerRanks",
        "whoami",
      ],
      false,
    ],
    ["monitor", 403, ["status", ...ANY_KEY], false],
    ["rewards", 403, [...REWARDS, ...ANY_KEY], false],
    [
      "adminElsewhere",
      403,
      ["applyScoresToBoards", ...TOKENS, ...MODERATORS_LISTS, "playerRanks", "listPlayerRewards", "whoami"],
      false,
    ],
    ["ownToken", 403, [...PUBLIC, "friends", "playerRanks", "listPlayerRewards"], true],
    ["otherToken", 403, [...PUBLIC, "playerRanks"], false],
    ["tokenElsewhere", 403, ["playerRanks", "listPlayerRewards"], false],
    ["matchToken", 403, [...SCORES, "playerRanks"], false],
  ])("%s", async (who, refusal, allowed: string[], seesGhost) => {
    const entitled = [...(who === "moderate" ? [...MODERATE, "listPlayerSeasons"] : []), "getProfile"];
    for (const board of [closed, open]) {
      const recognised = allowed.length > 0;
      const expected = new Set(board === open && recognised ? [...allowed, ...PUBLIC] : allowed);
      let sawGhost = false;
      for (const name of Object.keys(ROUTES)) {
        const { status, text } = await attempt(name, board, credentials[who]);
        const where = `${name} on ${board === open ? "a public" : "a private"} board: ${text}`;
        if (expected.has(name)) expect([401, 403], where).not.toContain(status);
        else expect(status, where).toBe(refusal);
        if (entitled.includes(name)) continue;
        // It repeats the id that was asked for, whether or not there is such a player.
        if (name === "listPlayerSeasons" && status === 200) {
          expect(JSON.parse(text).seasons, where).toEqual([]);
          continue;
        }
        if (!seesGhost) expect(text, where).not.toMatch(SECRETS);
        if (!seesGhost && !/top/i.test(name)) expect(text, where).not.toMatch(/"score":777/);
        sawGhost ||= SECRETS.test(text);
      }
      expect(sawGhost).toBe(seesGhost);
    }
  });

  test("the public cannot tell a private board from a missing one", async () => {
    for (const name of [...PUBLIC, "playerRanks"]) {
      const [hidden, missing] = [await attempt(name, closed, null), await attempt(name, { name: "nowhere" }, null)];
      expect({ ...hidden, text: hidden.text.replaceAll(closed.name, "nowhere") }).toEqual(missing);
    }
  });
});

test("going private acts at once, in pinned versions, cursors and caches too", async () => {
  const { path, read, write } = await api.board({ public: true }, { first: 3, last: 1 });
  await write(event("shy", 2, { metadata: { mood: "shy" } }));
  await api.profile("shy", { display_name: "Shy" });
  const { next_cursor, leaderboard_version } = await read("/leaderboard/top?limit=1", null);
  const [own, other] = [await api.playerToken("shy"), await api.playerToken("last")];
  const lists = ["/leaderboard/top", `/leaderboard/top?version=${leaderboard_version}`, "/players/last/neighbors"];
  lists.push(`/leaderboard/top?cursor=${next_cursor}`);
  const secondPlace = async (rest, key) => (await read(rest, key)).entries.find((entry) => entry.rank === 2);
  const shown = await secondPlace(lists[0], null);
  expect(shown).toMatchObject({ player_id: "shy", profile: { display_name: "Shy" }, metadata: { mood: "shy" } });

  await api.profile("shy", { display_name: "Shy", private: true });
  for (const rest of lists) {
    for (const key of [own, undefined]) expect(await secondPlace(rest, key)).toEqual(shown);
    for (const key of [null, other]) {
      expect(await secondPlace(rest, key)).toEqual({
        rank: 2,
        player_id: null,
        score: 2,
        reached_at: shown.reached_at,
      });
    }
  }
  const asked = (player) => api.send("GET", `${path}/players/${player}/rank`, undefined, other);
  expect((await asked("shy")).json).toEqual((await asked("nobody")).json);
  const friend_ids = ["first", "shy", "last"];
  for (const key of [other, undefined]) {
    const { entries } = await read("/players/last/friends", key, { friend_ids });
    expect(entries).toMatchObject([{ player_id: "first" }, { player_id: "last", rank: 2, global_rank: 3 }]);
  }
  expect(idsOf(await read("/players/shy/friends", own, { friend_ids }))).toEqual(friend_ids);
});

test("a key can ask to see a private board as the public would", async () => {
  const { path, read } = await api.board({}, { veiled: 2, plain: 1 });
  await api.profile("veiled", { display_name: "Veiled", private: true });
  const ask = (rest, key?, value = "public") =>
    api.send("GET", path + rest, undefined, key, { "rankledger-privacy": value });
  const ids = ({ entries }) => entries.map((entry) => entry.player_id);
  for (const rest of ["/leaderboard/top", "/players/plain/neighbors"]) {
    expect(ids(await read(rest))).toEqual(["veiled", "plain"]);
    expect(ids((await ask(rest)).json)).toEqual([null, "plain"]);
    expect(ids(await read(rest))).toEqual(["veiled", "plain"]);
  }
  const refused = [
    ask("/players/veiled/rank"),
    ask("/leaderboard/top", null),
    ask("/standings"),
    ask("/leaderboard/top", undefined, "yes"),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([404, 401, 400, 400]);
});

test("only anonymous reads may be shared, and they are checked before each use", async () => {
  const { name, path, write } = await api.board({ public: true }, { cached: 1 });
  const top = (key, etag?) =>
    api.send("GET", `${path}/leaderboard/top`, undefined, key, etag && { "if-none-match": etag });
  const { headers } = await top(null);
  expect(headers.get("cache-control")).toBe("public, max-age=0, must-revalidate");
  let etag = headers.get("etag");
  expect((await top(undefined, etag)).headers.get("cache-control")).toBe("no-store");
  for (const change of [() => write(event("cached", 2)), () => api.profile("cached", { private: true })]) {
    expect(await top(null, etag)).toMatchObject({ status: 304, text: "" });
    await change();
    const changed = await top(null, etag);
    expect(changed.status).toBe(200);
    etag = changed.headers.get("etag");
  }
  await api.ok("PUT", `/admin/v1/boards/${name}`, { public: false });
  expect((await top(null, etag)).status).toBe(401);
});

test("revoking a key that is in use stops it and its tokens at once", async () => {
  const { path, read } = await api.board();
  const { id, key } = await api.key(["read", "write"]);
  const secrets = [key, await api.playerToken("ana", {}, key)];
  for (const secret of secrets) await read("/leaderboard/top", secret);
  await api.ok("DELETE", `/admin/v1/keys/${id}`);
  for (const secret of secrets) {
    expect(await api.refusal("GET", `${path}/leaderboard/top`, undefined, secret)).toEqual([401, "unauthorized"]);
  }
});

test("a token reaches no further than its key, and cannot be altered", async () => {
  const [mine, other] = [await api.board(), await api.board()];
  const { key } = await api.key(["write"], [mine.name]);
  for (const boards of [[other.name], ["*"], [`${mine.name}*`]]) {
    expect(await api.refusal("POST", "/internal/v1/players/ana/tokens", { boards }, key)).toEqual([403, "forbidden"]);
  }
  const token = await api.playerToken("ana", {}, key);
  await mine.read("/leaderboard/top", token);
  expect((await api.send("GET", `${other.path}/leaderboard/top`, undefined, token)).status).toBe(403);
  const [header, payload, signature] = token.split(".");
  const claims = { ...JSON.parse(Buffer.from(payload, "base64url").toString()), boards: ["*"] };
  const altered = [header, Buffer.from(JSON.stringify(claims)).toString("base64url"), signature].join(".");
  expect((await api.send("GET", `${other.path}/leaderboard/top`, undefined, altered)).status).toBe(401);
});

test("a match token writes only its match's players", async () => {
  const { name, applyPath, read } = await api.board();
  const match = { match_id: "m1", player_ids: ["ana"], boards: [name] };
  const { token } = await api.ok("POST", "/internal/v1/match-tokens", match);
  await api.ok("POST", applyPath, event("ana", 1, { match_id: "m1" }), token);
  for (const stray of [event("bo", 9), event("ana", 9, { match_id: "m2" })]) {
    expect(await api.refusal("POST", applyPath, stray, token)).toEqual([403, "forbidden"]);
    const toBoards = { ...stray, boards: [name] };
    expect(await api.refusal("POST", "/internal/v1/scores:apply", toBoards, token)).toEqual([403, "forbidden"]);
  }
  expect((await read("/leaderboard/top")).entries).toMatchObject([{ player_id: "ana", score: 1 }]);
});

test("a key that is limited to boards cannot ban on all of them", async () => {
  const { name } = await api.board();
  const { key } = await api.key(["moderate"], [name]);
  const ban = { adjustment_id: "a", kind: "ban", player_id: "ana", scope: "all", reason: "test" };
  expect(await api.refusal("POST", `/internal/v1/seasons/${name}/adjustments`, ban, key)).toEqual([403, "forbidden"]);
});

test("the ledger names the key that wrote, also through a match token", async () => {
  const { name, applyPath } = await api.board();
  const writer = await api.key(["write"]);
  const match = { match_id: "m1", player_ids: ["ana"], boards: [name] };
  const { token } = await api.ok("POST", "/internal/v1/match-tokens", match, writer.key);
  for (const secret of [writer.key, token]) await api.ok("POST", applyPath, event("ana", 1), secret);
  const { records } = await api.ok("GET", `/internal/v1/seasons/${name}/players/ana/history`);
  expect(records).toMatchObject([{ author: writer.name, match_id: "m1" }, { author: writer.name }]);
});
