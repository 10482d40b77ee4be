// The repair itself, against an engine on this thread. Each case ends by comparing the tables with what they were.
import { expect, onTestFinished, test } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { repairLedger } from "../../src/features/repair/repair.ts";
import { backupStore, sqlStoreOf } from "../../src/store/backup/backup.ts";
import { openStore } from "../../src/store/open.ts";
import { query } from "../../src/store/sql/database.ts";
import { openNode } from "../support/engine.ts";
import { eraseAll } from "../support/erasure.ts";
import { random } from "../support/naive.ts";
import { scratch, startServer } from "../support/server.ts";
import { expectRepairs } from "./repair-command.ts";
import { inDatabase } from "./tampering.ts";

const LEDGER = "rankledger_ledger";
const APPLY = "/internal/v1/seasons/arena/scores:apply";

/** A board with events, held events and bans, a backup of it, and then more events. */
async function backedUp(settings = {}) {
  const store = sqlStoreOf(await openStore({ folder: scratch() }, () => {}));
  onTestFinished(() => store.close());
  const node = await openNode({ store });
  const sql = (text, ...values) => store.database.write(() => query<any>(text, ...values));
  await node.board("arena", { operator: "sum", review_above: 90, ...settings });
  const play = async (round, players = Array.from({ length: 12 }, (_, i) => `player-${i}`)) => {
    node.time.now += 1000;
    const metadata = (id) => ({ metadata: { note: `of ${id}!` } });
    const events = players.map((id, i) => node.event(`round-${round}`, id, i * 9, 0, metadata(id)));
    await node.apply("arena", events);
  };
  await play(0);
  await node.adjust("arena", [{ adjustment_id: "ban", kind: "ban", player_id: "player-3", reason: "test" }]);
  await play(1);
  await play(2, ["late-comer", "player-1"]);
  const chunks: Uint8Array[] = [];
  for await (const chunk of backupStore(store)) chunks.push(chunk);
  const { stream } = (await node.engine.season("arena")).season.entry;
  const firsts = (await store.ledger.rows(stream, 0, 99)).map((row) => row.first);
  return {
    node,
    store,
    sql,
    play,
    stream,

    firsts,
    tables: async () => [
      (await sql(`SELECT * FROM ${LEDGER} ORDER BY 1, 2`)).map((row) => row.join(" ")),
      await sql("SELECT * FROM rankledger_marks ORDER BY 1, 2, 3"),
    ],
    remove: (where) => sql(`DELETE FROM ${LEDGER} WHERE ${where}`),
    async flip(column, record, at = 20, inStream = stream) {
      const where = `WHERE stream = ${inStream} AND first_record = ${record}`;
      const [[bytes]] = await sql(`SELECT ${column} FROM ${LEDGER} ${where}`);
      bytes[at % bytes.length] ^= 1;
      await sql(`UPDATE ${LEDGER} SET ${column} = $1 ${where}`, bytes);
    },
    async repair(dryRun = false, into = store) {
      const backup = (async function* () {
        yield* chunks;
      })();
      const { findings } = await repairLedger(into, backup, dryRun);
      const said = (mended) => findings.filter((finding) => finding.mended === mended).map(({ what }) => what);
      return { mended: said(true), left: said(false) };
    },
  };
}

const erase = (node, player) => node.ok("DELETE", `/admin/v1/players/${player}`);

test.each([1, 2, 3, 4, 5, 6])(
  "seed %i: any damage to backed-up rows is undone to the byte, erasures kept",
  async (seed) => {
    const next = random(seed);
    const { node, sql, play, tables, flip, remove, repair } = await backedUp({ partitions: seed % 2 ? 1 : 2 });
    const places = await sql(`SELECT stream, first_record FROM ${LEDGER}`);
    await play(3);
    // The second erasure renews the first one's stand-in.
    for (const [i, player] of (seed > 2 ? ["player-5", "player-4", "player-3"] : []).entries())
      await (i === seed - 4 ? eraseAll(node, [player]) : erase(node, player));
    const sound = await tables();
    expect(await repair()).toEqual({ mended: [], left: [] });
    for (let round = 0; round < 12; round++) {
      for (const [stream, first] of new Set(Array.from({ length: 1 + next(3) }, () => places[next(places.length)]))) {
        const where = `stream = ${stream} AND first_record = ${first}`;
        const harm = next(8);
        if (harm < 4) await flip(["facts", "personal", "hash", "digest"][harm], first, next(1e4), stream);
        else if (harm === 4) await sql(`UPDATE ${LEDGER} SET version = version + 1 WHERE ${where}`);
        else if (harm === 5) await sql(`UPDATE ${LEDGER} SET first_record = first_record + 4096 WHERE ${where}`);
        else await remove(where);
      }
      if (next(2)) await sql("DELETE FROM rankledger_marks WHERE tag < 4503603922337792");
      const damaged = await tables();
      const foreseen = await repair(true);
      expect(await tables()).toEqual(damaged);
      expect(await repair()).toEqual({ mended: foreseen.mended, left: [] });
      expect(await tables()).toEqual(sound);
    }
  },
);

