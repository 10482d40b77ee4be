import { setImmediate } from "node:timers/promises";
import { describe, expect, test, vi } from "vitest";
import { commit } from "../../src/engine/commit/commit.ts";
import { Draft } from "../../src/engine/decide/draft.ts";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { streamCommits } from "../../src/engine/ledger/season-log.ts";
import { auditCounts } from "../../src/features/audit/audit-counts.ts";
import { SegmentWriter } from "../../src/index/groups/segment-writer.ts";
import { slabOf } from "../../src/memory/slabs.ts";
import { query } from "../../src/store/sql/database.ts";
import { openNode } from "../support/engine.ts";
import { plant } from "../support/planting.ts";
import { adjustment } from "../support/revisions.ts";
import {
  admin,
  audit,
  ban,
  closeNow,
  MINUTE,
  parseLines,
  pass,
  places,
  play,
  sha256,
  standings,
} from "../support/seasons.ts";

const crowd = (count, score) => Object.fromEntries(Array.from({ length: count }, (_, i) => [`player-${i}`, score(i)]));
const restart = (node) => openNode({ store: node.store, time: node.time });
const sql = (node, text, ...values) => node.store.database.write(() => query(text, ...values));

describe.each([1, 3])("with %i partitions", (partitions) => {
  async function arena(settings = {}) {
    const node = await openNode();
    await node.board("arena", { partitions, segments: ["region"], ...settings });
    await play(
      node,
      "arena",
      crowd(60, (i) => i % 7),
      { segments: { region: "EU" } },
    );
    await play(
      node,
      "arena",
      crowd(40, (i) => 10 + (i % 9)),
      { segments: { region: "NA" }, metadata: { map: "dust" } },
    );
    const { season } = await node.engine.season("arena.1");
    return { node, season, partition: season.partitions[0] };
  }

  /** Appends a well-chained copy of a partition's first record, changed, as a faulty writer would. */
  async function forge({ node, season, partition }, change) {
    const { context } = node.engine;
    const { value } = await streamCommits(node.store.ledger, partition.stream, { records: 0, row: undefined }).next();
    const [first] = value.records;
    const player = new Draft(context, season, partition, {} as any).player(first.newPlayerId);
    const sound = {
      ...first,
      newPlayerId: undefined,
      previous: player.last,
      before: player.standing,
      after: undefined,
    };
    await commit(context, season, partition, { records: [{ ...sound, ...change }] });
  }

  test("verify passes an empty, an open and a twice revised season", async () => {
    const { node, season } = await arena();
    expect(await audit(node, "arena")).toEqual({
      ok: true,
      leaderboard_version: season.version,
      commits: season.version,
      total_players: 60,
      differences: [],
    });
    await closeNow(node, "arena.1");
    await node.adjust("arena.1", [ban("player-3")]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    expect(await audit(node, "arena.1")).toMatchObject({ ok: true, total_players: 59 });
    expect(await audit(await restart(node), "arena.1")).toMatchObject({ ok: true, total_players: 59 });
    expect(await audit(node, "arena.2")).toMatchObject({ ok: true, total_players: 0 });
    expect(auditCounts(node.engine).failures).toBe(0);
  });

  test.each([
    ["facts", (bytes) => bytes.length >> 1, "breaks the hash chain"],
    ["hash", () => 0, "breaks the hash chain"],
    ["personal", (bytes) => bytes.indexOf("player-"), "has changed, and no erasure says so"],
  ])("a flipped byte of a row's %s is caught, whether the season loads or not", async (column, place, words) => {
    const { node, partition } = await arena();
    const [row] = await node.store.ledger.rows(partition.stream, 0, 1);
    const bytes = Buffer.from(row[column]);
    bytes[place(bytes)] ^= 1;
    await sql(
      node,
      `UPDATE rankledger_ledger SET ${column} = $2 WHERE stream = $1 AND first_record = 0`,
      partition.stream,
      bytes,
    );
    const caught = { ok: false, differences: expect.arrayContaining([expect.stringContaining(words)]) };
    expect(await audit(node, "arena.1")).toMatchObject(caught);
    expect(await audit(node, "arena.1", "rebuild")).toMatchObject(caught);
    expect(await node.top("arena")).toHaveLength(60);
    expect(await closeNow(node, "arena.1")).toMatchObject({
      status: "CLOSING",
      mismatch: expect.stringContaining(words),
    });
    expect(await audit(await restart(node), "arena.1")).toMatchObject(caught);
  });

  test.each(["shared", "earliest"])("verify passes after erasures, with %s ties", async (ties) => {
    const { node } = await arena({ ties, carry_over: true });
    await closeNow(node, "arena.1");
    await node.adjust("arena.1", [ban("player-3")]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    await pass(node, 1000);
    for (const player of ["player-3", "player-20"]) await node.ok("DELETE", `/admin/v1/players/${player}`);
    for (const checker of [node, await restart(node)]) {
      expect(await audit(checker, "arena.1")).toMatchObject({ differences: [], total_players: 59 });
      expect(await audit(checker, "arena.2")).toMatchObject({ differences: [], total_players: 58 });
    }
  });

  test("verify waits for an erasure that has yet to record a snapshot's new hash", async () => {
    const { node } = await arena();
    await closeNow(node, "arena.1");
    vi.spyOn(node.engine.writer, "annotate").mockRejectedValueOnce(new Error("cut short"));
    expect((await node.call("DELETE", "/admin/v1/players/player-3")).status).toBe(503);
    const { job_id } = await node.ok("POST", admin("arena.1", "/verify"));
    await vi.waitFor(() => expect(node.logged.at(-1)).toContain("an erasure has yet to end"));
    await pass(node, MINUTE);
    await vi.waitFor(async () => {
      await node.chores();
      expect(await node.ok("GET", `/internal/v1/jobs/${job_id}`)).toMatchObject({ result: { ok: true } });
    });
  });

  test("a ledger that has lost its end is caught, and is not rebuilt from", async () => {
    const { node, season } = await arena();
    await sql(
      node,
      "DELETE FROM rankledger_ledger WHERE stream = $1 AND version = $2",
      season.entry.stream,
      season.version,
    );
    expect(await audit(node, "arena.1", "rebuild")).toMatchObject({
      ok: false,
      differences: [expect.stringContaining("the ledger ends at")],
    });
  });

  test.each([
    [{ fingerprint: 1, previous: -1 }, "points to record -1"],
    [{ fingerprint: 1, before: { score: [12345], banned: false } }, "a standing that are not its player's last"],
    [{ fingerprint: 1, newPlayerId: "newcomer", player: 70, previous: -1 }, "out of turn"],
    [{}, "1 event(s) were recorded twice"],
  ])("a record that does not follow from those before it is caught: %j", async (change, words) => {
    const made = await arena();
    await forge(made, { fingerprint: 2 });
    expect((await audit(made.node, "arena.1")).ok).toBe(true);
    await forge(made, change);
    expect((await audit(made.node, "arena.1")).differences).toEqual([expect.stringContaining(words)]);
  });

  test("a catalog or a snapshot that says something else than the ledger is caught", async () => {
    const { node, season } = await arena();
    await closeNow(node, "arena.1");
    const note = { type: "freeze", version: season.version, totalPlayers: 60, sha256: "0".repeat(64) } as const;
    await node.engine.writer.annotate(await node.engine.boards.get("arena"), season.entry, () => ({ note }));
    await sql(node, "UPDATE rankledger_documents SET body = replace(body, 'FROZEN', 'FINAL') WHERE kind = 'season'");
    expect((await audit(node, "arena.1")).differences).toEqual([
      expect.stringContaining("the catalog gives another status"),
      expect.stringContaining("revision 2 was frozen with"),
    ]);
  });

  test.each([
    [{ score: [5000] }, "player"],
    [{ banned: true }, "59 players"],
    [{ reachedAt: 1 }, "reached 1970"],
    [{ memberships: [{ value: "Mars", namedAt: 0 }] }, "another id, segment or metadata"],
  ])("a planted index bug is caught, and blocks the freeze until a rebuild: %j", async (change, words) => {
    const made = await arena();
    const { node } = made;
    const truth = await node.top("arena");
    plant(made, change);
    await writeCheckpoint(node.store, made.season);
    const { ok, differences } = await audit(node, "arena.1");
    expect([ok, differences]).toEqual([false, [expect.stringContaining(words)]]);
    expect(differences[0]).not.toContain("player-");
    expect(await closeNow(node, "arena.1")).toMatchObject({
      status: "CLOSING",
      snapshots: [],
      mismatch: differences[0],
    });
    expect(auditCounts(node.engine).failures).toBe(2);

    expect(await audit(node, "arena.1", "rebuild")).toMatchObject({ ok: true, differences });
    await node.chores();
    expect(await node.ok("GET", admin("arena.1"))).not.toHaveProperty("mismatch");
    expect(parseLines(await standings(node, "arena.1", 1))).toEqual(truth);
    expect(await (await restart(node)).top("arena.1")).toEqual(truth);
  });

  test("an id that the index alone has changed is caught", async () => {
    const { node, partition } = await arena();
    const { layout } = partition.index.shape;
    const handle = partition.index.handleOf(0);
    layout.slabs.bytes[slabOf(handle)][layout.idByte(handle) + layout.idLength(handle) - 1] ^= 0x40;
    expect((await audit(node, "arena.1")).ok).toBe(false);
    expect(await closeNow(node, "arena.1")).toMatchObject({ status: "CLOSING", mismatch: expect.any(String) });
  });

  test("closing and verifying build no second index, also for a revision that has been overtaken", async () => {
    const { node } = await arena();
    const { accounting } = node.engine.context.home;
    const published = vi.spyOn(accounting, "update");
    await closeNow(node, "arena.1");
    await node.adjust("arena.1", [ban("player-3"), adjustment("set", "player-50", { score: 99 })]);
    await node.adjust("arena.1", [adjustment("set", "newcomer", { score: 12 })]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    expect(await audit(node, "arena.1")).toMatchObject({ ok: true, total_players: 60 });
    const indexes = new Set(published.mock.calls.map(([season]) => season));
    expect([...indexes].filter(({ seasonId }) => seasonId === "arena.1")).toHaveLength(1);
  });

  test("a wrong hash is caught in a revision that has been overtaken", async () => {
    const { node, season } = await arena();
    const [{ sha256 }] = (await closeNow(node, "arena.1")).snapshots;
    const { version } = season;
    await node.adjust("arena.1", [ban("player-3")]);
    const note = { type: "freeze", version, totalPlayers: 60, sha256: "0".repeat(64) } as const;
    await node.engine.writer.annotate(await node.engine.boards.get("arena"), season.entry, () => ({ note }));
    expect((await audit(node, "arena.1")).differences).toEqual([
      expect.stringMatching(`^revision 2 was frozen with .* the ledger gives 60 and ${sha256}`),
    ]);
  });

  test("sampling finds a standing that has parted from its place", async () => {
    const {
      node,
      partition: { index },
    } = await arena({ segments: ["region"] });
    for (let round = 0; round < 20; round++) await node.chores();
    expect(auditCounts(node.engine).failures).toBe(0);
    const player = index.handleOf(0);
    index.shape.layout.setStanding(index.edit().arena, player, { ...index.standingOf(player), score: [5000] }, [2]);
    for (let round = 0; round < 100; round++) await node.chores();
    expect(auditCounts(node.engine).failures).toBeGreaterThan(0);
    expect(node.logged).toEqual([expect.stringContaining("the index needs a rebuild")]);
  });

  test("a rebuild keeps ties in the order in which they were reached", async () => {
    const node = await openNode();
    await node.board("arena", { partitions, ties: "earliest" });
    await node.apply("arena", [node.event("1", "A", 50, -1000), node.event("2", "B", 50, -2000)]);
    const before = await node.top("arena");
    expect(places(before)).toEqual(["1 B 50", "2 A 50"]);
    expect((await audit(node, "arena", "rebuild")).ok).toBe(true);
    expect(await node.top("arena")).toEqual(before);
    expect(parseLines((await node.call("GET", "/v1/seasons/arena/standings")).text)).toEqual(before);
  });

  test("during rebuilds every read is a whole version, and every write counts once", async () => {
    const { node, season } = await arena({ operator: "sum" });
    let [rebuilding, written] = [true, 0];
    const write = async (name) => {
      for (let round = 0; rebuilding; round++) {
        const [result] = await node.apply("arena", [node.event(`${name}${round}`, `player-${round % 60}`, 1000)]);
        expect(result.status).toBe("applied");
        written++;
      }
    };
    const read = async () => {
      for (; rebuilding; await setImmediate()) expect(await node.top("arena")).toHaveLength(60);
    };
    const busy = Promise.all([write("a"), write("b"), read()]);
    for (let round = 0; round < 5; round++) {
      expect(await audit(node, "arena", "rebuild")).toMatchObject({ ok: true, differences: [] });
    }
    rebuilding = false;
    await busy;
    expect(season.disposed).toBe(true);
    expect((await node.top("arena")).reduce((total, { score }) => total + Math.floor(score / 1000), 0)).toBe(written);
  });

  test("readers of a past version share one copy, which is freed afterwards", async () => {
    const { node } = await arena();
    await closeNow(node, "arena.1");
    await node.adjust("arena.1", [ban("player-1")]);
    await pass(node, 2 * MINUTE);
    const { pool } = node.engine.context.home;
    const bare = pool.usedBytes;
    const [first] = await Promise.all([1, 2, 3].map(() => standings(node, "arena.1", 1)));
    const withCopy = pool.usedBytes;
    expect(await standings(node, "arena.1", 1)).toBe(first);
    expect([withCopy > bare, pool.usedBytes]).toEqual([true, withCopy]);
    await pass(node, MINUTE);
    await setImmediate();
    await pass(node, 0);
    expect(pool.usedBytes).toBe(bare);
  });
});

test.each([
  ["counts", { a: "EU", b: "EU" }, { b: "NA" }],
  ["members", { a: "EU", b: "NA" }, { a: "NA", b: "EU" }],
])("segments whose %s are not those of their players block the freeze", async (kind, listed, own) => {
  const node = await openNode();
  await node.board("arena", { segments: ["region"] });
  const regions = { ...listed, c: "EU", d: "NA" };
  for (const [id, region] of Object.entries(regions)) await play(node, "arena", { [id]: 1 }, { segments: { region } });
  // The players' blocks and the ledger agree on the moves, and the segments never hear of them.
  const moves = Object.entries(own).map(([id, region]) => adjustment("move", id, { segments: { region } }));
  const deaf = (["add", "remove"] as const).map((name) => vi.spyOn(SegmentWriter.prototype, name).mockReturnValue());
  await node.adjust("arena.1", moves);
  for (const spy of deaf) spy.mockRestore();
  const words = kind === "counts" ? "has 3 players, and the ledger 2" : "lists other players";
  expect((await closeNow(node, "arena.1")).mismatch).toMatch(new RegExp(`^in segment region:EU, .*${words}`));
  expect(await audit(node, "arena.1", "rebuild")).toMatchObject({ ok: true, differences: [expect.any(String)] });
});

test("partitions of many pages merge into the standings that are served", async () => {
  const node = await openNode({ limits: undefined, pool: undefined });
  await node.board("arena", { partitions: 3 });
  await play(
    node,
    "arena",
    crowd(7000, (i) => (i * i) % 97),
  );
  const [{ sha256: frozen }] = (await closeNow(node, "arena.1")).snapshots;
  expect(sha256(await standings(node, "arena.1", 1))).toBe(frozen);
  expect(await audit(node, "arena.1")).toMatchObject({ ok: true, total_players: 7000 });
});
