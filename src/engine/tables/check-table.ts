import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import type { Season } from "../seasons/season.ts";
import { TableGone } from "./block-cache.ts";
import type { SeasonTable } from "./season-table.ts";
import { writerOf } from "./write-table.ts";

const BLOCKS_PER_READ = 64;

/**
 * Compares a season's table, block by block, with the one that the season in memory would get. Gives the fault of one
 * that differs, which is then passed over. So is one whose checksums fail, but that could have misled no read.
 */
export async function checkTable({ store, loadedSeasons }: Context, season: Season): Promise<string | undefined> {
  const { tables } = loadedSeasons;
  const table = await tables.read(season.entry, season.seed);
  if (!table) return undefined;
  const { stream, build, edition } = table.stored;
  if (store.shared) await catchUp(store.ledger, season);
  if (season.version !== table.version) return undefined;
  try {
    const fault = await compare(season, table, (keys) => tables.blocks(stream, build, keys));
    if (fault === undefined) return undefined;
    // An erasure changes both sides, and not at the same moment.
    const now = await store.tables.get(stream);
    if (now?.build !== build || now.edition !== edition || season.milestones.erased > table.version) return undefined;
    await tables.passOver(stream, build, fault);
    return fault;
  } catch (error) {
    if (error instanceof TableGone) return undefined;
    throw error;
  }
}

async function compare(
  season: Season,
  table: SeasonTable,
  read: (keys: number[]) => Promise<Uint8Array[] | undefined>,
): Promise<string | undefined> {
  const hold = season.hold();
  try {
    const late = (partition: number): number => table.latecomers.filter((one) => one.partition === partition).length;
    const playerCounts = season.partitions.map(({ index, number }) => index.playerCount - late(number));
    const writer = writerOf(hold, table.contents.blockBits, playerCounts);
    const withTail = new Map(await table.edited(new Map()));
    const pause = season.pacer.start();
    for (let steps = writer.steps(), done = false; !done; await pause()) {
      hold.view();
      done = steps.next().done === true;
      if (!done && writer.blocks.length < BLOCKS_PER_READ) continue;
      const wanted = writer.blocks.splice(0);
      const stored = await read(wanted.map(([key]) => key));
      const wrong =
        stored && wanted.find(([key, bytes], i) => Buffer.compare(withTail.get(key) ?? stored[i], bytes) !== 0);
      if (!stored || wrong) return wrong && `block ${wrong[0]} differs from the season`;
    }
    return `${writer.contents.counts}` === `${table.contents.counts}` ? undefined : "its lists have other lengths";
  } finally {
    hold.release();
  }
}
