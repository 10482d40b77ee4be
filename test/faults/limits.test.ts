import { beforeAll, describe, expect, test, vi } from "vitest";
import { LIMITS } from "../../src/contract/limits.ts";
import { MOST_BOARDS } from "../../src/engine/seasons/boards.ts";
import { QUEUE_LIMIT } from "../../src/engine/write/write-queue.ts";
import { openNode } from "../support/engine.ts";
import { ADMIN_KEY, event, startServer } from "../support/server.ts";

const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const names = (count) => many(count, (i) => `n${i}`);
const day = (i) => new Date(Date.UTC(2020, 0, 1 + i)).toISOString();
const nested = (levels) => (levels === 0 ? 1 : { a: nested(levels - 1) });
const ofBytes = (bytes) => ({ a: "x".repeat(bytes - '{"a":""}'.length) });

describe("a server whose threads have 256 MiB of heap each", () => {
  const APPLY = "/internal/v1/seasons/arena/scores:apply";
  const ADJUST = "/internal/v1/seasons/arena/adjustments";
  const READ = "/v1/seasons/arena";
  let server;
  let serial = 0;
  beforeAll(async () => {
    server = await startServer({ env: { NODE_OPTIONS: "--max-old-space-size=256" } });
    await server.board("arena");
    await server.apply("arena", [event("ana", 1)]);
  });

  const score = (more) => ["POST", APPLY, event("ana", 1, more)];
  const setting = (more) => ({
    adjustment_id: `a${++serial}`,
    kind: "set",
    player_id: `p${serial}`,
    score: 1,
    reason: "test",
    ...more,
  });
  const board = (settings) => ["PUT", `/admin/v1/boards/b${++serial}`, settings];
  const token = (body) => ["POST", "/internal/v1/players/ana/tokens", body];

  /** For each limit, the status past it, and a request of a given size. */
  const REQUESTS = {
    batchEvents: [
      413,
      (n) => [
        "POST",
        APPLY,
        { events: many(n, (i) => event(`p${i}`, i, { metadata: ofBytes(LIMITS.metadataBytes) })) },
      ],
    ],
    batchAdjustments: [413, (n) => ["POST", ADJUST, { adjustments: many(n, () => setting({})) }]],
    boardsPerEvent: [400, (n) => ["POST", "/internal/v1/scores:apply", event("ana", 1, { boards: names(n) })]],
    idBytes: [400, (n) => score({ player_id: "x".repeat(n) })],
    nameBytes: [400, (n) => ["PUT", `/admin/v1/boards/${"x".repeat(n)}`, {}]],
    scoreTextBytes: [400, (n) => score({ score: "1.".padEnd(n, "0") })],
    metadataBytes: [400, (n) => score({ metadata: ofBytes(n) })],
    nesting: [400, (n) => score({ metadata: nested(n) })],
    evidenceBytes: [400, (n) => ["POST", ADJUST, setting({ evidence: ofBytes(n) })]],
    reasonBytes: [400, (n) => ["POST", ADJUST, setting({ reason: "x".repeat(n) })]],
    displayNameBytes: [400, (n) => ["PUT", "/internal/v1/players/ana/profile", { display_name: "x".repeat(n) }]],
    urlBytes: [
      400,
      (n) => ["PUT", "/internal/v1/players/ana/profile", { avatar_url: "https://example.com/".padEnd(n, "x") }],
    ],
    playersPerMatch: [
      400,
      (n) => ["POST", "/internal/v1/match-tokens", { match_id: "m", player_ids: names(n), boards: ["arena"] }],
    ],
    windows: [
      400,
      (n) =>
        board({ schedule: { windows: many(n, (i) => ({ label: `w${i}`, starts_at: day(i), ends_at: day(i + 1) })) } }),
    ],
    pageSize: [400, (n) => ["GET", `${READ}/leaderboard/top?limit=${n}`]],
    radius: [400, (n) => ["GET", `${READ}/players/ana/neighbors?radius=${n}`]],
    histogramBuckets: [400, (n) => ["GET", `${READ}/leaderboard/histogram?buckets=${n}`]],
    playersPerLookup: [400, (n) => ["POST", `${READ}/ranks`, { player_ids: names(n) }]],
    friends: [400, (n) => ["POST", `${READ}/players/ana/friends`, { friend_ids: names(n) }]],
    boardsPerLookup: [400, (n) => ["POST", "/v1/players/ana/ranks", { boards: names(n) }]],
    segmentNames: [400, (n) => board({ segments: names(n) })],
    columns: [400, (n) => board({ columns: names(n).map((name) => ({ name })) })],
    decimals: [400, (decimals) => board({ decimals })],
    partitions: [400, (partitions) => board({ partitions })],
    bands: [400, (n) => board({ tiers: names(n).map((name, i) => ({ name, max_rank: i + 1 })) })],
    rulesets: [400, (n) => board({ rulesets: names(n) })],
    graceSeconds: [400, (n) => board({ grace_seconds: n })],
    retentionDays: [400, (n) => board({ retention_days: n })],
    boardsPerKey: [400, (n) => ["POST", "/admin/v1/keys", { name: "wide", roles: ["read"], boards: names(n) }]],
    boardsPerToken: [400, (n) => token({ boards: names(n) })],
    tokenSeconds: [400, (n) => token({ ttl_seconds: n })],
  } as Record<string, [number, (size: number) => unknown[]]>;

  test.each(Object.entries(REQUESTS))("%s is allowed, and one more is not", async (limit, [status, request]) => {
    const atLimit = await server.call(...request(LIMITS[limit]));
    expect(atLimit.status, atLimit.text.slice(0, 200)).toBeLessThan(300);
    expect((await server.call(...request(LIMITS[limit] + 1))).status).toBe(status);
  });

  test.each([
    ["the largest batch body", APPLY, '{"events":[]}'.padEnd(LIMITS.batchBodyBytes), 200],
    ["a longer one", APPLY, '{"events":[]}'.padEnd(LIMITS.batchBodyBytes + 1), 413],
    ["another body that is too long", `${READ}/ranks`, "{}".padEnd(LIMITS.bodyBytes + 1), 413],
    ["nothing but opening brackets", APPLY, "[".repeat(LIMITS.batchBodyBytes), 400],
    ["ten million empty objects", APPLY, `{"events":[${"{},".repeat(10_000_000)}{}]}`, 413],
  ])("%s", async (_, path, body, status) => {
    const headers = { authorization: `Bearer ${ADMIN_KEY}` };
    expect((await fetch(server.url + path, { method: "POST", headers, body })).status).toBe(status);
  });

  test("a full batch for as many boards as an event may name is written, though it is larger than the queue", async () => {
    const boards = many(LIMITS.boardsPerEvent, (i) => `wide-${i}`);
    await server.ok("PUT", "/admin/v1/templates/wide-", {});
    const events = many(LIMITS.batchEvents, (i) => event(`p${i}`, i, { boards }));
    expect(events.length * boards.length).toBeGreaterThan(QUEUE_LIMIT);
    const { results } = await server.ok("POST", "/internal/v1/scores:apply", { events });
    const statuses = results.flatMap((result) => result.boards.map(({ status }) => status));
    expect([statuses.length, new Set(statuses)]).toEqual([events.length * boards.length, new Set(["applied"])]);
    expect((await server.ok("GET", "/v1/seasons/wide-31/players/p0/rank")).rank).toBe(events.length);
  });
});

