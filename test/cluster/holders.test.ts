// Every feature must answer on nodes that hold half of a season each exactly as on one node that holds all of it.
import { expect, test } from "vitest";
import { ALONE } from "../../src/features/placement.ts";
import { slabOf } from "../../src/memory/slabs.ts";
import { openNode } from "../support/engine.ts";
import { openHolders } from "../support/holders.ts";
import { random } from "../support/naive.ts";
import { TINY_TABLES } from "../support/tables.ts";

const DAY = 86_400_000;
/** These depend on how commits were shared, or are drawn at random. */
const UNSTABLE = /version$|^(watermark|next_after|next_cursor|job_id|as_of|commits|freshness_seconds|progress)$/;
const stable = (text: string) =>
  text
    .split("\n")
    .filter(Boolean)
    .map((line) => JSON.parse(line, (key, value) => (UNSTABLE.test(key) ? undefined : value)));

async function openBoth() {
  // The same secret gives both the same partitions, and so the same numbers for the players.
  const options = () => ({ tables: TINY_TABLES, randomBytes: seededBytes() });
  const [alone, cluster] = [await openNode(options()), await openHolders(options())];
  const [owner] = cluster.nodes;
  /** Requests that change something go to the node that looks after the boards. `via` is another, for reads. */
  async function both(method, path, body?, via = 0) {
    const [expected, got] = [await alone.call(method, path, body), await cluster.nodes[via].call(method, path, body)];
    await cluster.follow();
    expect(expected.status, `${path} ${expected.text}`).toBeLessThan(300);
    expect([path, got.status, stable(got.text), cluster.nodes[via].logged]).toEqual([
      path,
      expected.status,
      stable(expected.text),
      [],
    ]);
    expect([path, ...cluster.strays]).toEqual([path]);
    return expected.body ?? stable(expected.text);
  }
  async function chores(rounds = 1) {
    for (let round = 0; round < rounds; round++) for (const node of [alone, owner]) await node.chores();
    await cluster.follow();
    expect([...owner.logged, ...cluster.strays]).toEqual([]);
  }
  async function bothJobs(path, body?) {
    const expected = await job(alone, path, body);
    expect(await job(owner, path, body)).toEqual(expected);
    await cluster.follow();
    expect([...cluster.strays]).toEqual([]);
    return expected;
  }
  const pass = (ms) => {
    for (const { time } of [alone, cluster]) time.now += ms;
  };
  const play = (board, name, count) => {
    const next = random(count);
    const events = Array.from({ length: count }, (_, i) => {
      const extras = { match_id: `m${i % 7}`, segments: { region: ["EU", "NA"][next(2)] }, metadata: { i } };
      return alone.event(`${name}${i}`, `p${next(60)}`, 1 + next(5), -next(4), extras);
    });
    return both("POST", `/internal/v1/seasons/${board}/scores:apply`, { events });
  };
  const adjust = (season, ...adjustments) =>
    both("POST", `/internal/v1/seasons/${season}/adjustments`, {
      adjustments: adjustments.map((one) => ({
        adjustment_id: `${one.kind}-${one.player_id}`,
        reason: "test",
        ...one,
      })),
    });
  return { alone, cluster, both, chores, bothJobs, pass, play, adjust };
}

async function job(node, path, body = {}) {
  let { job_id, state, result } = await node.ok("POST", path, body);
  while (state === "running") {
    await new Promise((resolve) => setTimeout(resolve, 5));
    await node.service.chores.find(({ name }) => name === "jobs")?.run();
    ({ state, result } = await node.ok("GET", `/internal/v1/jobs/${job_id}`));
  }
  return stable(JSON.stringify({ state, ...result }))[0];
}

function seededBytes() {
  const next = random(7);
  return (count) => Buffer.from(Array.from({ length: count }, () => next(256)));
}

/** Changes the first player's id in one copy of an index. */
function corrupt(index) {
  const [{ layout }, player] = [index.shape, index.handleOf(0)];
  layout.slabs.bytes[slabOf(player)][layout.idByte(player)] ^= 1;
}

const SPLIT = { partitions: 4, operator: "sum", segments: ["region"] };

