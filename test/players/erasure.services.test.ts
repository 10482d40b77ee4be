import pg from "pg";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { writeCheckpoint } from "../../src/engine/ledger/checkpoint.ts";
import { openStore } from "../../src/store/open.ts";
import { openNode } from "../support/engine.ts";
import { anonymised, erase, eraseAll, expectVerified, plant, revisionsOf, TRACE, VICTIM } from "../support/erasure.ts";
import { faultyStore } from "../support/faulty-store.ts";
import { checkPlayerIndex, seasonsKnowing } from "../support/player-index.ts";
import { Postgres, sql } from "../support/postgres.ts";
import { lines } from "../support/revisions.ts";
import { sealAll, textsInBlocks } from "../support/sealing.ts";
import { closeNow, play } from "../support/seasons.ts";
import { putOnDisk, TINY_TABLES } from "../support/tables.ts";

let postgres: Postgres;
beforeAll(async () => {
  postgres = await Postgres.start();
});
afterAll(() => postgres.remove());

/** A row as text shows bytes in hex. Blocks must be decoded. */
async function tablesWith(url, text) {
  const found: string[] = [];
  const pattern = `${text}|${Buffer.from(text).toString("hex")}`;
  for (const { tablename } of await sql(url, "SELECT tablename FROM pg_tables WHERE tablename LIKE 'rankledger%'")) {
    const rows = await sql(url, `SELECT 1 FROM ${tablename} AS stored WHERE stored::text ~ '${pattern}'`);
    if (rows.length > 0) found.push(tablename.replace("rankledger_", ""));
  }
  if ((await textsInBlocks(await connect(url))).includes(text)) found.push("blocks");
  return found.sort();
}

async function connect(url) {
  const store = await openStore({ url }, () => {});
  onTestFinished(() => store.close());
  return store;
}

test.each([1, 3])("no row keeps the player, whichever node is asked, with %i partitions", async (partitions) => {
  const url = await postgres.createDatabase();
  const writer = await openNode({ store: await connect(url) });
  const first = await plant(writer, partitions);
  const before = await revisionsOf(writer, "cup.1");
  expect(await tablesWith(url, TRACE)).toEqual(["checkpoints", "documents", "ledger"]);
  if (partitions > 1) {
    await sealAll(writer.store);
    expect(await tablesWith(url, TRACE)).toEqual(["blocks", "checkpoints", "documents"]);
  }

  const { time } = writer;
  const worker = await openNode({ store: await connect(url), time });
  const placement = { ownsBoard: async () => false, ownsChore: async () => false };
  const asked = await openNode({ store: await connect(url), time, placement });
  let answer;
  const erasing = erase(asked).then((erased) => (answer = erased));
  while (!answer) await Promise.race([worker.chores(), erasing]);

  expect(answer).toEqual({ erased: true, seasons: 2 });
  expect(await tablesWith(url, TRACE)).toEqual([]);
  for (const node of [writer, worker, asked])
    expect(await revisionsOf(node, "cup.1")).toEqual(anonymised(before, [VICTIM]));
  expect(await writer.apply("cup", [first, writer.event("next", "a", 6)])).toMatchObject([
    { code: "player_erased" },
    { status: "applied" },
  ]);
  expect((await writer.top("cup.2")).map(({ player_id }) => player_id)).toEqual(["a", "b", "m", "n", "z"]);
  for (const season of ["cup.1", "cup.2"]) await expectVerified(writer, season);
});

test.each(["transaction", "commit"])(
  "a writer that stalls before its %s brings no erased player back",
  async (moment) => {
    const url = await postgres.createDatabase();
    const stalls: (() => Promise<unknown>)[] = [];
    const store = faultyStore(await connect(url), {
      async "ledger.append"({ proceed }) {
        await stalls.pop()?.();
        return proceed();
      },
    });
    const writer = await openNode({ store });
    await writer.board("cup");
    await writer.apply("cup", [writer.event("e", "a", 1)]);
    const worker = await openNode({ store: await connect(url), time: writer.time });

    const send = () => writer.call("POST", "/internal/v1/seasons/cup/scores:apply", writer.event(TRACE, VICTIM, 5));
    let erased;
    const stall = async () => (erased = await erase(worker));
    if (moment === "transaction") stalls.push(stall);
    else stallNextCommit(stall);
    await send();
    expect(erased).toEqual({ erased: true, seasons: 0 });
    expect((await send()).body.code).toBe("player_erased");
    expect(await tablesWith(url, TRACE)).toEqual([]);
  },
);

/** This moment lies inside one call to the store, so the stall goes in the database driver. */
function stallNextCommit(stall) {
  const real: any = pg.Client.prototype.query;
  const spy = vi.spyOn(pg.Client.prototype, "query").mockImplementation(function (this: unknown, ...args: unknown[]) {
    if (args[0] !== "COMMIT") return real.apply(this, args);
    spy.mockRestore();
    return stall().then(() => real.apply(this, args));
  });
}

test("the player index agrees with a list", async () => {
  await checkPlayerIndex(await connect(await postgres.createDatabase()), 40);
});

test("a node finds, exports and erases the players that another has just written", async () => {
  const url = await postgres.createDatabase();
  const writer = await openNode({ store: await connect(url), tables: TINY_TABLES });
  const other = await openNode({ store: await connect(url), time: writer.time, tables: TINY_TABLES });
  const leavers = [`b${TRACE}`, `c${TRACE}`];
  await writer.board("cup", { partitions: 2, segments: ["region"] });
  await play(writer, "cup", { a: 1, [leavers[0]]: 1, [leavers[1]]: 1 });
  await closeNow(writer, "cup.1");
  const before = await revisionsOf(writer, "cup.1");
  await putOnDisk(writer);
  await writer.apply("cup", [writer.event("e", "a", 1), writer.event("e", leavers[1], 1)]);
  await writeCheckpoint(writer.store, (await writer.engine.season("cup.2")).season);

  expect(await seasonsKnowing(other, leavers)).toEqual({ "cup.1": leavers, "cup.2": [leavers[1]] });
  const exported = await lines(other, `/admin/v1/players/${leavers[1]}/export`);
  expect(exported.map(({ kind }) => kind)).toEqual(["standing", "event", "standing", "event"]);
  expect(await eraseAll(other, leavers)).toMatchObject({ state: "done", result: { players: 2, seasons: 2 } });
  expect(await tablesWith(url, TRACE)).toEqual([]);
  expect(await revisionsOf(writer, "cup.1")).toEqual(anonymised(before, leavers));
  expect(await sql(url, "SELECT 1 FROM rankledger_checkpoints WHERE part = -1")).toHaveLength(1);
  for (const season of ["cup.1", "cup.2"]) await expectVerified(writer, season);
});