test("a row that is newer than the backup is reported, and the others are still mended", async () => {
  const { play, flip, repair, store, stream, node } = await backedUp();
  const newer = (await node.engine.season("arena")).season.records;
  await play(3);
  await play(4);
  await flip("facts", 0);
  await flip("facts", newer);
  expect(await repair()).toEqual({
    mended: ["the row at record 0 was damaged"],
    left: [`the records from ${newer} to ${newer + 11} are damaged or missing: they are newer than the backup`],
  });
  expect(await store.ledger.rows(stream, newer, 9)).toHaveLength(2);
});

test("a lost end comes back, and a server that had loaded the season without it catches up", async () => {
  const { node, store, remove, repair, firsts } = await backedUp();
  const whole = await node.top("arena");
  await remove(`first_record >= ${firsts[2]}`);
  const restarted = await openNode({ store, time: node.time });
  expect(await restarted.top("arena")).not.toEqual(whole);
  expect((await repair()).mended).toHaveLength(2);
  await restarted.chores();
  expect(await restarted.top("arena")).toEqual(whole);
});

test("rows that took the place of a lost end are kept", async () => {
  const { node, store, remove, repair, firsts, tables } = await backedUp();
  await remove(`first_record >= ${firsts[2]}`);
  await (await openNode({ store, time: node.time })).apply("arena", [node.event("newer", "ana", 1)]);
  const before = await tables();
  expect(await repair()).toEqual({ mended: [], left: [expect.stringContaining("newer ones have taken their place")] });
  expect(await tables()).toEqual(before);
});

test("a player who was erased while their only row was lost does not come back with it", async () => {
  const { node, store, remove, repair, firsts, tables } = await backedUp();
  await remove(`first_record = ${firsts[3]}`);
  await erase(await openNode({ store, time: node.time }), "late-comer");
  const before = await tables();
  expect(await repair()).toEqual({ mended: [], left: [expect.stringContaining("has since been erased")] });
  expect(await tables()).toEqual(before);
});

test("an erasure that a damaged row held up ends after the repair", async () => {
  const { node, flip, repair, sql } = await backedUp();
  await flip("facts", 0);
  expect((await node.call("DELETE", "/admin/v1/players/player-7")).status).toBe(503);
  expect((await repair()).left).toEqual([]);
  await erase(node, "player-7");
  expect(await sql(`SELECT 1 FROM ${LEDGER} WHERE instr(personal, $1)`, Buffer.from("player-7"))).toEqual([]);
});

test("a deleted board stays deleted, and another installation's backup is refused", async () => {
  const { node, repair, tables } = await backedUp();
  await node.ok("DELETE", "/admin/v1/boards/arena?confirm=arena");
  await node.chores();
  expect(await repair()).toEqual({ mended: [], left: [] });
  expect(await tables()).toEqual([[], []]);
  await expect(repair(false, (await backedUp()).store)).rejects.toThrow("another installation");
});

test.each([
  ["an old row", 0, "player-2"],
  ["the checkpoint's last row", 3, "late-comer"],
])("damage to %s stops only the retries that need it", async (_, row, player) => {
  const { node, store, flip, repair, firsts, stream } = await backedUp();
  const [retry] = (await store.ledger.rows(stream, firsts[row], 1)).map(({ committedAt }) =>
    node.event(`round-${Math.min(row, 2)}`, player, row ? 0 : 18, committedAt - node.time.now),
  );
  await writeCheckpoint(store, (await node.engine.season("arena")).season);
  await flip("facts", firsts[row]);
  node.time.now += 5000;
  const restarted = await openNode({ store, time: node.time });
  for (const id of [player, "newcomer"])
    expect(await restarted.apply("arena", [node.event("fresh", id, 1)])).toMatchObject([{ status: "applied" }]);
  expect((await restarted.call("POST", APPLY, retry)).status).toBeGreaterThanOrEqual(500);
  await repair();
  expect(await restarted.apply("arena", [retry])).toMatchObject([{ status: "duplicate" }]);
});

test("the command mends a data folder, with the server stopped or running", async () => {
  const data = scratch();
  await expectRepairs(
    () => startServer({ data }),
    ["--data", data],
    (text) => inDatabase(data, (db) => db.exec(text)),
  );
});