test("a full queue refuses at once, and takes the write when it has drained", async () => {
  const node = await openNode();
  await node.board("arena");
  const write = () => node.call("POST", "/internal/v1/seasons/arena/scores:apply", node.event("e", "ana", 1));
  const { writer } = node.engine;
  const { dispatch } = writer;
  let drain;
  const slowDisk = new Promise<[]>((resolve) => {
    drain = () => resolve([]);
  });
  writer.dispatch = () => slowDisk;
  const waiting = writer.submit(
    "arena",
    Array(QUEUE_LIMIT).fill({ playerId: "p", eventId: "e", score: 1, completedAt: node.time.now }),
    { writer: "test" },
  );
  const refused = await write();
  expect([refused.body.status, refused.body.code, refused.headers.get("retry-after")]).toEqual([
    429,
    "queue_full",
    "1",
  ]);
  writer.dispatch = dispatch;
  await node.board("quiet");
  expect((await node.apply("quiet", [node.event("e", "ana", 1)]))[0].status).toBe("applied");
  drain();
  await waiting;
  expect((await write()).body.status).toBe("applied");
});

describe("with nearly as many as the limit allows", () => {
  const pretend = (table, count) => {
    const more = count - table.size;
    vi.spyOn(table, "size", "get").mockImplementation(() => table.values().length + more);
  };

  test("a template creates no more boards, even for one request that names many", async () => {
    const node = await openNode();
    await node.ok("PUT", "/admin/v1/templates/n", {});
    pretend(node.engine.boards.entries, MOST_BOARDS - 2);
    const { boards } = await node.ok(
      "POST",
      "/internal/v1/scores:apply",
      node.event("e", "ana", 1, 0, { boards: names(4) }),
    );
    expect(boards.map(({ status, code }) => code ?? status)).toEqual(["applied", "applied", "conflict", "conflict"]);
    expect((await node.call("PUT", "/admin/v1/boards/another", {})).body.detail).toMatch(/1000000 boards/);
    await node.ok("DELETE", "/admin/v1/boards/n0?confirm=n0");
    await node.board("another");
  });

  test("one more key or template is the last, and a template can still be changed", async () => {
    const node = await openNode();
    pretend(node.engine.keys, LIMITS.keys - 1);
    pretend(node.engine.boards.templates, LIMITS.templates - 1);
    const key = (name) => node.call("POST", "/admin/v1/keys", { name, roles: ["read"] });
    const template = (prefix) => node.call("PUT", `/admin/v1/templates/${prefix}`, {});
    const answers = [await key("a"), await key("b"), await template("a"), await template("b"), await template("a")];
    expect(answers.map(({ body }) => body.code)).toEqual([undefined, "conflict", undefined, "conflict", undefined]);
  });
});
