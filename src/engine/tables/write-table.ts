import { LoadedRankings } from "../../index/query/rankings.ts";
import { TABLE_FORMAT } from "../../index/table/table-layout.ts";
import { TableWriter } from "../../index/table/table-writer.ts";
import { sameRow } from "../../store/ledger/row-format.ts";
import type { Context } from "../context.ts";
import { catchUp } from "../ledger/replay.ts";
import type { Hold, Season } from "../seasons/season.ts";
import { packHeader, type TableHeader, withChecksum } from "./table-header.ts";

/** Bounds how long one transaction keeps other writes waiting. */
const BYTES_PER_WRITE = 512 * 1024;

/**
 * Writes the table of a season's newest version, in place of any other. It counts only once its header is there, which
 * comes last, so a kill leaves nothing that could be read. Gives the build's number, unless the node is stopping or an
 * erasure came between.
 */
export async function writeTable(
  context: Context,
  season: Season,
  stopping?: AbortSignal,
): Promise<number | undefined> {
  const { store, loadedSeasons, randomBytes } = context;
  const { stream } = season.entry;
  const build = randomBytes(6).readUIntLE(0, 6) + 1;
  await store.tables.begin(stream, build);
  if (store.shared) await catchUp(store.ledger, season);
  const hold = season.hold();
  try {
    const writer = writerOf(hold, loadedSeasons.tables.blockBits);
    const header: TableHeader = {
      format: TABLE_FORMAT,
      contents: writer.contents,
      version: hold.version.number,
      committedAt: hold.version.committedAt,
      life: season.entry.life,
      seating: season.seating,
      milestones: { ...season.milestones },
      head: season.main.head,
      partitions: season.partitions.map(({ head, newestEventAt, wideBans }) => ({ head, newestEventAt, wideBans })),
      latecomers: [],
      erasing: [],
    };
    // From `begin` on, an erasure voids the build. One from before must be in the version that is held.
    const heads = await store.ledger.heads(season.partitions.map((partition) => partition.stream));
    if (!heads.every((head, i) => sameRow(head, header.partitions[i].head.row))) return undefined;

    const put = (last: Uint8Array | null): Promise<boolean> => {
      const blocks = writer.blocks.splice(0).map((block) => withChecksum(build, block));
      return store.tables.put(stream, build, blocks, last);
    };
    const pause = season.pacer.start();
    hold.view();
    for (const _ of writer.steps()) {
      const bytes = writer.blocks.reduce((total, [, block]) => total + block.length, 0);
      if (bytes >= BYTES_PER_WRITE && !(await put(null))) return undefined;
      await pause();
      if (stopping?.aborted || season.milestones.erased !== header.milestones.erased) return undefined;
      hold.view();
    }
    return (await put(packHeader(build, header))) ? build : undefined;
  } finally {
    hold.release();
  }
}

export function writerOf({ season, version }: Hold, blockBits: number, playerCounts?: readonly number[]): TableWriter {
  const shapes = season.partitions.map(({ index }) => index.shape);
  return new TableWriter(new LoadedRankings(shapes, version.addresses), blockBits, playerCounts);
}
