import { cpSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { HEADER_BYTES, RECORD } from "../../src/store/ledger/row-format.ts";
import { event, scratch, startServer } from "../support/server.ts";
import { alter, flipping, inDatabase } from "./tampering.ts";

const [LEDGER, CHECKPOINTS] = ["rankledger_ledger", "rankledger_checkpoints"];
const APPLY = "/internal/v1/seasons/arena/scores:apply";
const TOP = "/v1/seasons/arena/leaderboard/top";
const HISTORY = "/internal/v1/seasons/arena/players/p0/history";
// Enough for a checkpoint at the stop.
const events = Array.from({ length: 50_000 }, (_, i) => event(`p${i % 2500}`, 1 + (i % 7), { event_id: `match-${i}` }));
let original;
let standings;

beforeAll(async () => {
  const server = await startServer();
  await server.board("arena", { operator: "sum" });
  await server.board("other");
  for (let from = 0; from < events.length; from += 10_000)
    await server.apply("arena", events.slice(from, from + 10_000));
  standings = await server.entries("arena");
  await server.stop("SIGTERM");
  original = server.data;
});

function startAfter(harm: (data: string) => void) {
  const data = scratch();
  cpSync(original, data, { recursive: true });
  harm(data);
  return startServer({ data });
}

const remove = (table, where) => (data) => inDatabase(data, (db) => db.exec(`DELETE FROM ${table} WHERE ${where}`));
const inCheckpoint = (part, change) => (data) => alter(data, CHECKPOINTS, "bytes", `part = ${part}`, change);
const inFirstRow = (column, change) => (data) => alter(data, LEDGER, column, "first_record = 0", change);
const half = (bytes) => bytes.subarray(0, bytes.length >> 1);
const middle = flipping((bytes) => bytes.length >> 1);
const fingerprint = flipping(() => HEADER_BYTES + RECORD.fingerprint + 3);

function expectRefusal({ status, body }, cause) {
  expect([status, body.code]).toEqual([503, "unavailable"]);
  expect(body.detail).toMatch(cause);
}

test.each([
  ["a part cut short", inCheckpoint(0, half)],
  ["a flipped bit", inCheckpoint(0, middle)],
  ["a missing part", remove(CHECKPOINTS, "part = 0")],
  ["a header cut short", inCheckpoint(-1, half)],
])("a checkpoint with %s is passed over, and the ledger gives the same board", async (_, harm) => {
  const server = await startAfter(harm);
  expect(await server.entries("arena")).toEqual(standings);
  expect(server.output()).toContain("passing over a checkpoint");
  await server.stop();
});

test.each([
  ["a flipped bit", inFirstRow("facts", middle), /record 0 of stream \d+ breaks the hash chain/],
  ["a missing row", remove(LEDGER, "first_record = 256"), /record 256 of stream \d+ is missing/],
])("a ledger with %s refuses its own season, and other boards go on", async (_, harm, cause) => {
  const server = await startAfter((data) => [harm(data), remove(CHECKPOINTS, "true")(data)]);
  expectRefusal(await server.call("GET", TOP), cause);
  expectRefusal(await server.call("POST", APPLY, event("p0", 1)), cause);
  expect((await server.apply("other", [event("ana", 1)]))[0].status).toBe("applied");
  await server.stop();
});

describe("damage behind a checkpoint, which no replay reads", () => {
  test.each([
    ["a changed fingerprint", inFirstRow("facts", fingerprint), /breaks the hash chain/],
    [
      "a changed event id",
      inFirstRow(
        "personal",
        flipping((bytes) => bytes.indexOf("match-0")),
      ),
      /has changed/,
    ],
    ["a missing row", remove(LEDGER, "first_record = 0"), /breaks the hash chain|has no record 0/],
  ])("%s neither counts a retry twice, shows in a history nor stops new events", async (_, harm, cause) => {
    const server = await startAfter(harm);
    expectRefusal(await server.call("POST", APPLY, events[0]), cause);
    expectRefusal(await server.call("GET", HISTORY), cause);
    expect(await server.entries("arena")).toEqual(standings);
    expect(await server.apply("arena", [event("p0", 1)])).toMatchObject([{ status: "applied" }]);
    await server.stop();
  });
});

test("an erasure does not vouch for a row that was changed after an earlier one", async () => {
  const first = await startAfter(() => {});
  for (const player of ["p0", "p1"]) await first.ok("DELETE", `/admin/v1/players/${player}`);
  await first.stop("SIGTERM");
  inFirstRow(
    "personal",
    flipping((bytes) => bytes.indexOf("match-9")),
  )(first.data);
  const server = await startServer({ data: first.data });
  expectRefusal(await server.call("DELETE", "/admin/v1/players/p2"), /record 0 of stream \d+ has changed/);
  await server.stop();
});
