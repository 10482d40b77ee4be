// Three writers, and a reader on a synchronous standby, where any write of its own would fail.
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { applyPath, firstSeasonOf, insist, startNode, topPath, untilBalanced, writerOf } from "../support/cluster.ts";
import { Postgres, sql, untilRow } from "../support/postgres.ts";
import { startReceiver } from "../support/receiver.ts";
import { admin, ban, places, sha256 } from "../support/seasons.ts";
import { event, until } from "../support/server.ts";
import { Traffic } from "../support/traffic.ts";

vi.setConfig({ testTimeout: 120_000, hookTimeout: 120_000 });

type Node = Awaited<ReturnType<typeof startNode>>;
let postgres: Postgres;
let standby: Postgres;
let writers: Node[];
let reader: Node;

const newWriter = () => startNode(postgres.url, "--allow-private-webhooks");
const everywhere = (what, holds: (node: Node) => Promise<unknown>) =>
  Promise.all([...writers, reader].map((node) => until(what, () => holds(node))));
const players = (count, prefix = "p") => Array.from({ length: count }, (_, i) => event(`${prefix}${i}`, i % 50));

/** Keeps a board's writers busy, with no gap between their commits, until the result is called. */
function keepBusy(board) {
  let busy = true;
  const clients = [...writers, ...writers].map(async (node) => {
    while (busy) await insist(node, "POST", applyPath(board), { events: players(20, "busy") });
  });
  return async () => {
    busy = false;
    await Promise.all(clients);
  };
}

beforeAll(async () => {
  postgres = await Postgres.start();
  standby = await postgres.synchronousStandby();
  await expect(startNode(postgres.url, "--role", "reader")).rejects.toThrow(/start a writer on it first/);
  writers = await Promise.all([1, 2, 3].map(newWriter));
  await untilBalanced(postgres.url, writers);
  await untilRow(standby.url, "SELECT FROM rankledger_nodes");
  await expect(startNode(standby.url)).rejects.toThrow(/only --role reader/);
  reader = await startNode(standby.url, "--role", "reader");
});

afterAll(() => postgres.remove());

test("any node takes any write and shows it at once, and a cursor means the same everywhere", async () => {
  await reader.board("any", { partitions: 4 });
  for (const [i, node] of [...writers, reader].entries()) {
    const result = await node.ok("POST", `${applyPath("any")}?rank=true`, event(`p${i}`, i));
    expect(result).toMatchObject({ status: "applied", season_id: "any.1", score: i, rank: 1 });
    expect(await node.entries("any")).toHaveLength(i + 1);
    expect((await node.call("POST", applyPath("any"), event("p", 0.5))).body.code).toBe("invalid_event");
  }
  const page = await reader.ok("GET", "/v1/seasons/any/leaderboard/top?limit=2");
  await writers[0].apply("any", [event("late", 9)]);
  for (const node of writers) {
    const next = await node.ok("GET", topPath("any", `&cursor=${page.next_cursor}`));
    expect([next.leaderboard_version, ...places(next.entries)]).toEqual([page.leaderboard_version, "3 p1 1", "4 p0 0"]);
  }
});

test("any node takes an atomic batch for busy partitions, and it is in one version or in none", async () => {
  await reader.board("atomic", { partitions: 4, max_score: 50 });
  const stop = keepBusy("atomic");
  for (const [i, node] of [writers[0], reader].entries()) {
    const send = async (events) =>
      (await insist(node, "POST", `${applyPath("atomic")}?atomic=true`, { events })).results;
    const match = players(20, `match${i}-`);
    const refused = await send([...match, event("cheat", 51)]);
    expect(refused.map(({ code }) => code)).toEqual([...Array(20).fill("conflict"), "score_out_of_range"]);
    const results = await send(match);
    const { leaderboard_version } = results[0];
    expect(results).toMatchObject(Array(20).fill({ status: "applied", leaderboard_version }));
    expect(await send(match)).toMatchObject(Array(20).fill({ status: "duplicate", leaderboard_version }));
  }
  await stop();
});

test("a reader has a writer open the season that it is asked for", async () => {
  const at = (seconds) => new Date(Date.now() + seconds * 1000).toISOString();
  const windows = [
    { label: "heats", starts_at: at(-60), ends_at: at(200) },
    { label: "final", starts_at: at(201), ends_at: at(3600) },
  ];
  await writers[0].board("cup", { schedule: { windows } });
  const count = async () => (await writers[0].ok("GET", "/v1/boards/cup/seasons")).seasons.length;
  expect(await count()).toBe(1);
  const top = await until("the board", () => reader.ok("GET", topPath("cup.final")));
  expect([top.season_id, await count()]).toEqual(["cup.final", 2]);
});

