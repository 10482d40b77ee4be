/** Reads a stream from end to end, and says what is wrong with it. Unlike a replay, it goes on past damage. */
import { indexEntriesOf, playerIndexKey, ROW_WITH_ADJUSTMENTS } from "../../engine/index.ts";
import { type LedgerRecord, storedStandIn } from "../../rules/scores/record.ts";
import type { Note } from "../../rules/seasons/lifecycle.ts";
import { absentIndexEntries, type RowChange } from "../../store/ledger/mending.ts";
import { asBuffer } from "../../store/ledger/row-format.ts";
import { type RowReader, readerIfSound } from "../../store/ledger/row-reader.ts";
import type { SqlStore } from "../../store/sql-store.ts";
import type { IndexEntry, LedgerRow } from "../../store/store.ts";

const ROWS_PER_READ = 64;

/** The records from `from` up to `to`, which is Infinity at the end of a stream. */
export interface RecordSpan {
  readonly from: number;
  readonly to: number;
}

/** What one step of an erasure did to a row. The digest is the one that it left (hex). */
export interface Rewrite {
  /** By player number. Empty if the erasure's own texts cannot be read. */
  readonly standIns: ReadonlyMap<number, string>;
  readonly digest: string;
}

export interface StreamScan {
  /** The record after the last sound row, and that row's hash. */
  end: number;
  lastHash: Uint8Array | undefined;
  /** Where rows are missing, or do not follow from the hash before them. */
  readonly broken: RecordSpan[];
  /** The rows that are stored within those spans, each by its first record, with its hash. */
  readonly unsound: Map<number, Uint8Array>;
  /** The rows whose texts are not what the ledger says that they are, each with the digest that they had (hex). */
  readonly wrongTexts: Map<number, string | undefined>;
  /** Each row's rewrites by erasures, oldest first. */
  readonly rewrites: Map<number, Rewrite[]>;
  lostIndexEntries: IndexEntry[];
  /** The records in each partition, as the stream's last manifest counts them. */
  partitionEnds: number[];
}

/** With `changes`, it reads the stream as it would be after them. */
export async function scanStream(
  store: SqlStore,
  stream: number,
  changes: readonly RowChange[] = [],
): Promise<StreamScan> {
  const scan: StreamScan = {
    end: 0,
    lastHash: undefined,
    broken: [],
    unsound: new Map(),
    wrongTexts: new Map(),
    rewrites: new Map(),
    lostIndexEntries: [],
    partitionEnds: [],
  };
  const changed = new Map<number, string>();
  const lost: { readonly row: number; readonly entry: IndexEntry }[] = [];
  let parentHash: Uint8Array | undefined;
  let endsWhole = true;
  for await (const row of rowsOf(store, stream, changes)) {
    const reader = row.first < scan.end ? undefined : readerIfSound(stream, { ...row, parentHash });
    // A row that is filed in the middle of another is not the parent of the next.
    if (row.first >= scan.end) parentHash = row.hash;
    if (!reader) {
      scan.unsound.set(row.first, row.hash);
      if (row.first < scan.end) scan.broken.push({ from: row.first, to: row.first + 1 });
      else endsWhole = false;
      continue;
    }
    if (row.first > scan.end) scan.broken.push({ from: scan.end, to: row.first });
    [scan.end, scan.lastHash, endsWhole] = [reader.end, row.hash, reader.endsCommit];
    if (reader.changedDigest) changed.set(row.first, reader.changedDigest);
    const records = recordsIfReadable(reader);
    takeNote(scan, reader.texts.note, records);
    const indexEntries = indexEntriesFor(records, row.first);
    for (const entry of await absentIndexEntries(store.database, stream, indexEntries))
      lost.push({ row: row.first, entry });
  }
  if (!endsWhole) scan.broken.push({ from: scan.end, to: Infinity });
  for (const first of new Set([...changed.keys(), ...scan.rewrites.keys()])) {
    if (changed.get(first) !== scan.rewrites.get(first)?.at(-1)?.digest) scan.wrongTexts.set(first, changed.get(first));
  }
  scan.lostIndexEntries = lost.filter(({ row }) => !scan.wrongTexts.has(row)).map(({ entry }) => entry);
  return scan;
}

export function isBroken({ broken }: Pick<StreamScan, "broken">, record: number): boolean {
  return broken.some(({ from, to }) => record >= from && record < to);
}

export function hex(bytes: Uint8Array): string {
  return asBuffer(bytes).toString("hex");
}

async function* rowsOf(store: SqlStore, stream: number, changes: readonly RowChange[]): AsyncGenerator<LedgerRow> {
  const gone = new Set(changes.map(({ old }) => old?.first));
  const added = changes.flatMap(({ row }) => row ?? []).sort((a, b) => b.first - a.first);
  for (let from = 0, count = ROWS_PER_READ; count === ROWS_PER_READ; ) {
    const rows = await store.ledger.rows(stream, from, ROWS_PER_READ);
    count = rows.length;
    for (const row of rows) {
      while (added.length > 0 && added[added.length - 1].first <= row.first) yield added.pop() as LedgerRow;
      if (!gone.has(row.first)) yield row;
      from = row.first + 1;
    }
  }
  yield* added.reverse();
}

/** A row's records, or none if its texts have been changed into something that does not decode. */
function recordsIfReadable(reader: RowReader): LedgerRecord[] {
  try {
    return reader.records();
  } catch (error) {
    if (reader.changedDigest) return [];
    throw error;
  }
}

function takeNote(scan: StreamScan, note: Note | undefined, records: readonly LedgerRecord[]): void {
  if (note?.type === "manifest") scan.partitionEnds = note.heads.map(([count]) => count);
  if (note?.type !== "erase") return;
  const standIns = new Map(
    records.flatMap((record) =>
      record.standIn === undefined ? [] : [[record.player, storedStandIn(record) as string]],
    ),
  );
  for (const [first, digest] of note.rows) {
    const rewrite = { standIns, digest };
    scan.rewrites.set(first, [...(scan.rewrites.get(first) ?? []), rewrite]);
  }
}

/** An erased adjustment has lost its texts, so only the index entries that follow from its facts are known. */
function indexEntriesFor(records: readonly LedgerRecord[], first: number): IndexEntry[] {
  const indexEntries = indexEntriesOf(records, first);
  for (const [i, { kind, adjustment, fingerprint, player }] of records.entries()) {
    if (kind !== "adjustment" || adjustment) continue;
    indexEntries.push({ tag: fingerprint, record: first + i }, { tag: playerIndexKey(player), record: first + i });
    if (!indexEntries.some(({ tag }) => tag === ROW_WITH_ADJUSTMENTS))
      indexEntries.push({ tag: ROW_WITH_ADJUSTMENTS, record: first });
  }
  return indexEntries;
}
