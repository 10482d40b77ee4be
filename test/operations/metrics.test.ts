import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { auditCounts } from "../../src/features/audit/audit-counts.ts";
import { MeteredIntake } from "../../src/server/metrics/metered-intake.ts";
import { metricsText } from "../../src/server/metrics/metrics.ts";
import { Tally, tallyBuffer } from "../../src/server/metrics/tally.ts";
import { openNode } from "../support/engine.ts";
import { seriesIn } from "../support/metrics.ts";
import { ADMIN_KEY, event, startServer, until } from "../support/server.ts";

const scrape = async (node, buffers: SharedArrayBuffer[] = []) => seriesIn(await metricsText(node.reader, buffers));
const read = (path) => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");

test("a server counts every outcome and answer, and has each metric that the alerts, dashboard and docs name", async () => {
  const server = await startServer();
  await server.board("arena", { max_score: 1000, review_above: 500 });
  const first = event("ana", 100);
  await server.apply("arena", [first, event("bo", 50), event("cy", 600), event("di", 2000), { player_id: "ed" }]);
  await server.apply("arena", [first, event("ana", 1)]);
  await server.call("POST", "/internal/v1/seasons/absent/scores:apply", event("ana", 1));
  await server.ok("POST", "/internal/v1/scores:apply", { events: [{ ...event("fi", 5), boards: ["arena"] }, {}] });
  for (const player of ["ana", "bo", "nobody"]) await server.call("GET", `/v1/seasons/arena/players/${player}/rank`);

  expect((await server.call("GET", "/metrics", undefined, null)).status).toBe(401);
  const series = seriesIn((await server.call("GET", "/metrics")).text);
  expect(series).toMatchObject({
    'rankledger_events_total{outcome="applied"}': 3,
    'rankledger_events_total{outcome="unchanged"}': 1,
    'rankledger_events_total{outcome="held"}': 1,
    'rankledger_events_total{outcome="duplicate"}': 1,
    'rankledger_events_total{outcome="rejected"}': 4,
    rankledger_event_visible_seconds_count: 3,
    'rankledger_requests_total{operation="rank",code="2xx"}': 2,
    'rankledger_requests_total{operation="rank",code="4xx"}': 1,
    'rankledger_request_seconds_bucket{operation="rank",le="+Inf"}': 3,
    'rankledger_season_players{season="arena.1"}': 3,
    rankledger_pending_reviews: 1,
    rankledger_queue_age_seconds: 0,
  });
  expect(Object.values(series).every((value) => value >= 0)).toBe(true);

  const names = Object.keys(series).map((name) => name.split("{")[0]);
  const known = [...names, ...names.map((name) => name.replace(/_bucket$/, ""))];
  for (const path of ["ops/alerts.yml", "ops/grafana-dashboard.json", "docs/operating.md"]) {
    const named = read(path).match(/\brankledger_\w+/g)!;
    expect(named.length).toBeGreaterThan(10);
    expect(named.filter((name) => !known.includes(name))).toEqual([]);
  }
});

test("the threads' counts add up, and the queue's age is that of the oldest unanswered write", async () => {
  const node = await openNode();
  const buffers = [tallyBuffer(), tallyBuffer()];
  const [one, two] = buffers.map((buffer) => new Tally(buffer));
  one.countAnswer("top", 200, 0.001);
  two.countAnswer("top", 200, 0.002);
  two.countAnswer("top", 429, 60);
  expect(await scrape(node, buffers)).toMatchObject({
    'rankledger_requests_total{operation="top",code="2xx"}': 2,
    'rankledger_requests_total{operation="top",code="429"}': 1,
    'rankledger_request_seconds_bucket{operation="top",le="0.001"}': 1,
    'rankledger_request_seconds_bucket{operation="top",le="10"}': 2,
    'rankledger_request_seconds_count{operation="top"}': 3,
    'rankledger_request_seconds_sum{operation="top"}': expect.closeTo(60.003, 6),
  });

  const answers: ((results: never[]) => void)[] = [];
  const intake = new MeteredIntake({ submit: () => new Promise((resolve) => answers.push(resolve)) }, two);
  const [slow, quick] = [intake.submit([], { writer: "" }), intake.submit([], { writer: "" })];
  answers[1]([]);
  await quick;
  await until("the queue to age", async () => (await scrape(node, buffers)).rankledger_queue_age_seconds > 0);
  answers[0]([]);
  await slow;
  expect((await scrape(node, buffers)).rankledger_queue_age_seconds).toBe(0);
});