test("a new key, its revocation and going private reach every node", async () => {
  await writers[0].board("public", { public: true });
  await writers[0].apply("public", [event("ana", 1)]);
  const { id, key } = await reader.ok("POST", "/admin/v1/keys", { name: "game", roles: ["read"] });
  const status = async (node) => (await node.call("GET", "/v1/whoami", undefined, key)).status;
  const shown = async (node) => (await node.ok("GET", topPath("public"), undefined, null)).entries[0].player_id;
  expect(await status(reader)).toBe(200);
  await everywhere("the key", async (node) => (await status(node)) === 200 && (await shown(node)) === "ana");
  await writers[1].ok("DELETE", `/admin/v1/keys/${id}`);
  await reader.ok("PUT", "/internal/v1/players/ana/profile", { private: true });
  expect(await shown(reader)).toBe(null);
  await everywhere("the changes", async (node) => (await status(node)) === 401 && (await shown(node)) === null);
});

test("a ban from every board reaches the seasons of every node, and so does its revert", async () => {
  const boards = ["ban1", "ban2", "ban3", "ban4"];
  for (const [i, board] of boards.entries()) {
    await writers[i % 3].board(board, { partitions: i + 1 });
    await writers[i % 3].apply(board, [event("cheat", 9), event("fair", 5)]);
  }
  const allShow = (expected) => async (node) => {
    for (const board of boards) expect(places(await node.entries(board))).toEqual(expected);
    return true;
  };
  await everywhere("both players", allShow(["1 cheat 9", "2 fair 5"]));
  const wide = ban("cheat", "all");
  await reader.ok("POST", "/internal/v1/seasons/ban3/adjustments", wide);
  await allShow(["1 fair 5"])(reader);
  await everywhere("the ban", allShow(["1 fair 5"]));
  const revert = { adjustment_id: "undo", kind: "revert", target_id: wide.adjustment_id, reason: "a mistake" };
  await writers[1].ok("POST", "/internal/v1/seasons/ban3/adjustments", revert);
  await everywhere("the revert", allShow(["1 cheat 9", "2 fair 5"]));
});

test("an adjustment id that two nodes get at once, for different players, is recorded once", async () => {
  await writers[0].board("claims", { partitions: 8 });
  const path = "/internal/v1/seasons/claims/adjustments";
  for (let round = 0; round < 20; round++) {
    const sent = (i) => ({
      adjustment_id: `ban-${round}`,
      kind: "ban",
      player_id: `p${round}-${i}`,
      reason: "cheating",
    });
    const answers = await Promise.all(writers.map((node, i) => node.call("POST", path, { adjustments: [sent(i)] })));
    const refusals = answers.map(({ body }) => body.results[0].code);
    expect(refusals.filter((code) => code !== "adjustment_conflict")).toEqual([undefined]);
  }
});

test.each([1, 3])("a busy season of %i partitions closes to one snapshot, told of once", async (partitions) => {
  const [board, receiver] = [`close${partitions}`, await startReceiver()];
  await reader.board(board, { partitions, operator: "sum" });
  const events = ["season.frozen", "season.final"];
  const webhook = await reader.ok("POST", "/admin/v1/webhooks", { url: receiver.url, events, boards: [board] });
  await reader.apply(board, players(100));
  const rest = keepBusy(board);
  await insist(reader, "POST", admin(`${board}.1`, "/close"), { grace_seconds: 0 });
  await everywhere("the freeze", async (node) => (await node.ok("GET", admin(`${board}.1`))).status === "FROZEN");
  await rest();
  const approvals = writers.map((node) => insist(node, "POST", admin(`${board}.1`, "/approve"), { revision: 1 }));
  const [{ snapshots }] = await Promise.all(approvals);
  for (const node of [...writers, reader]) {
    const { text } = await node.call("GET", admin(`${board}.1`, "/snapshots/1/standings"));
    expect(sha256(text)).toBe(snapshots[0].sha256);
  }
  await until("both deliveries", async () => {
    const { deliveries } = await reader.ok("GET", `/admin/v1/webhooks/${webhook.id}/deliveries`);
    return deliveries.length >= 2 && deliveries.every(({ state }) => state === "delivered");
  });
  const told = receiver.verified(webhook.secret).map(({ type }) => type);
  expect(told.sort()).toEqual(["season.final", "season.frozen"]);
});

test("an erasure gets through busy writers, and leaves the id on no node and in no table", async () => {
  const playerId = "someone-to-forget";
  const boards = ["erase1", "erase2", "erase3"];
  const sent = event(playerId, 99);
  for (const [i, board] of boards.entries()) {
    await reader.board(board, { partitions: i + 1 });
    await reader.apply(board, [sent]);
  }
  const holds = (node, board) => node.entries(board).then((all) => all.some((entry) => entry.player_id === playerId));
  await everywhere("the player", (node) => holds(node, "erase1"));
  const rests = boards.map(keepBusy);
  expect(await insist(reader, "DELETE", `/admin/v1/players/${playerId}`)).toEqual({ erased: true, seasons: 3 });
  await Promise.all(rests.map((rest) => rest()));
  for (const board of boards) await everywhere("the erasure", async (node) => !(await holds(node, board)));
  const traces = `SELECT FROM rankledger_ledger WHERE position('${playerId}' IN personal || facts) > 0
    UNION ALL SELECT FROM rankledger_documents WHERE body LIKE '%${playerId}%'`;
  expect(await sql(postgres.url, traces)).toEqual([]);
  expect(await writers[2].apply("erase2", [sent])).toMatchObject([{ code: "player_erased" }]);
});

