/** Reads a backup, and keeps those of its rows that the store lacks or has damaged. */
import { ledgerOfBackup } from "../../store/backup/backup.ts";
import type { WholeRow } from "../../store/ledger/mending.ts";
import { readerIfSound } from "../../store/ledger/row-reader.ts";
import type { IndexEntry, LedgerRow, StoredRow } from "../../store/store.ts";
import { isBroken, type StreamScan } from "./scan.ts";
import type { Tombstones } from "./tombstones.ts";

/** The limit on a backup's rows that are held in memory while they are checked against the hash chain. */
const MOST_BYTES = 2 ** 30;

/** A row of the backup that follows from the backup's row before it. */
export interface Original extends WholeRow, StoredRow {
  /** The first record of the next row. */
  readonly end: number;
  readonly endsCommit: boolean;
}

export interface StreamOriginals {
  /** The backup's rows that the store lacks or has damaged, in order. */
  readonly rows: Original[];
  /** The stream's last row in the backup. */
  last: Pick<LedgerRow, "first" | "hash">;
  /** By player number, the time up to which the catalog says that they were erased. */
  readonly erasedUpTo: Map<number, number>;
}

export interface Originals {
  readonly streams: Map<number, StreamOriginals>;
  /**
   * The index entries that file adjustment ids under a board, by the stream of the season that they point to. Unlike a season's
   * own entries, they cannot be worked out from its rows.
   */
  readonly boardIndexEntries: Map<number, IndexEntry[]>;
  /** The catalog's revision and the installation's secret, as the backup has them. */
  readonly revision: number;
  readonly secret: string | undefined;
}

export async function readOriginals(
  chunks: AsyncIterable<Uint8Array>,
  scans: ReadonlyMap<number, StreamScan>,
  boardIds: ReadonlySet<number>,
  tombstones: Tombstones,
): Promise<Originals> {
  const streams = new Map<number, StreamOriginals>();
  let bytes = 0;
  const takeRow = (stream: number, row: WholeRow): void => {
    const scan = scans.get(stream);
    if (!scan) return;
    const known = streams.get(stream);
    // A row is a slice of its frame, which a copy does not keep alive.
    const last = { first: row.first, hash: Uint8Array.from(row.hash) };
    const own: StreamOriginals = known ?? { rows: [], last, erasedUpTo: new Map() };
    const stored = { ...row, parentHash: known?.last.hash };
    streams.set(stream, Object.assign(own, { last }));
    const wanted = row.first >= scan.end || scan.wrongTexts.has(row.first) || isBroken(scan, row.first);
    const reader = wanted || tombstones.size > 0 ? readerIfSound(stream, stored) : undefined;
    if (!reader) return;
    for (const [player, id] of tombstones.size > 0 ? reader.arrivals() : []) {
      const upTo = tombstones.erasedUpTo(id);
      if (upTo !== undefined) own.erasedUpTo.set(player, upTo);
    }
    if (!wanted) return;
    bytes += row.facts.length + row.personal.length;
    if (bytes > MOST_BYTES) throw new Error("More than 1 GiB of the ledger is lost. Restore the backup instead.");
    const [digest, facts, personal] = [row.digest, row.facts, row.personal].map((part) => new Uint8Array(part));
    own.rows.push({ ...stored, ...last, digest, facts, personal, end: reader.end, endsCommit: reader.endsCommit });
  };
  const boardIndexEntries = new Map<number, IndexEntry[]>();
  const takeIndexEntry = (stream: number, entry: IndexEntry): void => {
    if (!boardIds.has(stream)) return;
    const indexEntries = boardIndexEntries.get(entry.record) ?? [];
    boardIndexEntries.set(entry.record, indexEntries);
    indexEntries.push(entry);
  };
  return { streams, boardIndexEntries, ...(await ledgerOfBackup(chunks, { row: takeRow, mark: takeIndexEntry })) };
}
