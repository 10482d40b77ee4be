import { expect, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { hashesOf } from "../../src/features/players/lookup/arrivals.ts";
import { indexStreams } from "../../src/features/players/lookup/indexer.ts";
import { query } from "../../src/store/sql/database.ts";
import { openNode } from "../support/engine.ts";
import { anonymised, erase, eraseAll, expectVerified, revisionsOf, TRACE } from "../support/erasure.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { random } from "../support/naive.ts";
import { claim, claimsOf } from "../support/paying.ts";
import { adjustment, approve, lines } from "../support/revisions.ts";
import { sealAll, wholeLedger } from "../support/sealing.ts";
import { closeNow, pass, play } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

const restart = ({ store, time }, more = {}) => openNode({ store, time, tables: TINY_TABLES, ...more });
const idsOf = (entries) => entries.map(({ player_id }) => player_id);

/** Everything that the database holds, with sealed rows opened. */
async function storedText(store) {
  const rows = await wholeLedger(store);
  for (const [table] of await store.database.read(query("SELECT name FROM sqlite_schema WHERE type = 'table'")))
    rows.push(...(await store.database.read(query(`SELECT * FROM ${table}`))));
  return rows.flatMap((row) => row.map((value) => (value?.buffer ? Buffer.from(value) : value))).join("\n");
}

test.each([0, 1, 2, 3, 4, 5])("seed %i: batches of erasures leave what a list of players does", async (seed) => {
  const next = random(seed);
  const onDisk = seed % 3 > 0;
  let node = await openNode({ tables: TINY_TABLES });
  await node.board("cup", { ties: "earliest", partitions: 1 + 2 * (seed % 2), segments: ["region"], prizes: [5] });
  let living = Array.from({ length: 40 }, (_, i) => `${next(90) + 10}-${i}-${TRACE}`).sort();
  const everyone = (round) =>
    living.map((id, i) => node.event(`${id}/${round}`, id, 5, 0, { segments: { region: "EU" }, metadata: { id, i } }));
  await node.apply("cup", everyone(1));
  await closeNow(node, "cup.1");
  await approve(node, "cup.1", 1);
  await claim(node, "cup.1", living[0]);
  await node.apply("cup", everyone(2));
  const before = await revisionsOf(node, "cup.1");
  const erased: string[] = [];
  while (living.length > 8) {
    await writeCheckpoint(node.store, (await node.engine.season("cup.2")).season);
    if (onDisk) await putOnDisk(node);
    if (next(2)) await sealAll(node.store);
    if (next(2)) await indexStreams(node.engine, 0);
    const batch = living.filter((_, i) => i === 0 || next(3) === 0);
    living = living.filter((id) => !batch.includes(id));
    erased.push(...batch);
    const { stream } = (await node.engine.season("cup.2")).board.named("1")!;
    const job = await eraseAll(node, [...batch, batch[0], "nobody"]);
    expect(job).toMatchObject({ kind: "erasure", state: "done", result: { players: batch.length + 1, seasons: 2 } });
    if (onDisk) expect(node.engine.context.loadedSeasons.peek(stream)).toBeUndefined();

    const text = await storedText(node.store);
    expect(erased.filter((id) => text.includes(id))).toEqual([]);
    expect(await node.store.playerIndex.find(hashesOf(node.engine, erased))).toEqual([]);
    for (const reader of [node, await restart(node)]) {
      expect(await revisionsOf(reader, "cup.1")).toEqual(anonymised(before, erased));
      expect(idsOf(await reader.top("cup.2"))).toEqual(living);
      if (onDisk) expect(reader.engine.context.loadedSeasons.peek(stream)).toBeUndefined();
      expect((await reader.engine.season("cup.2")).season.checkpointed).toBeGreaterThan(0);
      node = reader;
    }
    expect(node.logged).toEqual([]);
  }
  expect(await claimsOf(node, "cup.1")).toMatchObject([{ player_id: null, claim_id: null, amount: 5 }]);
  for (const season of ["cup.1", "cup.2"]) await expectVerified(node, season);
});

test("a checkpoint of many parts is kept, without the players or its sample of their ids", async () => {
  let node = await openNode();
  await node.board("arena");
  const ids = Array.from({ length: 1500 }, (_, i) => `<${i}>`);
  const pad = "x".repeat(600);
  await node.apply(
    "arena",
    ids.map((id, i) => node.event("e", id, i, 0, { metadata: { id, pad }, score_version: 3 })),
  );
  await writeCheckpoint(node.store, (await node.engine.season("arena")).season);
  const erased = ids.filter((_, i) => i < 300 || i === 1499);
  await eraseAll(node, erased);
  const text = await storedText(node.store);
  expect(erased.filter((id) => text.includes(id))).toEqual([]);
  node = await restart(node);
  expect((await node.engine.season("arena")).season.checkpointed).toBe(1500);
  expect((await node.top("arena"))[0]).toMatchObject({ player_id: "<1498>", metadata: { id: "<1498>" } });
  await erase(node, "<700>");
  expect(await storedText(node.store)).not.toContain("<700>");
  await expectVerified(node, "arena");
});

test.each([1, 2])("a job cut short at any step ends by itself, with %i partitions", async (partitions) => {
  let steps = 0;
  for (let finished = false; !finished; steps++) {
    const node = await openNode({ tables: TINY_TABLES });
    await node.board("cup", { partitions, segments: ["region"] });
    const leavers = ["b", "c", "e"].map((id) => id + TRACE);
    const scores = Object.fromEntries(["a", "d", ...leavers].map((id) => [id, 5]));
    await play(node, "cup", scores);
    await closeNow(node, "cup.1");
    await pass(node, 2000);
    await play(node, "cup", scores);
    await writeCheckpoint(node.store, (await node.engine.season("cup.2")).season);
    const before = await revisionsOf(node, "cup.1");
    await putOnDisk(node);
    const { job_id } = await node.ok("POST", "/admin/v1/erasures", { player_ids: leavers });
    let left = steps;
    const store = faultyStore(node.store, {
      "*"({ method, proceed }) {
        if (/\b(append|write|scrub|void|replaceVoidedPart|revive)$/.test(method)) left--;
        if (left < 0) throw new Error("dead");
        return proceed();
      },
    });
    const dying = await restart({ store, time: node.time }).catch(() => undefined);
    const chore = dying?.service.chores.find(({ name }) => name === "erasure");
    finished = await Promise.resolve(chore?.run()).then(
      () => left >= 0,
      () => false,
    );

    const next = await restart(node);
    await next.chores();
    expect(await next.ok("GET", `/internal/v1/jobs/${job_id}`), `after ${steps}`).toMatchObject({ state: "done" });
    expect(await storedText(next.store), `after ${steps}`).not.toContain(TRACE);
    expect(await revisionsOf(next, "cup.1")).toEqual(anonymised(before, leavers));
    expect(idsOf(await next.top("cup.2"))).toEqual(["a", "d"]);
    for (const season of ["cup.1", "cup.2"]) await expectVerified(next, season);
  }
  expect(steps).toBeGreaterThan(6);
});

test("a batch costs one fence, one scrub, and two appends in a season", async () => {
  const calls: string[] = [];
  const first = await openNode();
  await first.board("arena");
  const ids = Array.from({ length: 200 }, (_, i) => `p${i}`);
  await play(first, "arena", Object.fromEntries(ids.map((id, i) => [id, i])));
  const store = faultyStore(first.store, { "*": ({ method, proceed }) => calls.push(method) && proceed() });
  await eraseAll(await restart({ store, time: first.time }), ids);
  const costly = calls.filter((method) => /fence|scrub|append/.test(method));
  expect(costly).toEqual(["ledger.fence", "ledger.append", "ledger.append", "scrub"]);
});

test("a batch's rows hold stand-ins without their padding, in a format that release 0.1.0 refuses", async () => {
  const node = await openNode();
  await node.board("arena");
  await play(node, "arena", { ana: 1, bob: 1, cy: 1, di: 1 });
  const { stream } = (await node.engine.season("arena")).season.entry;
  const last = async () => (await node.store.ledger.rows(stream, 0, 99)).at(-1)!;
  await erase(node, "di");
  expect([(await last()).facts[0], `${Buffer.from((await last()).personal)}`]).toEqual([
    1,
    expect.stringContaining(`"cy${"\\u0000".repeat(127)}0000000001"`),
  ]);
  await eraseAll(node, ["bob", "cy"]);
  expect((await last()).facts[0]).toBe(2);
  const text = await storedText(node.store);
  expect(text).toContain('"players":["ana","ana0000000001","ana0000000002","ana0000000003"]');
  expect(text).not.toContain("\\u0000");
});

test("a job says why it is not done, and goes on", async () => {
  let isBroken = true;
  const first = await openNode();
  await first.board("arena");
  await play(first, "arena", { ana: 1 });
  const fault = ({ proceed }) => (isBroken ? Promise.reject(new Error("bad disk")) : proceed());
  const node = await restart({ store: faultyStore(first.store, { "ledger.append": fault }), time: first.time });
  const { job_id } = await node.ok("POST", "/admin/v1/erasures", { player_ids: ["ana"] });
  await node.chores();
  const { jobs } = await node.ok("GET", "/internal/v1/jobs");
  expect(jobs).toMatchObject([{ job_id, state: "running", error: expect.stringContaining("bad disk") }]);
  isBroken = false;
  await pass(node, 30_000);
  const { state, error } = await node.ok("GET", `/internal/v1/jobs/${job_id}`);
  expect([state, error]).toEqual(["done", undefined]);
});

test.each([[[]], [[""]], [Array.from({ length: 10_001 }, (_, i) => `p${i}`)]])(
  "bad list %# is refused",
  async (ids) => {
    const node = await openNode();
    const { status, body } = await node.call("POST", "/admin/v1/erasures", { player_ids: ids });
    expect([status, body.detail]).toEqual([400, expect.stringContaining("player_ids")]);
  },
);

test.each(["old", "new"])("erasing the %s id of a merge erases both, and the link", async (asked) => {
  const node = await openNode();
  const [old, own] = [`old${TRACE}`, `new${TRACE}`];
  await node.board("cup");
  await play(node, "cup", { [old]: 1, bob: 2 });
  await closeNow(node, "cup.1");
  await pass(node, 2000);
  await play(node, "cup", { [old]: 1, [own]: 3, bob: 2 });
  await node.adjust("cup", [adjustment("ban", old, { scope: "all" })]);
  await node.ok("POST", `/admin/v1/players/${old}:merge`, { into: own, merge_id: `m${TRACE}`, reason: TRACE });
  const exported = await lines(node, `/admin/v1/players/${asked}${TRACE}/export`);
  expect(exported).toContainEqual(expect.objectContaining({ kind: "merge", player_id: old, into: own }));
  expect(exported).toContainEqual(expect.objectContaining({ kind: "event", player_id: old, season_id: "cup.1" }));
  expect(await erase(node, asked + TRACE)).toEqual({ erased: true, seasons: 2 });
  expect(await storedText(node.store)).not.toContain(TRACE);
  for (const season of ["cup.1", "cup.2"]) await expectVerified(node, season);
});

test("a request that release 0.1.0 filed is carried out", async () => {
  const node = await openNode();
  await node.board("cup");
  await play(node, "cup", { [TRACE]: 1, bob: 2 });
  const body = JSON.stringify({ stage: "erasing", playerId: TRACE, author: "admin" });
  await node.store.documents.write([
    { kind: "erasure", key: node.engine.context.players.keyOf(TRACE), body, dueAt: 0 },
  ]);
  await node.chores();
  expect(await storedText(node.store)).not.toContain(TRACE);
});