test.each(["shared", "earliest"])("a season's life, with %s ties", async (ties) => {
  const { alone, cluster, both, chores, bothJobs, pass, play, adjust } = await openBoth();
  const admin = "/admin/v1/seasons/arena.1";
  const internal = "/internal/v1/seasons/arena.1";
  const terms = { brackets: [{ name: "top", max_rank: 20 }], prizes: [50, 30, 20] };
  await both("PUT", "/admin/v1/boards/arena", { ...SPLIT, ties, ...terms, carry_over: true, grace_seconds: 1 });
  await both("PUT", "/admin/v1/boards/cup", { ...SPLIT, series: { sources: ["arena"], points: [9, 5, 3, 1] } });
  await play("arena", "e", 200);
  await adjust(
    "arena.1",
    { kind: "ban", player_id: "p1", scope: "season" },
    { kind: "ban", player_id: "p2", scope: "all" },
  );
  const reads = async () => {
    for (const via of [1, 2]) {
      await both("GET", "/v1/seasons/arena.1/standings", undefined, via);
      await both("GET", "/v1/seasons/arena.1/standings?segment=region:EU", undefined, via);
    }
    await both("GET", `${internal}/players/p3/history`);
    await both("GET", `${internal}/adjustments?player_id=p1`);
    await both("GET", "/admin/v1/players/p3/export", undefined, 3);
    return both("GET", admin);
  };
  await reads();
  const feed = async (node) => {
    const { changes } = await node.ok("GET", "/v1/seasons/arena.1/changes?limit=1000");
    return changes.map((change) => JSON.stringify(stable(JSON.stringify(change)))).sort();
  };
  expect((await feed(alone)).length).toBeGreaterThan(150);
  expect(await feed(cluster.nodes[0])).toEqual(await feed(alone));

  const voiding = { bulk_id: "b", action: "void", match_id: "m3", reason: "test" };
  expect((await both("POST", `${internal}/bulk`, { ...voiding, dry_run: true })).moves.length).toBeGreaterThan(10);
  expect((await bothJobs(`${internal}/bulk`, voiding)).records).toBeGreaterThan(20);
  for (const from of ["p10", "p11", "p12"])
    await both("POST", `/admin/v1/players/${from}:merge`, { into: "p13", merge_id: from, reason: "test" });
  await both("DELETE", "/admin/v1/players/p20");
  expect((await bothJobs(`${admin}/verify`)).ok).toBe(true);

  pass(10);
  await both("POST", `${admin}/close`, {});
  pass(5000);
  await chores(2);
  expect((await reads()).status).toBe("FROZEN");
  await adjust("arena.1", { kind: "set", player_id: "p5", score: 500 });
  await both("POST", `${admin}/snapshots`, {});
  await both("POST", `${admin}/approve`, { revision: 2 });
  const payouts = async () => {
    expect((await both("GET", `${admin}/snapshots/2/rewards`, undefined, 2)).length).toBeGreaterThan(19);
    await both("GET", `${admin}/snapshots/1/standings`, undefined, 1);
    await both("GET", `${admin}/claims`);
  };
  await both("POST", `/internal/v1/seasons/arena.1/rewards/p5:claim`, { claim_id: "c" });
  await payouts();
  await both("DELETE", "/admin/v1/players/p21");

  pass(60_000);
  await chores(3);
  expect((await both("GET", "/v1/seasons/arena.2/standings")).length).toBeGreaterThan(40);
  expect((await both("GET", "/v1/seasons/cup.1/standings")).length).toBeGreaterThan(3);
  const { stream } = (await cluster.nodes[0].engine.boards.get("arena")).named("1")!;
  expect(await cluster.store.tables.streams()).toContain(stream);
  for (const erased of ["p22", "p2"]) await both("DELETE", `/admin/v1/players/${erased}`);
  await reads();
  await payouts();
  for (const kind of ["verify", "rebuild"]) expect((await bothJobs(`${admin}/${kind}`)).ok).toBe(true);
});

test("events leave a window on every partition", async () => {
  const { both, chores, pass, play } = await openBoth();
  await both("PUT", "/admin/v1/boards/recent", { ...SPLIT, window_days: 1 });
  await play("recent", "old", 150);
  pass(DAY / 2);
  await play("recent", "new", 20);
  pass(DAY * 0.75);
  await chores();
  expect((await both("GET", "/v1/seasons/recent.1/standings")).length).toBeLessThan(21);
});

test("verify names the node whose copy differs, the freeze waits, and a rebuild mends it", async () => {
  const { cluster, both, pass, play } = await openBoth();
  const [owner, , other] = cluster.nodes;
  const admin = "/admin/v1/seasons/arena.1";
  await both("PUT", "/admin/v1/boards/arena", { ...SPLIT, grace_seconds: 1 });
  await play("arena", "e", 200);
  expect((await job(owner, `${admin}/verify`)).ok).toBe(true);

  // This node holds partition 1, and does not write it.
  const { index } = [...other.engine.context.loadedSeasons.allParts()][0].partitions[1];
  corrupt(index);
  const { ok, differences } = await job(owner, `${admin}/verify`);
  expect([ok, differences]).toEqual([false, [expect.stringMatching(/^on node n2, in partition 1, /)]]);

  pass(10);
  await owner.ok("POST", `${admin}/close`, {});
  pass(5000);
  await owner.chores();
  expect(await owner.ok("GET", admin)).toMatchObject({
    status: "CLOSING",
    mismatch: expect.stringContaining("node n2"),
  });
  expect((await job(owner, `${admin}/rebuild`)).ok).toBe(true);
  pass(1000);
  await owner.chores();
  expect(await owner.ok("GET", admin), `${owner.logged}`).toMatchObject({ status: "FROZEN" });
});

test("verify also checks the other nodes that have a whole season", async () => {
  const ask = (_, operation, input) => other.service.callHere(operation, input, { name: "cluster" });
  const node = await openNode({ placement: { ...ALONE, peers: { self: "a", ids: () => ["a", "b"], ask } } });
  await node.board("arena");
  await node.apply("arena", [node.event("e", "ann", 1), node.event("e", "bob", 2)]);
  const other = await openNode({ store: node.store, time: node.time });
  const verify = () => job(node, "/admin/v1/seasons/arena.1/verify");
  expect([(await verify()).ok, other.engine.context.loadedSeasons.size]).toEqual([true, 0]);
  corrupt((await other.engine.season("arena")).season.indexOf(0));
  expect(await verify()).toMatchObject({ ok: false, differences: [expect.stringMatching(/^on node b, /)] });
  expect((await job(node, "/admin/v1/seasons/arena.1/rebuild")).ok).toBe(true);
  expect((await verify()).ok).toBe(true);
});
