/**
 * A block holds consecutive rows of one stream, and gives them back byte for byte.
 *
 *     | format | columns (columns.ts): the personal parts, the parent's hash, the facts |
 *
 * No row's hash is kept, and a digest only where an erasure has changed the personal part. Decoding works them out
 * again, so whoever knows the last row's hash can tell whether all of the block is as it was.
 */
import { HASH_BYTES, hashText, sameHash } from "../ledger/row-format.ts";
import type { LedgerRow, StoredRow } from "../store.ts";
import { ColumnReader, type Columns, ColumnWriter, MOST_BLOCK_BYTES } from "./columns.ts";
import { FactColumns } from "./fact-columns.ts";
import { readPersonal, writePersonal } from "./personal-columns.ts";

const BLOCK_FORMAT = 1;

/** Consecutive rows, each with the size of its stream up to and including it, as it was written. */
export interface Run {
  readonly rows: readonly StoredRow[];
  readonly totalBytes: readonly number[];
}

/** Undefined unless the block has been seen to give these rows back, which it cannot if one breaks the hash chain. */
export function encodeBlock(stream: number, run: Run): Uint8Array | undefined {
  const columns = new ColumnWriter();
  const personal = run.rows.map((row) => row.personal);
  writePersonal(columns, personal);
  try {
    passRows(columns, stream, personal, run);
  } catch (error) {
    // Damaged facts may count more records than they hold.
    if (error instanceof RangeError) return undefined;
    throw error;
  }
  const block = Buffer.concat([Uint8Array.of(BLOCK_FORMAT), columns.finish()]);
  const back = decodeBlock(stream, block);
  const isSame = (row: LedgerRow, i: number): boolean =>
    isSameRow(row, run.rows[i]) && back?.totalBytes[i] === run.totalBytes[i];
  return back?.rows.length === run.rows.length && back.rows.every(isSame) ? block : undefined;
}

/** Undefined if the bytes are not a block. Damaged ones may also give rows, whose hashes then differ. */
export function decodeBlock(stream: number, block: Uint8Array): Run | undefined {
  if (block[0] !== BLOCK_FORMAT) return undefined;
  try {
    const columns = new ColumnReader(block.subarray(1));
    return passRows(columns, stream, readPersonal(columns, allocate));
  } catch {
    return undefined;
  }
}

export function isSameRow(a: LedgerRow, b: LedgerRow): boolean {
  return (
    a.first === b.first &&
    a.version === b.version &&
    a.committedAt === b.committedAt &&
    sameHash(a.hash, b.hash) &&
    sameHash(a.digest, b.digest) &&
    sameHash(a.facts, b.facts) &&
    sameHash(a.personal, b.personal)
  );
}

/**
 * Writes the `given` rows, or else reads and returns rows. They are laid out so that what each hash covers lies together:
 *
 *     | parent's hash | digest | facts | hash | digest | facts | hash |
 */
function passRows(columns: Columns, stream: number, personal: readonly Uint8Array[], given?: Run): Run {
  const [numbers, flags, hashes] = [columns.integers(), columns.bytes(), columns.bytes()];
  const size = given?.rows.reduce((sum, { facts }) => sum + 2 * HASH_BYTES + facts.length, HASH_BYTES);
  const bytes = allocate(numbers.pass(size ?? 0));
  const view = new DataView(bytes.buffer);
  const facts = new FactColumns(columns, stream, numbers.pass(given?.rows[0].first ?? 0));
  const totals = facts.field();
  let parentHash: Uint8Array | undefined;
  if (flags.pass(given?.rows[0].parentHash ? 1 : 0)) {
    bytes.set(given?.rows[0].parentHash ?? []);
    parentHash = bytes.subarray(0, HASH_BYTES);
    hashes.passAll(parentHash);
  }
  const [rows, totalBytes]: [StoredRow[], number[]] = [[], []];
  for (let i = 0, at = 0, total = 0; i < personal.length; i++) {
    const row = given?.rows[i];
    const [digestAt, factsAt, first] = [at + HASH_BYTES, at + 2 * HASH_BYTES, facts.end];
    const digest = bytes.subarray(digestAt, factsAt);
    putHash(bytes, digestAt, personal[i]);
    if (flags.pass(row && !sameHash(row.digest, digest) ? 1 : 0)) hashes.passAll(row?.digest ?? digest);
    if (row) bytes.set(row.facts, factsAt);
    const end = facts.passRow(bytes, view, factsAt, factsAt + (row?.facts.length ?? 0));
    const expected = total + end - at + personal[i].length;
    total = totals.pass(given?.totalBytes[i] ?? 0, expected, expected);
    if (!row) {
      putHash(bytes, end, bytes.subarray(at, end));
      const hash = bytes.subarray(end, end + HASH_BYTES);
      const { version, committedAt } = facts;
      const own = bytes.subarray(factsAt, end);
      rows.push({ first, version, committedAt, hash, digest, facts: own, personal: personal[i], parentHash });
      totalBytes.push(total);
      parentHash = hash;
    }
    at = end;
  }
  return { rows, totalBytes };
}

function putHash(into: Uint8Array, at: number, of: Uint8Array): void {
  const hash = hashText(of);
  for (let i = 0; i < HASH_BYTES; i++) into[at + i] = hash.charCodeAt(i);
}

function allocate(bytes: number): Uint8Array {
  if (bytes > MOST_BLOCK_BYTES) throw new RangeError("a block is too large");
  return new Uint8Array(bytes);
}
