/** What the frames of a backup hold. Every table that is not listed here is made again after a restore. */
import { z } from "zod";
import type { Row, SqlTable } from "../sql/database.ts";
import { COUNTERS, DOCUMENTS, LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import { damaged, readFrames } from "./backup-frames.ts";
import { packValues, unpackRows } from "./packed-values.ts";

/** Only in a point of a folder: its first frame, with a `PointHeader` as JSON. */
export const POINT_HEADER: SqlTable = { name: "header", columns: { json: "text" }, keyLength: 0, onConflict: "fail" };

/** Only in a point of a folder: entries of the change log for what earlier points hold, and the store no longer does. */
export const REMOVALS: SqlTable = {
  name: "removals",
  columns: { type: "integer", stream: "integer", tag: "integer", record: "integer" },
  keyLength: 4,
  onConflict: "skip",
};

/** A frame holds rows of one table, and starts with that table's place in this list. */
const TABLES = [COUNTERS, DOCUMENTS, LEDGER, LEDGER_INDEX, POINT_HEADER, REMOVALS];

export const pointHeader = z.object({
  id: z.string(),
  /** The point that this one adds to. A full point has none. */
  parent: z.string().nullable(),
  folder: z.string(),
  installation: z.string(),
  takenAt: z.number(),
  /** Differs between two points if an erasure began or went on between them. */
  erasureRevision: z.number(),
});
export type PointHeader = z.infer<typeof pointHeader>;

export interface Frame {
  readonly table: SqlTable;
  readonly rows: Row[];
}

export async function* payloadsOf(frames: AsyncIterable<Frame>): AsyncGenerator<Uint8Array> {
  for await (const { table, rows } of frames)
    if (rows.length > 0) yield packValues(Uint8Array.of(TABLES.indexOf(table)), rows.flat());
}

export async function* framesOf(chunks: AsyncIterable<Uint8Array>): AsyncGenerator<Frame> {
  for await (const payload of readFrames(chunks)) yield frameOf(payload);
}

export function frameOf(payload: Buffer): Frame {
  const table = TABLES.at(payload[0]);
  const rows = table && unpackRows(payload.subarray(1), Object.values(table.columns));
  if (!table || !rows) throw damaged("a frame does not hold whole rows");
  return { table, rows };
}

export function headerOf({ table, rows }: Frame): PointHeader {
  if (table !== POINT_HEADER) throw new Error("This is not a point of a folder of backups.");
  return pointHeader.parse(JSON.parse(rows[0][0] as string));
}
