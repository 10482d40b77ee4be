// Segment values: the limit counts those with players, and a ledger with more than 16 bits of them still applies.
import { expect, test } from "vitest";
import { Draft } from "../../src/engine/decide/draft.ts";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { catchUp } from "../../src/engine/ledger/replay.ts";
import { INDEX_LIMITS } from "../../src/index/set/range.ts";
import { emptyStanding } from "../../src/rules/scores/standing.ts";
import { encodeCommit } from "../../src/store/ledger/row-encoder.ts";
import { bytesOfHash, chainHash, HEADER, sha256, TRUE_SEGMENTS } from "../../src/store/ledger/row-format.ts";
import { openNode, START } from "../support/engine.ts";
import { audit, ban } from "../support/seasons.ts";

const DAY = 86_400_000;
const many = (count, make) => Array.from({ length: count }, (_, i) => make(i));
const inClan = (node, id, player, score, clan, offset = 0) =>
  node.event(id, player, score, offset, { segments: { clan } });
const codes = (results) => [...new Set(results.map((result) => result.code ?? result.error?.code ?? result.status))];

test("a value counts against the limit only while it has ranked players", async () => {
  const node = await openNode({ segmentValues: 3 });
  await node.board("arena", { segments: ["clan", "region"], review_above: 100 });
  const join = async (on, ...clans) =>
    (
      await on.apply(
        "arena",
        clans.map((clan) => inClan(on, "e", `in-${clan}`, 1, clan)),
      )
    ).map((r) => r.code ?? r.status);
  const listed = async () => (await node.ok("GET", "/v1/seasons/arena/segments/clan")).values.map(({ value }) => value);

  const held = many(5, (i) => inClan(node, "e", `held${i}`, 500, `h${i}`));
  expect(codes(await node.apply("arena", held))).toEqual(["held"]);
  expect(await join(node, "a", "b", "c", "d", "c")).toEqual([
    ...Array(3).fill("applied"),
    "too_many_segments",
    "duplicate",
  ]);
  expect(await join(await openNode({ store: node.store, segmentValues: 3 }), "d")).toEqual(["too_many_segments"]);
  const elsewhere = node.event("e", "bo", 1, 0, { segments: { clan: "a", region: "EU" } });
  expect(codes(await node.apply("arena", [elsewhere]))).toEqual(["applied"]);
  const move = (clan) => ({
    adjustment_id: `to-${clan}`,
    kind: "move",
    player_id: "in-b",
    segments: { clan },
    reason: "test",
  });
  expect(codes(await node.adjust("arena", [move("d")]))).toEqual(["too_many_segments"]);

  await node.adjust("arena", [move(null), ban("in-c")]);
  expect(await listed()).toEqual(["a"]);
  expect(await join(node, "d", "e", "f")).toEqual(["applied", "applied", "too_many_segments"]);
  expect(codes(await node.apply("arena", [inClan(node, "back", "bo", 2, "b", 1)]))).toEqual(["too_many_segments"]);
  expect(await join(node, "b")).toEqual(["duplicate"]);

  // A correction is never refused for room, and what it leaves applies.
  const admit = { adjustment_id: "admit", kind: "admit", player_id: "held0", event_id: "e", reason: "test" };
  expect(codes(await node.adjust("arena", [admit, { ...ban("in-c"), kind: "unban", adjustment_id: "u" }]))).toEqual([
    "applied",
  ]);
  expect(await listed()).toEqual(["a", "c", "d", "e", "h0"]);
  expect(await join(node, "g")).toEqual(["too_many_segments"]);
  expect(await audit(node, "arena")).toMatchObject({ ok: true });
});

