import { describe, expect, test } from "vitest";
import { addAnnouncer } from "../../src/features/closing/announcements.ts";
import { proveStandings } from "../../src/features/closing/proof.ts";
import { freeze } from "../../src/features/closing/snapshots.ts";
import { openNode, START } from "../support/engine.ts";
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

const iso = (offset) => new Date(START + offset).toISOString();

describe.each([1, 3])("with %i partitions", (partitions) => {
  async function arena(settings = {}) {
    const node = await openNode();
    await node.board("arena", { partitions, ...settings });
    await play(node, "arena", { x: 900, a: 800, b: 700 });
    return node;
  }

  test("a season goes from OPEN to FINAL, and results count until the grace ends", async () => {
    const node = await arena();
    const closed = await node.ok("POST", admin("arena.1", "/close"));
    expect(closed).toMatchObject({
      status: "CLOSING",
      ends_at: iso(0),
      grace_ends_at: iso(5 * MINUTE),
      watermark: null,
    });
    expect(await node.top("arena")).toEqual([]);
    expect((await node.call("POST", admin("arena.1", "/approve"), { revision: 1 })).status).toBe(409);
    expect((await node.call("POST", admin("arena.1", "/snapshots"))).status).toBe(409);

    await pass(node, 5 * MINUTE - 1);
    const inGrace = await node.apply("arena", [
      node.event("before", "c", 750, 0, { completed_at: iso(-1) }),
      node.event("at", "d", 1, 0, { completed_at: iso(0) }),
    ]);
    expect(inGrace.map((result) => `${result.season_id} ${result.status}`)).toEqual([
      "arena.1 applied",
      "arena.2 applied",
    ]);
    await pass(node, 1);
    const frozen = await node.ok("GET", admin("arena.1"));
    const text = await standings(node, "arena.1", 1);
    expect(places(parseLines(text))).toEqual(["1 x 900", "2 a 800", "3 c 750", "4 b 700"]);
    expect(frozen).toMatchObject({
      status: "FROZEN",
      snapshots: [
        { revision: 1, total_players: 4, sha256: sha256(text), approved: false, leaderboard_version: frozen.watermark },
      ],
    });

    expect((await node.call("POST", admin("arena.1", "/approve"), { revision: 2 })).status).toBe(404);
    const final = await node.ok("POST", admin("arena.1", "/approve"), { revision: 1 });
    expect(final).toMatchObject({ status: "FINAL", snapshots: [{ approved: true }] });
    expect(await node.ok("POST", admin("arena.1", "/approve"), { revision: 1 })).toEqual(final);
    expect(node.logged).toEqual([]);
  });

  test("the cutoff comes after the newest recorded event", async () => {
    const node = await arena();
    await node.apply("arena", [node.event("ahead", "c", 1, MINUTE)]);
    for (const cutoff of [iso(-MINUTE), iso(MINUTE)]) {
      const refused = await node.call("POST", admin("arena.1", "/close"), { cutoff });
      expect([refused.status, refused.body.detail]).toEqual([409, expect.stringContaining(iso(MINUTE))]);
    }
    expect((await node.ok("POST", admin("arena.1", "/close"))).ends_at).toBe(iso(MINUTE + 1));
    expect((await node.ok("GET", "/admin/v1/boards/arena")).current_season).toBe("arena.2");
  });

  test("the board's name waits for a cutoff that lies ahead", async () => {
    const node = await arena();
    await node.ok("POST", admin("arena", "/close"), { cutoff: iso(60 * MINUTE), grace_seconds: 0 });
    await pass(node, 59 * MINUTE);
    expect((await play(node, "arena", { c: 1 }))[0]).toMatchObject({ season_id: "arena.1", status: "applied" });
    expect(await node.top("arena")).toHaveLength(4);
    await pass(node, MINUTE);
    expect(await node.top("arena")).toEqual([]);
    expect((await node.ok("GET", admin("arena.1"))).status).toBe("FROZEN");
  });

  test("a repeated close of a season changes nothing, by its id or by the board's name", async () => {
    const node = await arena();
    const close = (season, body?) => node.call("POST", admin(season, "/close"), body);
    const [first, second] = await Promise.all([close("arena.1"), close("arena.1")]);
    node.time.now += 2000;
    for (const again of [second, await close("arena.1"), await close("arena.1", { cutoff: iso(0) })]) {
      expect(again.body).toEqual(first.body);
    }
    expect((await close("arena.1", { cutoff: iso(1) })).status).toBe(409);
    expect((await close("arena.1", { grace_seconds: 1 })).status).toBe(409);
    expect((await node.ok("GET", admin("arena.2"))).status).toBe("OPEN");
    await node.apply("arena", [node.event("next", "a", 1)]);
    expect((await close("arena")).body).toEqual(first.body);
    node.time.now += 5 * MINUTE;
    expect((await close("arena", { cutoff: iso(0) })).body.season_id).toBe("arena.1");
    expect((await close("arena")).body).toMatchObject({ season_id: "arena.2", status: "CLOSING" });
  });

  test("a frozen board does not move, through a better old result and a restart", async () => {
    const node = await arena();
    const { snapshots } = await closeNow(node, "arena.1");
    expect((await node.apply("arena", [node.event("old", "b", 999, -MINUTE)]))[0].status).toBe("late");
    const again = await openNode({ store: node.store, time: node.time });
    await again.chores();
    expect((await again.ok("GET", admin("arena.1"))).snapshots).toEqual(snapshots);
    expect(sha256(await standings(again, "arena.1", 1))).toBe(snapshots[0].sha256);
    expect(await again.ok("POST", admin("arena.1", "/snapshots"))).toEqual(snapshots[0]);
  });

  test("a cheater found after the close leaves revision 2, and revision 1 is untouched", async () => {
    const node = await arena();
    await closeNow(node, "arena.1");
    await node.ok("POST", admin("arena.1", "/approve"), { revision: 1 });
    const first = await standings(node, "arena.1", 1);
    await node.adjust("arena.1", [ban("x")]);
    expect((await node.ok("POST", admin("arena.1", "/snapshots"))).revision).toBe(2);
    await pass(node, 2 * MINUTE);
    expect(await node.ok("GET", admin("arena.1"))).toMatchObject({
      status: "FINAL",
      snapshots: [{ approved: true, sha256: sha256(first) }, { approved: false }],
    });
    expect(await standings(node, "arena.1", 1)).toBe(first);
    expect(places(parseLines(await standings(node, "arena.1", 2)))).toEqual(["1 a 800", "2 b 700"]);

    await node.adjust("arena.1", [ban("a")]);
    for (const revision of [1, 2])
      expect((await node.call("POST", admin("arena.1", "/approve"), { revision })).status).toBe(409);
  });

  /** Tries to freeze arena.1, with something else committed between the proof and the note. */
  async function freezeAround(node, race) {
    const { board, season } = await node.engine.season("arena.1");
    const proved = await proveStandings(node.engine, board, season.entry, new AbortController().signal);
    await race();
    return (await freeze(node.engine, board, season.entry, proved)).entry.life.status;
  }

  test("a freeze that an adjustment or a result overtook is made again", async () => {
    const node = await arena();
    await node.ok("POST", admin("arena.1", "/close"));
    await node.chores();
    expect(await freezeAround(node, () => node.adjust("arena.2", [ban("x", "board")]))).toBe("CLOSING");
    for (const c of [1, 2, 3]) expect(await freezeAround(node, () => play(node, "arena.1", { c }))).toBe("CLOSING");
    await pass(node, 5 * MINUTE);
    expect(places(parseLines(await standings(node, "arena.1", 1)))).toEqual(["1 a 800", "2 b 700", "3 c 3"]);
  });

  test("a flow of bans cannot put off the freeze for ever, and none is left out of what is approved", async () => {
    const node = await arena();
    await node.ok("POST", admin("arena.1", "/close"));
    await node.chores();
    node.time.now += 5 * MINUTE;
    const statuses: string[] = [];
    for (const player of ["x", "a", "b"])
      statuses.push(await freezeAround(node, () => node.adjust("arena.1", [ban(player)])));
    expect(statuses).toEqual(["CLOSING", "CLOSING", "FROZEN"]);
    expect((await node.call("POST", admin("arena.1", "/approve"), { revision: 1 })).status).toBe(409);
    expect(await node.ok("POST", admin("arena.1", "/snapshots"))).toMatchObject({ revision: 2, total_players: 0 });
    expect((await audit(node, "arena.1")).ok).toBe(true);
  });

  test("auto_approve approves every revision, with the brackets that the season ran under", async () => {
    const brackets = [{ name: "gold", max_rank: 1 }];
    const node = await arena({ auto_approve: true, brackets });
    const notes = new Set<string>();
    addAnnouncer(node.engine, (season, note) => {
      notes.add(`${note.type} ${season.entry.life.snapshots.length}`);
      return [{ kind: "seen", key: note.type, body: "1" }];
    });
    expect((await closeNow(node, "arena.1")).status).toBe("FINAL");
    await node.board("arena", { partitions, auto_approve: true });
    await node.adjust("arena.1", [ban("x")]);
    await node.ok("POST", admin("arena.1", "/snapshots"));
    await node.chores();
    const { snapshots } = (await node.engine.season("arena.1")).season.entry.life;
    expect(snapshots.map((snapshot) => snapshot.approval?.brackets)).toEqual([brackets, brackets]);
    expect([...notes]).toEqual(["freeze 0", "approve 1", "freeze 1", "approve 2"]);
    expect(await node.store.documents.list("seen", { limit: 9 })).toHaveLength(2);
  });

  test("a snapshot lists a segment with its own ranks", async () => {
    const node = await arena({ segments: ["region"] });
    await play(node, "arena", { e: 5, f: 6 }, { segments: { region: "EU" } });
    await closeNow(node, "arena.1");
    expect(places(parseLines(await standings(node, "arena.1", 1, "?segment=region:EU")))).toEqual(["1 f 6", "2 e 5"]);
    expect((await node.call("GET", admin("arena.1", "/snapshots/1/standings?segment=tier:1"))).status).toBe(400);
    expect((await node.call("GET", admin("arena.1", "/snapshots/2/standings"))).status).toBe(404);
  });

  test("an export gives any past version, by number or by time", async () => {
    const node = await arena();
    const exported = (query) => node.call("GET", `/v1/seasons/arena.1/standings${query}`);
    const past: [number, number, string][] = [];
    for (let round = 1; round <= 3; round++) {
      const { leaderboard_version } = await node.ok("GET", admin("arena.1"));
      past.push([leaderboard_version, node.time.now, (await exported("")).text]);
      await pass(node, 2 * MINUTE);
      await play(node, "arena", { b: 900 + round });
    }
    await pass(node, 2 * MINUTE);
    expect(new Set(past.map(([, , text]) => text)).size).toBe(3);
    for (const [version, time, text] of past) {
      expect((await exported(`?version=${version}`)).text).toBe(text);
      expect((await exported(`?at=${new Date(time + 1).toISOString()}`)).text).toBe(text);
    }
    expect(await exported(`?at=${iso(-1)}`)).toMatchObject({ status: 200, text: "" });
    expect((await exported("?version=999")).status).toBe(404);
  });
});
