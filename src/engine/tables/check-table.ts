import type { Seed } from "../../index/players/id-batch.ts";
import { TableWriter } from "../../index/table/table-writer.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Context } from "../context.ts";
import { TableGone } from "./block-cache.ts";
import type { SeasonTable } from "./season-table.ts";
import type { TableOrigin } from "./table-origin.ts";

const BLOCKS_PER_READ = 64;

/**
 * Compares a season's table, block by block, with the one that its newest version would get. Gives the fault of one
 * that differs, which is then passed over. So is one whose checksums fail, but that could have misled no read.
 */
export async function checkTable(
  { store, loadedSeasons }: Context,
  entry: SeasonEntry,
  seed: Seed,
  open: () => Promise<TableOrigin>,
): Promise<string | undefined> {
  const { tables } = loadedSeasons;
  const table = await tables.read(entry, seed);
  if (!table) return undefined;
  const { stream, build, edition } = table.stored;
  const origin = await open();
  try {
    if (origin.state.version !== table.version) return undefined;
    const fault = await compare(origin, table, (keys) => tables.blocks(stream, build, keys));
    if (fault === undefined) return undefined;
    // An erasure changes both sides, and not at the same moment.
    const now = await store.tables.get(stream);
    if (now?.build !== build || now.edition !== edition || !origin.isSound()) return undefined;
    await tables.passOver(stream, build, fault);
    return fault;
  } catch (error) {
    if (error instanceof TableGone) return undefined;
    throw error;
  } finally {
    origin.release();
  }
}

async function compare(
  origin: TableOrigin,
  table: SeasonTable,
  read: (keys: number[]) => Promise<Uint8Array[] | undefined>,
): Promise<string | undefined> {
  const late = (partition: number): number => table.latecomers.filter((one) => one.partition === partition).length;
  const playerCounts = origin.state.partitions.map(({ playerCount, number }) => playerCount - late(number));
  const withTail = new Map(await table.edited(new Map()));
  if (!origin.isSound()) return undefined;
  const writer = new TableWriter(origin.source(playerCounts), table.contents.blockBits);
  const pause = table.pacer.start();
  for (let steps = writer.steps(), done = false; !done; await pause()) {
    if (!origin.isSound()) return undefined;
    const step = steps.next();
    done = step.done === true;
    await step.value;
    if (!done && writer.blocks.length < BLOCKS_PER_READ) continue;
    const wanted = writer.blocks.splice(0);
    const stored = await read(wanted.map(([key]) => key));
    const wrong =
      stored && wanted.find(([key, bytes], i) => Buffer.compare(withTail.get(key) ?? stored[i], bytes) !== 0);
    if (!stored || wrong) return wrong && `block ${wrong[0]} differs from the season`;
  }
  return `${writer.contents.counts}` === `${table.contents.counts}` ? undefined : "its lists have other lengths";
}
