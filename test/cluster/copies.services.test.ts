// Real nodes that keep two copies of each partition. `front` is a reader that holds nothing, so all its answers travel.
import { afterAll, beforeAll, expect, test } from "vitest";
import { slotsText, targetsOf } from "../../src/cluster/copies/placement.ts";
import { partitionSlot } from "../../src/cluster/slots.ts";
import { applyPath, firstSeasonOf, insist, startNode, topPath } from "../support/cluster.ts";
import { eventsOf, idsOf } from "../support/events.ts";
import { Postgres, sql } from "../support/postgres.ts";
import { ADMIN_KEY, event, startServer, until } from "../support/server.ts";
import { Traffic } from "../support/traffic.ts";

const COPIES = ["--copies", "2"];
let postgres: Postgres;
let front: Awaited<ReturnType<typeof startNode>>;
let withoutFlag: Promise<unknown>;
const nodes: Awaited<ReturnType<typeof newNode>>[] = [];

async function newNode() {
  const link = await postgres.link();
  return { ...(await startNode(link.url, ...COPIES)), link };
}

async function holdersOf(board: string, partition: number) {
  const slot = partitionSlot((await firstSeasonOf(postgres.url, board)).boardId, partition);
  const targets = targetsOf(
    nodes.map(({ id }) => id),
    2,
  );
  return targets[slot].map((id) => nodes.find((node) => node.id === id)!);
}

/** Waits until exactly these nodes are alive, and each serves its own slots and no others. */
function untilPlaced() {
  const targets = targetsOf(
    nodes.map(({ id }) => id),
    2,
  );
  const expected = nodes.map(
    ({ id }) => `${id} ${slotsText(new Set([...targets.keys()].filter((slot) => targets[slot].includes(id))))}`,
  );
  return until("the partitions to move", async () => {
    const live = await sql(
      postgres.url,
      "SELECT id, serves FROM rankledger_nodes WHERE expires_at > clock_timestamp()",
    );
    return `${live.map(({ id, serves }) => `${id} ${serves}`).sort()}` === `${expected.sort()}`;
  });
}

/** Has the nodes take a season for a big one, which each loads before it serves it. */
function markBig(seasonId: string) {
  return sql(
    postgres.url,
    `WITH next AS (UPDATE rankledger_counters SET value = value + 1 WHERE name = 'revision' RETURNING value)
      INSERT INTO rankledger_documents SELECT 'resident', convert_to('${seasonId}', 'UTF8'), value, NULL, '1' FROM next`,
  );
}

beforeAll(async () => {
  postgres = await Postgres.start("fsync = off");
  nodes.push(...(await Promise.all([newNode(), newNode(), newNode()])));
  withoutFlag = startNode(postgres.url).catch((error) => error.message);
  front = await startNode(postgres.url, "--role", "reader", ...COPIES);
  await untilPlaced();
}, 120_000);

afterAll(async () => {
  await Promise.all([front, ...nodes].map((node) => node.stop()));
  await postgres.remove();
});

test("a node that holds nothing takes atomic batches, gives ranks with them, and serves live streams and leagues", async () => {
  await insist(front, "PUT", "/admin/v1/boards/arena", { partitions: 8, ties: "earliest" });
  const headers = { authorization: `Bearer ${ADMIN_KEY}` };
  const live = eventsOf(await fetch(`${front.url}/v1/seasons/arena/leaderboard/top/live?limit=2`, { headers }));
  expect(idsOf(await live.next())).toEqual([]);

  const events = Array.from({ length: 30 }, (_, n) => event(`p${n}`, n));
  const refused = await insist(front, "POST", `${applyPath("arena")}?atomic=true`, {
    events: [...events, event("odd", 0.5)],
  });
  expect(new Set(refused.results.map(({ status }) => status))).toEqual(new Set(["rejected"]));
  const { results } = await insist(front, "POST", `${applyPath("arena")}?atomic=true&rank=true`, { events });
  expect(results.map(({ rank, leaderboard_version }) => [rank, leaderboard_version])).toEqual(
    events.map((_, n) => [30 - n, 1]),
  );
  expect(idsOf(await live.next())).toEqual(["p29", "p28"]);
  await live.close();

  const league = { divisions: ["tin", "gold"], size: 5, promote: 1, demote: 1 };
  await insist(front, "PUT", "/admin/v1/boards/ladder", { league });
  await insist(front, "POST", applyPath("ladder"), { events: events.slice(0, 7) });
  const { division, cohort, entries } = await front.ok("GET", "/v1/seasons/ladder/players/p6/league");
  expect([division, cohort, idsOf({ entries })]).toEqual(["tin", "tin-2", ["p6", "p5"]]);
  expect((await front.ok("GET", "/admin/v1/status")).memory.index_bytes).toBe(0);
}, 60_000);

test("a kill, a freeze and a cut-off while partitions move lose nothing, and no version differs between nodes", async () => {
  const all = [front, ...nodes];
  const traffic = await Traffic.start(all, { hasCopies: true });
  for (const board of [traffic.whole, traffic.split]) await markBig(`${board}.1`);
  const joining = newNode();
  await until(
    "the new node to be listed",
    async () => (await sql(postgres.url, "SELECT FROM rankledger_nodes")).length === 4,
  );
  const [killed] = nodes.splice(0, 1);
  all.splice(all.indexOf(killed), 1);
  await killed.stop();
  // The dead node is still listed, so this goes to the other copies without waiting for a new placement.
  expect((await front.ok("GET", "/v1/seasons/arena/players/p3/rank")).rank).toBe(27);
  nodes.push(await joining);
  all.push(nodes[2]);
  await untilPlaced();

  // The frozen node's share moves to the other two, and one of those loses the database meanwhile.
  nodes[0].child.kill("SIGSTOP");
  try {
    expect((await front.ok("GET", "/v1/seasons/arena/players/p4/rank")).rank).toBe(26);
    const live = "SELECT FROM rankledger_nodes WHERE expires_at > clock_timestamp()";
    await until("the frozen node to be taken for dead", async () => (await sql(postgres.url, live)).length === 2);
    nodes[1].link.cut();
    await until("the cut-off node to be taken for dead", async () => (await sql(postgres.url, live)).length === 1);
  } finally {
    nodes[0].child.kill("SIGCONT");
    nodes[1].link.mend();
  }
  await untilPlaced();
  await traffic.check();
}, 120_000);

test("the flag needs PostgreSQL, and a writer without it cannot join", async () => {
  await expect(startServer({ args: COPIES })).rejects.toThrow("--copies needs --database-url");
  expect(await withoutFlag).toContain("runs with --copies 2, and this one without");
}, 60_000);

test("with both copies of a partition dead, the top is stale and a rank is 503, until the copies are made again", async () => {
  const before = await until("a fresh top", async () => {
    const top = await front.ok("GET", topPath("arena"));
    return !top.stale && top;
  });
  await insist(front, "POST", applyPath("arena"), event("newcomer", 99));
  const lost = await holdersOf("arena", 5);
  await Promise.all(lost.map((node) => node.stop()));
  const rank = "/v1/seasons/arena/players/p3/rank";
  const [top, refused] = await Promise.all([front.ok("GET", topPath("arena")), front.call("GET", rank)]);
  expect(top).toMatchObject({ stale: true, entries: before.entries, total_players: 30 });
  expect(refused.status).toBe(503);
  expect(await insist(front, "GET", rank)).toMatchObject({ rank: 28, total_players: 31 });
}, 60_000);
