// Each decoder that we wrote gets sound bytes, then bytes with seeded damage: it gives the same value or a clear error.
import { beforeAll, expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { readFrames, writeFrames } from "../../src/store/backup/backup-frames.ts";
import { backupBytes, backupLines } from "../../src/store/backup/backup-lines.ts";
import { packValues, unpackRows } from "../../src/store/backup/packed-values.ts";
import { chainHash, sha256 } from "../../src/store/ledger/row-format.ts";
import { Damage, RowReader } from "../../src/store/ledger/row-reader.ts";
import { openNode } from "../support/engine.ts";
import { random } from "../support/naive.ts";

const next = random(8);
const pick = (items) => items[next(items.length)];

/** Bytes that differ from these. Half the damage is near the start, where lengths and counts are. */
function mutated(original: Uint8Array): Buffer {
  const bytes = Buffer.from(original);
  const at = next(next(2) ? Math.min(24, bytes.length) : bytes.length);
  const end = Math.min(bytes.length, at + 1 + next(8));
  const result = pick([
    () => bytes.fill(bytes[at] ^ (1 << next(8)), at, at + 1),
    () => bytes.fill(pick([0, 0x7f, 0xff]), at, end),
    () => bytes.subarray(0, at),
    () => Buffer.concat([bytes.subarray(0, at), bytes.subarray(end)]),
    () => Buffer.concat([bytes.subarray(0, end), bytes.subarray(at)]),
  ])();
  return result.equals(original) ? mutated(original) : result;
}

async function* each(items) {
  yield* items;
}

async function gathered(items) {
  const all: any[] = [];
  for await (const item of items) all.push(item);
  return all;
}

let node;
let season;
let rows;
beforeAll(async () => {
  node = await openNode();
  await node.board("arena", { columns: [{ name: "kills" }, { name: "time" }], segments: ["region"], ties: "earliest" });
  for (let batch = 0; batch < 4; batch++) {
    const extras = (i) => ({ segments: { region: `r${i % 3}` }, metadata: i % 2 ? { lap: i } : undefined });
    const events = Array.from({ length: 10 }, (_, i) =>
      node.event(`e${batch}-${i}`, `p${next(25)}`, [next(5), i], -i, extras(i)),
    );
    await node.apply("arena", events);
  }
  await node.adjust("arena", [{ adjustment_id: "a", kind: "set", player_id: "p1", score: [9, 9], reason: "test" }]);
  ({ season } = await node.engine.season("arena"));
  rows = await node.store.ledger.rows(season.entry.stream, 0, 99);
});

function decode(row) {
  const reader = new RowReader(season.entry.stream, row);
  return [reader.texts, reader.records()];
}

test("any change to a ledger row is Damage", () => {
  expect(rows.flatMap((row) => decode(row)[1])).toHaveLength(41);
  for (let i = 0; i < 3000; i++) {
    const [row, part] = [pick(rows), pick(["facts", "personal", "hash", "digest"])];
    expect(() => decode({ ...row, [part]: mutated(row[part]) })).toThrow(Damage);
  }
});

test("a changed row with fresh hashes is Damage, or no more records than it has bytes for", () => {
  const outcomes = new Set();
  for (let i = 0; i < 5000; i++) {
    const [row, part] = [{ ...pick(rows) }, pick(["facts", "personal"])];
    row[part] = mutated(row[part]);
    row.digest = sha256(row.personal);
    row.hash = chainHash(row.parentHash, row.digest, row.facts);
    let records;
    try {
      [, records] = decode(row);
    } catch (error) {
      expect(error).toBeInstanceOf(Damage);
    }
    if (records) expect(records.length * 40).toBeLessThan(row.facts.length);
    outcomes.add(records ? "decoded" : "refused");
  }
  expect(outcomes.size).toBe(2);
});

test("a changed checkpoint is passed over, and the board is the same", async () => {
  const { checkpoints } = node.store;
  const { stream } = season.entry;
  const expected = await node.top("arena");
  await writeCheckpoint(node.store, season);
  const { records, header } = await checkpoints.newest(stream);
  const part = await checkpoints.part(stream, records, 0);
  for (let i = 0; i < 150; i++) {
    await checkpoints.putPart(stream, records, 0, i % 3 === 1 ? mutated(part) : part);
    await checkpoints.seal(stream, records, i % 3 === 2 ? mutated(header) : header);
    await node.engine.context.loadedSeasons.unload(stream);
    expect(await node.top("arena")).toEqual(expected);
    expect(node.logged.splice(0)).toEqual(i % 3 ? [expect.stringContaining("passing over a checkpoint")] : []);
  }
});

test("a changed cursor is refused", async () => {
  const top = "/v1/seasons/arena/leaderboard/top?limit=3";
  const cursor = (await node.ok("GET", top)).next_cursor;
  expect((await node.ok("GET", `${top}&cursor=${cursor}`)).entries[0].rank).toBe(4);
  for (let i = 0; i < 1000; i++) {
    const changed = mutated(Buffer.from(cursor, "base64url")).toString("base64url") || "!";
    expect((await node.call("GET", `${top}&cursor=${changed}`)).body.code).toBe("invalid_cursor");
  }
});

test("a changed backup file gives the same frames, or says that it is damaged", async () => {
  const payloads = rows.map((row) => Buffer.from(row.personal));
  const file = Buffer.from((await gathered(backupLines(writeFrames(each(payloads))))).join(""));
  const read = (bytes) => gathered(readFrames(backupBytes(each(bytes.toString().split("\n")))));
  const frames = Buffer.concat(await gathered(writeFrames(each(payloads))));
  expect(await read(file)).toEqual(payloads);
  const CLEAR = /^The backup is damaged|^This is not a rankledger backup/;
  for (let i = 0; i < 1000; i++) {
    await expect(gathered(readFrames(each([mutated(frames)])))).rejects.toThrow(CLEAR);
    const result = await read(mutated(file)).catch((error) => error);
    if (result instanceof Error) expect(result.message).toMatch(CLEAR);
    else expect(result).toEqual(payloads);
  }
});

test("changed rows inside a backup's frame are refused, or are exactly what the bytes say", () => {
  const none = new Uint8Array(0);
  const packed = packValues(
    none,
    rows.flatMap((row) => [row.first, null, row.hash]),
  );
  for (let i = 0; i < 3000; i++) {
    const bytes = mutated(packed);
    const found = unpackRows(bytes, ["integer", "bytes", "bytes"]);
    if (found) expect(packValues(none, found.flat()).equals(bytes)).toBe(true);
  }
});
