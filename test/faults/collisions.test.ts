// These tests read a board's secret seed, which no client can, to make ids that collide.
import { afterEach, expect, test, vi } from "vitest";
import { IdBatch } from "../../src/index/players/id-batch.ts";
import { openNode } from "../support/engine.ts";

const candidates = Array.from({ length: 600_000 }, (_, i) => `p${i}`);
const scoresOf = async (node) =>
  Object.fromEntries((await node.top("arena")).map((entry) => [entry.player_id, entry.score]));
afterEach(() => vi.restoreAllMocks());

/** The 32 bits by which a board's directory files each id. */
function hashesOn(node, board, ids) {
  const batch = new IdBatch();
  batch.encodeAndHash(ids, node.engine.boards.entries.get(board).seed);
  return ids.map((_, i) => batch.hashes[i * 2]);
}

function colliding(ids, hashes) {
  const first = new Map();
  return ids.flatMap((id, i) => {
    if (first.has(hashes[i])) return [first.get(hashes[i]), id];
    first.set(hashes[i], id);
    return [];
  });
}

async function seededNode() {
  let serial = 0;
  const node = await openNode({ randomBytes: (count) => Buffer.alloc(count, ++serial) });
  await node.board("arena", { operator: "sum" });
  return node;
}

test("players whose hashes are equal stay apart, and on another board their hashes differ", async () => {
  const node = await seededNode();
  const ids = colliding(candidates, hashesOn(node, "arena", candidates));
  expect(ids.length).toBeGreaterThan(20);
  const play = (id, i) => node.event("first", id, i);
  await node.apply(
    "arena",
    ids.map(play).filter((_, i) => i % 2 === 0),
  );
  expect((await node.call("GET", `/v1/seasons/arena/players/${ids[1]}/rank`)).body.code).toBe("not_ranked");
  await node.apply("arena", ids.map(play));
  const expected = Object.fromEntries(ids.map((id, i) => [id, i]));
  expect(await scoresOf(node)).toEqual(expected);
  expect(await scoresOf(await openNode({ store: node.store }))).toEqual(expected);

  await node.board("other");
  expect(colliding(ids, hashesOn(node, "other", ids))).toEqual([]);
});

test("ids that collide under the usual unkeyed hash are spread out", async () => {
  const spelled = (i) => i.toString(2).padStart(12, "0").replaceAll("0", "Aa").replaceAll("1", "BB");
  const ids = Array.from({ length: 4096 }, (_, i) => spelled(i));
  expect(colliding(ids, hashesOn(await seededNode(), "arena", ids))).toEqual([]);
});

test("events with one fingerprint each count once, also after a restart", async () => {
  vi.spyOn(IdBatch.prototype, "fingerprint").mockReturnValue(12_345);
  const node = await seededNode();
  const events = Array.from({ length: 60 }, (_, i) => node.event(`e${i >> 1}`, i % 2 ? "ana" : "bo", 1));
  const statuses = async (to, sent) => new Set((await to.apply("arena", sent)).map((result) => result.status));
  for (let i = 0; i < 60; i += 5) expect(await statuses(node, events.slice(i, i + 5))).toEqual(new Set(["applied"]));
  const restarted = await openNode({ store: node.store });
  expect(await statuses(restarted, events)).toEqual(new Set(["duplicate"]));
  expect(await scoresOf(restarted)).toEqual({ ana: 30, bo: 30 });
});