test("more boards make no more series, and the largest seasons are the labelled ones", async () => {
  const node = await openNode();
  await node.ok("PUT", "/admin/v1/templates/level-", {});
  const fill = async (from, to) => {
    for (let i = from; i < to; i++) await node.apply(`level-${i}`, [node.event("e", "ana", 1)]);
  };
  await fill(0, 25);
  const before = Object.keys(await scrape(node)).length;
  await fill(25, 100);
  await node.apply("level-70", [node.event("e", "bo", 2)]);
  const series = await scrape(node);
  expect(Object.keys(series)).toHaveLength(before);
  expect(series).toMatchObject({ rankledger_boards: 100, 'rankledger_season_players{season="level-70.1"}': 2 });
});

test("pending reviews survive a restart, and fall as moderators deal with them", async () => {
  const first = await openNode();
  await first.board("arena", { review_above: 10, partitions: 2 });
  await first.apply(
    "arena",
    ["ana", "bo", "cy"].map((player) => first.event("high", player, 99)),
  );
  const node = await openNode({ store: first.store, time: first.time });
  await node.top("arena");
  expect((await scrape(node)).rankledger_pending_reviews).toBe(3);
  await node.adjust("arena", [
    { adjustment_id: "a", kind: "void", player_id: "bo", event_id: "high", reason: "cheat" },
  ]);
  expect((await scrape(node)).rankledger_pending_reviews).toBe(2);
  await node.apply("arena", [node.event("higher", "bo", 100)]);
  expect((await scrape(node)).rankledger_pending_reviews).toBe(3);
});

test("skew, version age, audits and the cluster's state are reported", async () => {
  const report = () => ({ node: "n", writers: 2, leaseShare: 0.5, lagSeconds: 7, gaps: 1 });
  const node = await openNode({ placement: { ownsBoard: async () => true, ownsChore: async () => true, report } });
  await node.board("arena", { partitions: 4, operator: "sum" });
  await node.apply(
    "arena",
    Array.from({ length: 10_000 }, (_, i) => node.event(`e${i}`, "ana", 1, i - 10_000)),
  );
  node.time.now += 9000;
  auditCounts(node.engine).failures++;
  auditCounts(node.engine).rebuilds.add({ done: 1, total: 2 }).add({ done: 1, total: 6 });
  expect(await scrape(node)).toMatchObject({
    rankledger_partition_skew: 4,
    'rankledger_season_version_age_seconds{season="arena.1"}': 9,
    rankledger_audit_failures_total: 1,
    rankledger_rebuild_progress_ratio: 0.25,
    rankledger_follower_lag_seconds: 7,
    rankledger_follower_gaps: 1,
  });
});

test("the log is JSON, and neither it nor the metrics hold a key or anything of a player's", async () => {
  const server = await startServer();
  let log = "";
  server.child.stdout.on("data", (chunk) => {
    log += chunk;
  });
  const player = "private-player";
  await server.board("arena", { max_score: 1000, grace_seconds: 0 });
  const { key } = await server.ok("POST", "/admin/v1/keys", { name: "game", roles: ["write"] });
  const { token } = await server.ok("POST", `/internal/v1/players/${player}/tokens`, {});
  const more = { event_id: "private-event", metadata: { note: "private-note" } };
  await server.ok("POST", "/internal/v1/seasons/arena/scores:apply", event(player, 5, more), key);
  await server.apply("arena", [event(player, 5000), event(player, "private-score")]);
  await server.ok("PUT", `/internal/v1/players/${player}/profile`, { display_name: "private-name" });
  for (const bearer of [token, "private-wrong-key"])
    await server.call("GET", `/v1/seasons/arena/players/${player}/rank`, undefined, bearer);
  const ban = { adjustment_id: "b", kind: "ban", player_id: player, reason: "private-reason" };
  await server.ok("POST", "/internal/v1/seasons/arena/adjustments", ban);
  await server.ok("POST", "/admin/v1/seasons/arena.1/close", {});
  await until("the freeze", async () => (await server.ok("GET", "/admin/v1/seasons/arena.1")).status === "FROZEN");
  await server.ok("DELETE", `/admin/v1/players/${player}`);
  const metrics = (await server.call("GET", "/metrics")).text;
  await server.stop("SIGTERM");

  for (const line of log.trimEnd().split("\n"))
    expect(JSON.parse(line)).toMatchObject({ level: expect.any(Number), msg: expect.any(String) });
  for (const secret of [ADMIN_KEY, key, token, "private-"]) expect(server.output() + metrics).not.toContain(secret);
});
