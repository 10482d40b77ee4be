// Seals rows at once, and looks at what the database then holds.
import { ledgerRowsAfter } from "../../src/store/ledger/whole-rows.ts";
import { decodeBlock } from "../../src/store/sealing/block-format.ts";
import { query } from "../../src/store/sql/database.ts";

export const EVERYTHING = { committedBy: Infinity, quietSince: Infinity };

export async function sealAll(store, bounds = EVERYTHING) {
  for (let after = -1; after !== undefined; ) after = await store.sealing.findWaiting(after, 100);
  await store.sealing.seal(store.sealing.waitingStreams(), bounds);
}

export async function countEntries(store): Promise<{ plain: number; blocks: number }> {
  const count = async (sql) => (await store.database.read(query(`SELECT count(*) FROM ${sql}`)))[0][0];
  return {
    plain: await count("rankledger_ledger WHERE length(facts) > 0"),
    blocks: await count("rankledger_blocks WHERE part = 0"),
  };
}

/** Every row of every stream, in the columns of the ledger's table. */
export async function wholeLedger(store) {
  const rows: any[] = [];
  for (;;) {
    const more = await store.database.read(ledgerRowsAfter(rows.at(-1), 64));
    if (more.length === 0) return rows.map((row) => row.map((value) => (value.buffer ? Buffer.from(value) : value)));
    rows.push(...more);
  }
}

/** The bytes of every block, also of one that no stub names. A search of the files cannot see into them. */
export async function storedBlocks(store) {
  const blocks: { stream: number; parts: Buffer[] }[] = [];
  const sql = "SELECT stream, part, bytes FROM rankledger_blocks ORDER BY stream, last_row, part";
  for (const [stream, part, bytes] of await store.database.read(query(sql))) {
    if (part === 0) blocks.push({ stream, parts: [] });
    blocks.at(-1)!.parts.push(Buffer.from(bytes));
  }
  return blocks;
}

export async function textsInBlocks(store) {
  const rows = (await storedBlocks(store)).flatMap(
    ({ stream, parts }) => decodeBlock(stream, Buffer.concat(parts))!.rows,
  );
  return Buffer.concat(rows.flatMap((row) => [row.facts, row.personal])).toString("latin1");
}
