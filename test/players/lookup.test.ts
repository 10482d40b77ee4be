import { expect, test } from "vitest";
import { hashesOf } from "../../src/features/players/lookup/arrivals.ts";
import { indexStreams } from "../../src/features/players/lookup/indexer.ts";
import { playerSeasons } from "../../src/features/players/lookup/player-seasons.ts";
import { openMemoryStore } from "../../src/store/open.ts";
import { openNode } from "../support/engine.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { checkPlayerIndex, seasonsKnowing } from "../support/player-index.ts";
import { adjustment, approve } from "../support/revisions.ts";
import { closeNow, play } from "../support/seasons.ts";

test("the player index agrees with a list through adding, removing and sweeping", async () => {
  await checkPlayerIndex(await openMemoryStore(), 150);
});

test.each([1, 3])("every kind of first record is found, indexed or not, with %i partitions", async (partitions) => {
  const node = await openNode();
  await node.board("cup", { partitions, review_above: 100 });
  await node.board("gone");
  await play(node, "cup", { ranked: 1, held: 101, 'q"\\é': 2 });
  await play(node, "gone", { ranked: 1 });
  await node.adjust("cup", [adjustment("ban", "banned", { scope: "season" })]);
  const late = node.event("late", "late", 1, -1000);
  await closeNow(node, "cup.1");
  await node.apply("cup.1", [late]);
  await node.apply("cup", [node.event("ranked", "ranked", 1, 0, { metadata: { players: ["nobody"] } })]);
  await node.ok("DELETE", "/admin/v1/boards/gone?confirm=gone");
  const ids = ["banned", "held", "late", "nobody", 'q"\\é', "ranked"];
  const expected = { "cup.1": ids.filter((id) => id !== "nobody"), "cup.2": ["ranked"] };
  for (let round = 0; round < 2; round++) {
    const other = await openNode({ store: node.store, time: node.time });
    expect(await seasonsKnowing(other, ids)).toEqual(expected);
    expect(await seasonsKnowing(other, ["late"])).toEqual({ "cup.1": ["late"] });
    expect(await seasonsKnowing(other, ["nobody"])).toEqual({});
    expect(other.engine.context.loadedSeasons.size).toBe(0);
    await indexStreams(node.engine, 0);
  }
});

async function counting(node) {
  const reads = { streams: new Set() };
  const count = ({ args: [stream], proceed }) => reads.streams.add(stream) && proceed();
  const store = faultyStore(node.store, {
    "ledger.rows": count,
    "ledger.rowsHolding": count,
    "ledger.arrivals": count,
  });
  return { reads, other: await openNode({ store, time: node.time }) };
}

test("once indexed, a lookup and a player's rewards read only the seasons that know the player", async () => {
  const node = await openNode();
  for (let level = 0; level < 12; level++) {
    await node.board(`level${level}`, { brackets: [{ name: "gold", max_rank: 1 }] });
    await play(node, `level${level}`, { [level % 6 === 0 ? "ana" : "bob"]: 1 });
    await closeNow(node, `level${level}.1`);
    await approve(node, `level${level}.1`, 1);
  }
  const paid = async (asked) => (await asked.ok("GET", "/v1/players/ana/rewards")).rewards.map((one) => one.season_id);
  expect(await paid(node)).toEqual(["level6.1", "level0.1"]);
  await indexStreams(node.engine, 0);
  const { reads, other } = await counting(node);
  expect(await seasonsKnowing(other, ["ana"])).toEqual({ "level0.1": ["ana"], "level6.1": ["ana"] });
  expect(await paid(other)).toEqual(["level6.1", "level0.1"]);
  expect(reads.streams.size).toBe(2);

  await play(node, "level3", { ana: 1 });
  await node.ok("POST", "/admin/v1/seasons/level3.2/close", { grace_seconds: 0 });
  node.time.now += 1000;
  for (const chore of node.service.chores) if (chore.name !== "player index") await chore.run();
  await approve(node, "level3.2", 1);
  await other.engine.context.catalog.refresh();
  expect(await paid(other)).toEqual(["level3.2", "level6.1", "level0.1"]);
});

test("a player who shares a hash is neither taken for another nor forgotten with them", async () => {
  const node = await openNode();
  const ids = Array.from({ length: 400_000 }, (_, i) => `p${i}`);
  const seen = new Map();
  const hashes = hashesOf(node.engine, ids);
  const second = hashes.findIndex((hash, i) => seen.has(hash) || !seen.set(hash, i));
  const [ana, bob] = [ids[seen.get(hashes[second])], ids[second]];
  for (const board of ["both", "one"]) await node.board(board);
  await play(node, "both", { [ana]: 1, [bob]: 2 });
  await play(node, "one", { [bob]: 1 });
  await indexStreams(node.engine, 0);
  expect(await seasonsKnowing(node, [ana])).toEqual({ "both.1": [ana] });
  await playerSeasons(node.engine).forget([ana]);
  expect(await seasonsKnowing(node, [bob])).toEqual({ "both.1": [bob], "one.1": [bob] });
});
