import { TABLE_FORMAT } from "../../index/table/table-layout.ts";
import { TableWriter } from "../../index/table/table-writer.ts";
import { sameRow } from "../../store/ledger/row-format.ts";
import type { Context } from "../context.ts";
import { packHeader, type TableHeader, withChecksum } from "./table-header.ts";
import type { TableOrigin } from "./table-origin.ts";

/** Bounds how long one transaction keeps other writes waiting. */
const BYTES_PER_WRITE = 512 * 1024;

/**
 * Writes the table of a season's newest version, in place of any other. It counts only once its header is there, which
 * comes last, so a kill leaves nothing that could be read. Gives the build's number, unless the node is stopping or an
 * erasure came between.
 */
export async function writeTable(
  context: Context,
  stream: number,
  open: () => Promise<TableOrigin>,
  stopping?: AbortSignal,
): Promise<number | undefined> {
  const { store, loadedSeasons, randomBytes, pacer } = context;
  const build = randomBytes(6).readUIntLE(0, 6) + 1;
  await store.tables.begin(stream, build);
  const origin = await open();
  try {
    const { entry, version, committedAt, seating, milestones, main, partitions } = origin.state;
    // From `begin` on, an erasure voids the build. One from before must be in the version that is held.
    const heads = await store.ledger.heads(partitions.map((partition) => partition.stream));
    const isLevel = partitions.every(({ head, records }, i) => head.records === records && sameRow(heads[i], head.row));
    if (!isLevel || !origin.isSound()) return undefined;
    const source = origin.source(partitions.map(({ playerCount }) => playerCount));
    const writer = new TableWriter(source, loadedSeasons.tables.blockBits);
    const header: TableHeader = {
      format: TABLE_FORMAT,
      contents: writer.contents,
      version,
      committedAt,
      life: entry.life,
      seating,
      milestones,
      head: main,
      partitions: partitions.map(({ head, newestEventAt, wideBans }) => ({ head, newestEventAt, wideBans })),
      latecomers: [],
      erasing: [],
    };

    const put = (last: Uint8Array | null): Promise<boolean> => {
      const blocks = writer.blocks.splice(0).map((block) => withChecksum(build, block));
      return store.tables.put(stream, build, blocks, last);
    };
    const pause = pacer.start();
    for (const answer of writer.steps()) {
      await answer;
      const bytes = writer.blocks.reduce((total, [, block]) => total + block.length, 0);
      if (bytes >= BYTES_PER_WRITE && !(await put(null))) return undefined;
      await pause();
      if (stopping?.aborted || !origin.isSound()) return undefined;
    }
    return (await put(packHeader(build, header))) ? build : undefined;
  } finally {
    origin.release();
  }
}
