// Every read of a frozen season, from its table, against the same read of the loaded season.
import { expect, test } from "vitest";
import { openNode } from "../support/engine.ts";
import { eventsOf, idsOf } from "../support/events.ts";
import { random } from "../support/naive.ts";
import { claim, settle } from "../support/paying.ts";
import { approve } from "../support/revisions.ts";
import { admin, audit, ban, closeNow, pass } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

const CLANS = { segments: ["clan", "region"] };
const BOARDS = {
  "shared ties and teams": {
    ...CLANS,
    teams: { segment: "clan", best: 2, brackets: [{ name: "best", max_rank: 2 }] },
  },
  "earliest, in partitions": { ...CLANS, ties: "earliest", partitions: 3 },
  "shared ties, in partitions": { ...CLANS, partitions: 2, order: "asc" },
  "dense ties": { ...CLANS, ties: "dense", teams: { segment: "clan" } },
  "a league": { ...CLANS, league: { divisions: ["tin", "iron"], size: 5, promote: 2, demote: 1 } },
};
const PLAYERS = Array.from({ length: 40 }, (_, n) => (n % 7 ? `p${n}` : `\u{1F600}${n}`));

async function played(node, season, seed) {
  const next = random(seed);
  const extras = () => ({
    segments: { clan: `c${next(7)}`, ...(next(3) > 0 && { region: ["eu", "ユ"][next(2)] }) },
    metadata: next(2) ? { n: next(100) } : undefined,
  });
  const events = PLAYERS.slice(seed).map((id) => node.event(`${season}`, id, next(9), -next(3), extras()));
  await node.apply(season, events);
  await node.adjust(season, [{ ...ban("p3"), adjustment_id: season }]);
  await closeNow(node, season);
  await approve(node, season, 1);
  await settle(node);
  await pass(node, 2000);
}

async function everyRead(node, season) {
  const seen: Record<string, unknown> = {};
  const ask = async (path, body?, headers?) => {
    const answer = await node.call(body ? "POST" : "GET", path, body, headers);
    seen[`${path} ${JSON.stringify(headers)}`] = `${answer.status} ${answer.text}`;
    return answer.body;
  };
  const read = `/v1/seasons/${season}`;
  const pages = async (path) => {
    let page = await ask(`${path}limit=7`);
    while (page.next_cursor) page = await ask(`${path}limit=7&cursor=${page.next_cursor}`);
    if (page.prev_cursor) await ask(`${path}limit=7&cursor=${page.prev_cursor}`);
  };
  for (const segment of ["", "segment=clan:c1&", "segment=region:eu&", "segment=clan:none&"]) {
    await pages(`${read}/leaderboard/top?${segment}`);
    await ask(`${read}/ranks?${segment}percentile=true`, { player_ids: [...PLAYERS, "nobody"] });
    for (const rest of ["top?offset=9", "rank-of-score?score=4", "score-for-rank?rank=3", "histogram?buckets=4"])
      await ask(`${read}/leaderboard/${rest}&${segment}`);
    await ask(`${read}/standings?${segment}`);
    await ask(admin(season, `/snapshots/1/rewards?${segment}`));
  }
  for (const path of ["segments/clan?", "segments/region?", "teams/top?"]) await pages(`${read}/${path}`);
  for (const path of ["teams/c2/rank", "teams/c2/neighbors", "teams/none/rank"]) await ask(`${read}/${path}`);
  for (const rest of ["", "/snapshots/1/standings", "/snapshots/1/teams", "/snapshots/1/differences?from=1", "/claims"])
    await ask(admin(season, rest));
  await ask(`/internal/v1/seasons/${season}/adjustments`);
  await ask(`${read}/leaderboard/top`, undefined, { authorization: "" });
  for (const player of ["p1", "p2", "p3", "p9", encodeURIComponent(PLAYERS[7]), "nobody"]) {
    for (const rest of ["rank", "rank?segment=clan", "neighbors?radius=5", "league"])
      await ask(`${read}/players/${player}/${rest}`);
    await ask(`${read}/players/${player}/rank`, undefined, { authorization: "" });
    await ask(`${read}/players/${player}/friends`, { friend_ids: PLAYERS.slice(5, 25) });
    await ask(`/v1/players/${player}/ranks`, { boards: [season] });
    await ask(`/v1/players/${player}/rewards`);
    await ask(admin(season, `/snapshots/1/rewards/${player}`));
    await ask(`/internal/v1/seasons/${season}/players/${player}/history`);
  }
  return seen;
}

test.each(Object.keys(BOARDS))("%s: the table answers as the season did, and nothing is loaded", async (name) => {
  const node = await openNode({ tables: TINY_TABLES });
  const bands = [
    { name: "gold", max_rank: 2 },
    { name: "half", top_percent: 50 },
  ];
  await node.board("cup", { public: true, tiers: bands, brackets: bands, prizes: [100, 50, 7], ...BOARDS[name] });
  await node.ok("PUT", "/internal/v1/players/p9/profile", { display_name: "Nine", private: true });
  await played(node, "cup.1", 0);
  await played(node, "cup.2", 2);
  for (const player of PLAYERS.slice(0, 20)) await claim(node, "cup.2", player);
  const loaded = await everyRead(node, "cup.2");
  expect(Object.values(loaded).filter((answer) => `${answer}`.startsWith("200")).length).toBeGreaterThan(75);
  expect(await putOnDisk(node)).toHaveLength(2);

  const restarted = await openNode({ store: node.store, time: node.time, tables: TINY_TABLES });
  expect(await everyRead(restarted, "cup.2")).toEqual(loaded);
  const claims = await Promise.all(PLAYERS.slice(20).map((player) => claim(restarted, "cup.2", player)));
  expect(claims.map(({ body }) => body.status)).toContain("claimed");
  expect(restarted.engine.context.loadedSeasons.size).toBe(0);
  expect(await audit(restarted, "cup.2")).toMatchObject({ ok: true, differences: [] });
  expect([...node.logged, ...restarted.logged]).toEqual([]);
});

test("a live stream starts from the table, and shows a correction", async () => {
  const node = await openNode({ tables: TINY_TABLES });
  await node.board("cup", CLANS);
  await played(node, "cup.1", 0);
  await putOnDisk(node);
  const [first, second] = (await node.top("cup.1")).map((entry) => entry.player_id);
  const stream = eventsOf(await node.open("GET", "/v1/seasons/cup.1/leaderboard/top/live?limit=1"));
  expect(idsOf(await stream.next())).toEqual([first]);
  expect(node.engine.context.loadedSeasons.size).toBe(0);
  await node.adjust("cup.1", [ban(first)]);
  expect(idsOf(await stream.next())).toEqual([second]);
  await stream.close();
});
