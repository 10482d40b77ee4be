/**
 * An entry of the ledger's table is a row, or the stub of a block. A stub stands in the place of its block's last row,
 * so a stream's head, the parent check and the search by version need not know of blocks.
 *
 *     first_record, version, committed_at, total_bytes, hash    those of the last row
 *     digest     | the block's first record, 6 bytes | its rows less one, 1 byte |
 *     facts      empty
 *     personal   a checksum of the block, which lies in another table
 *
 * To release 0.1.0 a stub is a damaged row, so it refuses the season and cannot take it for a shorter one.
 */
import { asBuffer, sameHash, sha256 } from "../ledger/row-format.ts";
import type { Row } from "../sql/database.ts";
import type { LedgerRow, StoredRow } from "../store.ts";
import type { Run } from "./block-format.ts";

/** A block holds the rows that start within this many records. Reading one record decodes all of them. */
export const RECORDS_PER_BLOCK = 256;
const START_BYTES = 6;
const STUB_BYTES = START_BYTES + 1;
const CHECKSUM_BYTES = 8;

export interface Entry {
  readonly stream: number;
  readonly totalBytes: number;
  readonly row: StoredRow;
}

/** What `ENTRY_COLUMNS` selects. */
export type StoredEntry = [...numbers: [number, number, number, number, number], ...parts: Uint8Array[]];

const PARENT_HASH = `SELECT earlier.hash FROM rankledger_ledger AS earlier
  WHERE earlier.stream = rankledger_ledger.stream AND earlier.first_record < rankledger_ledger.first_record
  ORDER BY earlier.first_record DESC LIMIT 1`;
export const ENTRY_COLUMNS: string = `stream, first_record, version, committed_at, total_bytes,
  hash, digest, facts, personal, (${PARENT_HASH}) AS parent_hash`;
export const IS_STUB: string = `length(digest) = ${STUB_BYTES}`;
/** The key of the entry that holds a record. Its parameters come from `holdingKey`. */
export const KEY_HOLDING: string = `COALESCE(
  (SELECT CASE WHEN ${IS_STUB} AND digest <= $3 THEN first_record END FROM rankledger_ledger
    WHERE stream = $1 AND first_record > $2 ORDER BY first_record LIMIT 1),
  (SELECT first_record FROM rankledger_ledger
    WHERE stream = $1 AND first_record <= $2 ORDER BY first_record DESC LIMIT 1))`;
export const ENTRY_HOLDING: string = `SELECT ${ENTRY_COLUMNS} FROM rankledger_ledger
  WHERE stream = $1 AND first_record = ${KEY_HOLDING}`;

export function holdingKey(stream: number, record: number): Row {
  return [stream, record, stubDigest(Math.max(0, Math.min(record, 256 ** START_BYTES - 1)), RECORDS_PER_BLOCK)];
}

export function toEntry(stored: StoredEntry): Entry {
  const [stream, first, version, committedAt, totalBytes, hash, digest, facts, personal, parentHash] = stored;
  const row = { first, version, committedAt, hash, digest, facts, personal, parentHash: parentHash ?? undefined };
  return { stream, totalBytes, row };
}

/** In the order of the table's columns. */
export function valuesOf(stream: number, row: LedgerRow, totalBytes: number): Row {
  return [stream, row.first, row.version, row.committedAt, totalBytes, row.hash, row.digest, row.facts, row.personal];
}

export function isStub({ digest }: Pick<LedgerRow, "digest">): boolean {
  return digest.length === STUB_BYTES;
}

/** The first record that an entry holds. */
export function startOf(row: Pick<LedgerRow, "first" | "digest">): number {
  return isStub(row) ? asBuffer(row.digest).readUIntBE(0, START_BYTES) : row.first;
}

/** As many of these entries as are sure to hold `count` rows, the first entry's from record `from` on. */
export function leadingEntries(entries: readonly Entry[], from: number, count: number): Entry[] {
  let [taken, rows] = [0, 0];
  for (; taken < entries.length && rows < count; taken++) {
    const { row } = entries[taken];
    const skipped = taken === 0 ? Math.max(0, from - startOf(row)) : 0;
    rows += isStub(row) ? Math.max(1, row.digest[START_BYTES] + 1 - skipped) : 1;
  }
  return entries.slice(0, taken);
}

export function stubOf({ rows }: Run, block: Uint8Array): LedgerRow {
  const digest = stubDigest(rows[0].first, rows.length);
  return { ...rows[rows.length - 1], digest, facts: new Uint8Array(), personal: checksumOf(block) };
}

export function checksumOf(block: Uint8Array): Buffer {
  return sha256(block).subarray(0, CHECKSUM_BYTES);
}

/** Whether these are the rows that the stub was made for. The last one's hash vouches for all before it. */
export function standsFor(stub: LedgerRow, { rows }: Run): boolean {
  const last = rows.at(-1);
  if (last?.first !== stub.first || last.version !== stub.version || last.committedAt !== stub.committedAt)
    return false;
  return sameHash(last.hash, stub.hash) && sameHash(stub.digest, stubDigest(rows[0].first, rows.length));
}

function stubDigest(start: number, rows: number): Buffer {
  const digest = Buffer.allocUnsafe(STUB_BYTES);
  digest.writeUIntBE(start, 0, START_BYTES);
  digest[START_BYTES] = rows - 1;
  return digest;
}
