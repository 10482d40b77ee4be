import { describe, expect, test } from "vitest";
import { z } from "zod";
import { LIMITS } from "./limits.ts";
import { OPERATIONS } from "./operations.ts";
import { parseInput } from "./parse.ts";
import { ROUTES } from "./routes.ts";

const params = { season: "arena" };
const event = { event_id: "e", player_id: "ana", score: 0, completed_at: "1970-01-01T00:00:01Z" };
const apply = (body) => parseInput("applyScores", { params, body }).body;
const board = (body) => parseInput("putBoard", { params: { board: "arena" }, body }).body;
const nested = (levels) => JSON.parse("[".repeat(levels) + "]".repeat(levels));

test.each(Object.entries<any>(OPERATIONS))("%s matches its path and can be documented", (name, operation) => {
  const inPath = [...ROUTES[name].path.matchAll(/\{(\w+)\}/g)].map((match) => match[1]);
  expect(Object.keys(operation.params?.shape ?? {})).toEqual(inPath);
  for (const part of [operation.query, operation.body]) if (part) z.toJSONSchema(part, { io: "input" });
  z.toJSONSchema(operation.response);
});

describe("events", () => {
  test("ids become text, times milliseconds and metadata JSON text", () => {
    const sent = { ...event, player_id: 7, segments: { shard: 2 }, metadata: JSON.parse('{"__proto__":1}') };
    expect(apply(sent)).toEqual({
      single: true,
      items: [{ ...sent, player_id: "7", completed_at: 1000, segments: { shard: "2" }, metadata: '{"__proto__":1}' }],
    });
  });

  test.each([
    { player_id: "é".repeat(64) },
    { player_id: "😀".repeat(32) },
    { score: ["1.5", 2] },
    { match_id: null, segments: null, metadata: null },
    { metadata: "x".repeat(LIMITS.metadataBytes - 2) },
    { metadata: nested(LIMITS.nesting) },
  ])("case %# is within the limits", (fields) => {
    expect(apply({ events: [{ ...event, ...fields }] }).items[0]).toHaveProperty("event_id", "e");
  });

  test.each([
    [{ score: undefined }, "score is missing"],
    [{ score: null }, "score: must be a number"],
    [{ score: [1, 2, 3, 4, 5, 6] }, "score"],
    [{ scroe: 1, score: undefined }, "unknown field scroe"],
    [{ player_id: "" }, "player_id: must be 1 to 128 bytes"],
    [{ player_id: `${"é".repeat(64)}x` }, "player_id: must be 1 to 128 bytes"],
    [{ player_id: "\ud800" }, "valid Unicode"],
    [{ player_id: ".." }, "no URL can carry"],
    [{ player_id: 2 ** 53 }, "player_id: must be text, or an integer"],
    [{ event_id: 1.5 }, "event_id: must be text, or an integer"],
    [{ completed_at: "2027-02-30T00:00:00Z" }, "completed_at: must be a real"],
    [{ metadata: "x".repeat(LIMITS.metadataBytes - 1) }, "metadata: is over 2048 bytes"],
    [{ metadata: nested(LIMITS.nesting + 1) }, "metadata: is nested"],
    [{ metadata: nested(100_000) }, "metadata: is nested"],
    [{ metadata: { account: 2 ** 60 } }, "send it as a string"],
    [{ segments: { a: 1, b: 1, c: 1, d: 1, e: 1 } }, "up to 4 names"],
    [{ segments: JSON.parse('{"__proto__":"x"}') }, "reserved"],
  ])("case %# fails alone, and names its cause", (fields, cause) => {
    const bad = { ...event, ...fields };
    const [before, rejected, after] = apply({ events: [event, bad, event] }).items;
    expect(rejected).toEqual({ status: "rejected", code: "invalid_event", detail: expect.stringContaining(cause) });
    expect([before, after]).toMatchObject([{ player_id: "ana" }, { player_id: "ana" }]);
    expect(() => apply(bad)).toThrow(cause);
  });

  test("a malformed batch is refused whole", () => {
    expect(() => apply({ events: [], rank: true })).toThrow("unknown field rank");
    expect(() => apply({ events: {} })).toThrow("must be an array");
    expect(() => apply({ events: Array(10_001).fill(event) })).toThrow(expect.objectContaining({ code: "too_large" }));
  });
});

describe("boards", () => {
  test("null is absent, and settings parse to themselves", () => {
    const settings = board({ min_score: null, order: null, schedule: { every: "week", timezone: null } });
    expect(settings).toMatchObject({ order: "desc", grace_seconds: 300, schedule: { every: "week", timezone: "UTC" } });
    expect(settings).not.toHaveProperty("min_score");
    expect(board(settings)).toEqual(settings);
  });

  const window = (label, from, to) => ({
    label,
    starts_at: `2027-01-0${from}T00:00:00Z`,
    ends_at: `2027-01-0${to}T00:00:00Z`,
  });

  test("windows may touch, and are put in order", () => {
    const windows = [window("a", 1, 2), window("b", 2, 3)];
    expect(board({ schedule: { windows: windows.toReversed() } }).schedule).toMatchObject({ windows });
  });

  test.each([
    [[null], "expected object"],
    [{ min_score: 2, max_score: 1 }, "min_score is above"],
    [{ order: "asc", columns: [{ name: "a" }, { name: "b" }] }, "on each column"],
    [{ columns: [{ name: "a" }, { name: "a" }] }, "repeats a name"],
    [{ ties: "dense", partitions: 2 }, "dense"],
    [{ partitions: 65 }, "partitions"],
    [{ segments: ["constructor"] }, "reserved"],
    [{ tiers: [{ name: "gold", max_rank: 1, score: 5 }] }, "exactly one"],
    [{ brackets: [{ name: "gold", score: 5 }] }, "unknown field brackets[0].score"],
    [{ schedule: { every: "day", cron: "0 0 * * *" } }, "exactly one"],
    [{ schedule: { every: "day", timezone: "Mars/Olympus" } }, "IANA"],
    [{ schedule: { windows: [window("a.b", 1, 2)] } }, "label"],
    [{ schedule: { windows: [window("a", 2, 2)] } }, "start before"],
    [{ schedule: { windows: [window("b", 2, 4), window("a", 1, 3)] } }, "a and b overlap"],
  ])("%j is refused", (body, cause) => {
    expect(() => board(body)).toThrow(cause);
  });
});

describe("reads", () => {
  test("a query's text becomes values", () => {
    const { query } = parseInput("top", { params, query: { offset: "0", segment: "zone:a:b" } });
    expect(query).toEqual({ limit: 100, offset: 0, segment: { name: "zone", value: "a:b" } });
  });

  test.each([
    [{ limt: "5" }, "unknown query parameter limt"],
    [{ limit: "" }, "limit"],
    [{ limit: "1001" }, "limit"],
    [{ version: "0x10" }, "version"],
    [{ segment: "EU" }, "name:value"],
    [{ cursor: "c", offset: "1" }, "not both"],
  ])("%j is refused", (query, cause) => {
    expect(() => parseInput("top", { params, query })).toThrow(cause);
  });

  test("a list that is too long is not checked to its end", () => {
    const { error } = OPERATIONS.ranks.body.safeParse({ player_ids: Array(100_000).fill("") });
    expect(error!.issues.length).toBeLessThan(2 * LIMITS.playersPerLookup);
  });
});

test("a bulk void cannot select everything by leaving its filters out", () => {
  const body = { action: "void", bulk_id: "b", reason: "exploit", match_id: null };
  expect(() => parseInput("bulk", { params, body })).toThrow("a void needs");
});