test("a partition that loses its rows is served as it last was, marked stale, until they are back", async () => {
  await writers[0].board("gap", { partitions: 2 });
  await writers[0].apply("gap", players(30));
  await everywhere("the players", async (node) => (await node.entries("gap")).length === 30);
  const whole = await reader.entries("gap");
  const { stream } = await firstSeasonOf(postgres.url, "gap");
  await sql(postgres.url, `UPDATE rankledger_ledger SET stream = -stream WHERE stream = ${stream + 2}`);
  await everywhere("the mark", async (node) => (await node.ok("GET", topPath("gap"))).stale);
  const write = await writers[0].call("POST", applyPath("gap"), {
    events: players(30).map((one) => ({ ...one, score: -1 })),
  });
  expect(write.status).toBe(503);
  for (const node of [...writers, reader]) expect(await node.entries("gap")).toEqual(whole);
  await until("another board to be fresh", async () => !(await reader.ok("GET", topPath("any"))).stale);
  await sql(postgres.url, "UPDATE rankledger_ledger SET stream = -stream WHERE stream < 0");
  await everywhere("the mark to go", async (node) => !(await node.ok("GET", topPath("gap"))).stale);
});

test("a reader whose standby stops replaying says that it is stale", async () => {
  expect(reader.output()).not.toMatch(/never writes|read-only/);
  await sql(standby.url, "SELECT pg_wal_replay_pause()");
  try {
    await until("the mark", async () => (await reader.ok("GET", topPath("any"))).stale);
  } finally {
    await sql(standby.url, "SELECT pg_wal_replay_resume()");
  }
  await until("the mark to go", async () => !(await reader.ok("GET", topPath("any"))).stale);
});

test("a retry is not answered from a commit that the standby has not confirmed", async () => {
  await writers[0].board("unsure");
  const writer = await writerOf(postgres.url, writers, "unsure");
  await writer.apply("unsure", [event("first", 1)]);
  const sent = event("ana", 2);
  await standby.stop();
  // Every commit now succeeds with a warning, and is visible though only the primary has it.
  let cancelling = true;
  const cancel = "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'";
  const cancelled = until("the end", () => sql(postgres.url, cancel).then(() => !cancelling), 100);
  try {
    await until("the row to show", async () => {
      expect((await writer.call("POST", applyPath("unsure"), sent)).status).toBe(503);
      return (await writer.entries("unsure")).length === 2;
    });
    for (const node of writers) expect((await node.call("POST", applyPath("unsure"), sent)).status).toBe(503);
  } finally {
    cancelling = false;
    await cancelled;
    await standby.start();
  }
  expect(await insist(writer, "POST", applyPath("unsure"), sent)).toMatchObject({ status: "duplicate" });
  await untilBalanced(postgres.url, writers);
});

test("a node drains and another joins with no write refused, and that is no outage", async () => {
  await writers[0].board("grace");
  const closed = await writers[0].ok("POST", admin("grace.1", "/close"), { grace_seconds: 3600 });
  const leaving = writers.pop()!;
  const traffic = await Traffic.start(writers);
  expect(await leaving.stop("SIGTERM")).toEqual([0, null]);
  await traffic.flows();
  const joined = await newWriter();
  writers.push(joined);
  await untilBalanced(postgres.url, writers);
  await traffic.check();
  expect(traffic.refusals).toEqual([]);
  expect((await joined.ok("GET", admin("grace.1"))).grace_ends_at).toBe(closed.grace_ends_at);
});

test("a new node starts from the shared checkpoint, is whole once ready, and knows the recent event ids", async () => {
  await writers[0].board("big");
  const events = players(60_000);
  for (let from = 0; from < events.length; from += 10_000)
    await insist(writers[0], "POST", applyPath("big"), { events: events.slice(from, from + 10_000) });
  const owner = await writerOf(postgres.url, writers, "big");
  await owner.stop("SIGTERM");
  writers.splice(writers.indexOf(owner), 1);
  const retry = (i) => ({ ...events[i], completed_at: new Date().toISOString() });
  const results = (await insist(writers[0], "POST", applyPath("big"), { events: [retry(0), retry(59_999)] })).results;
  expect(results).toMatchObject([{ status: "duplicate" }, { status: "duplicate" }]);
  await insist(writers[0], "POST", applyPath("big"), event("after", 99));

  // A replay from the start would stop at this row.
  const { stream } = await firstSeasonOf(postgres.url, "big");
  await sql(postgres.url, `UPDATE rankledger_ledger SET hash = digest WHERE stream = ${stream} AND first_record = 0`);
  const joined = await newWriter();
  writers.push(joined);
  expect(joined.output()).toMatch(/"season":"big.1","players":60001/);
  expect((await joined.ok("GET", topPath("big"))).entries[0].player_id).toBe("after");
});

test("the port for other nodes answers nobody else", async () => {
  const [{ url }] = await sql(postgres.url, `SELECT url FROM rankledger_nodes WHERE id = '${writers[0].id}'`);
  expect((await fetch(url, { method: "POST", body: "{}" })).status).toBe(401);
});