/** Appends events that leave their players in these clans, past every check, as release 0.1.0 could. */
async function append(node, placements, { released = true } = {}) {
  const { board, season } = await node.engine.season("arena");
  const { context } = node.engine;
  const draft = new Draft(context, season, season.partitions[0], board.entry.settings);
  for (const { player, clan, score = 1, namedAt = START, names = true } of placements) {
    const extras = names ? { segments: { clan } } : undefined;
    const event = { kind: "event", status: "applied", id: `e${score}`, fingerprint: 1, writer: "test", time: START };
    const memberships = [clan && { value: clan, namedAt }];
    const after = { ...emptyStanding(), score: [score], reachedAt: START, memberships };
    draft.add(draft.player(player), { ...event, score: [score], extras, adjustment: undefined } as any, after);
  }
  const { stream, head } = season.partitions[0];
  const header = { stream, version: season.version + 1, committedAt: START, newestEventAt: START, wideBans: 0 };
  const { rows } = encodeCommit(season.rules, { ...header, first: head.records, records: draft.records }, head.row);
  let parent: Uint8Array | undefined = head.row && bytesOfHash(head.row);
  for (const { facts, digest, hash } of released ? rows : []) {
    facts[HEADER.flags] &= ~TRUE_SEGMENTS;
    hash.set(chainHash(parent, digest, facts));
    parent = hash;
  }
  expect(await node.store.ledger.append([{ stream, parent: head.row, rows }])).toEqual([true]);
  await catchUp(node.store.ledger, season);
  return season;
}

test("a ledger with 140,000 values opens with each player in their own segment", { timeout: 120_000 }, async () => {
  const node = await openNode({ limits: INDEX_LIMITS });
  await node.board("arena", { segments: ["clan"] });
  await node.top("arena");
  const namedAt = (i) => START - (i % 3) * 20 * DAY;
  for (let from = 0; from < 140_000; from += 10_000)
    await append(
      node,
      many(10_000, (i) => ({ player: `p${from + i}`, clan: `c${from + i}`, namedAt: namedAt(from + i) })),
    );

  // With 16 bits for a value's number, these two players' next events left them in a stranger's clan, and in none.
  const { pool } = node.engine.context.home;
  const [usedBefore, told] = [pool.usedBytes, [] as any[]];
  node.engine.addReader({ post: ({ notices }) => told.push(...notices), acknowledged: () => Infinity });
  const season = await append(node, [
    { player: "p70000", clan: "c4464", score: 2, namedAt: namedAt(70_000), names: false },
    { player: "p65535", clan: undefined, score: 2, names: false },
    { player: "p140000", clan: "c140000", namedAt: namedAt(140_000) },
  ]);
  node.engine.context.home.publisher.flush();
  expect(pool.usedBytes - usedBefore).toBeLessThan(2 ** 20);
  expect(told.filter(({ type }) => type === "segments")).toEqual([]);

  const expectRight = async (opened) => {
    const { index } = (await opened.engine.season("arena")).season.partitions[0];
    const wrong = many(140_001, (i) => i).filter((i) => {
      const [held] = index.standingOf(index.handleOf(i)).memberships;
      return held?.value !== `c${i}` || held.namedAt !== namedAt(i);
    });
    expect(wrong).toEqual([]);
    for (const i of [0, 4464, 32_766, 32_767, 65_535, 70_000, 140_000]) {
      const entries = await opened.top("arena", `&segment=clan:c${i}`);
      expect(entries).toMatchObject([{ player_id: `p${i}`, segments: { clan: `c${i}` } }]);
    }
  };
  await expectRight(node);
  await writeCheckpoint(node.store, season);
  const restarted = await openNode({ store: node.store, limits: INDEX_LIMITS });
  await expectRight(restarted);
  const loaded = (await restarted.engine.season("arena")).season;
  expect([loaded.checkpointed, loaded.memoryBytes < season.memoryBytes * 1.1]).toEqual([season.records, true]);
  const { pool: ownPool, publisher } = restarted.engine.context.home;
  await restarted.engine.context.loadedSeasons.unload(season.entry.stream);
  publisher.flush();
  expect(ownPool.usedBytes).toBeLessThan(1024);

  // The same checkpoint, as that release would have labelled it, is not trusted.
  const { records, header } = await node.store.checkpoints.newest(season.entry.stream);
  const old = { ...JSON.parse(Buffer.from(header).toString("utf8", 32)), layout: 2 };
  for (const partition of old.partitions) partition.segments = Array(140_001).fill([0, "c"]);
  const text = Buffer.from(JSON.stringify(old));
  await node.store.checkpoints.seal(season.entry.stream, records, Buffer.concat([sha256(text), text]));
  await expectRight(restarted);
  expect((await restarted.engine.season("arena")).season.checkpointed).toBe(0);

  // A row of a later release is taken as it is written.
  await append(node, [{ player: "p5", clan: "c6", score: 3, names: false }], { released: false });
  expect((await node.top("arena", "&segment=clan:c6")).map(({ player_id }) => player_id)).toEqual(["p5", "p6"]);
});
