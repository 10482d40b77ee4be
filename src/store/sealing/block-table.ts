/** Blocks in the database: reading them, and putting them in the place of rows. */
import { sameHash } from "../ledger/row-format.ts";
import { insert, lookup, query, type SqlWork } from "../sql/database.ts";
import { BLOCKS, LEDGER } from "../sql/tables.ts";
import { decodeBlock, type Run } from "./block-format.ts";
import { checksumOf, type Entry, isStub, standsFor, stubOf, valuesOf } from "./entries.ts";

/** Eight parts fill a page of either database. Stored whole, a block of 4.1 kB would take a page of 8 to itself. */
const PART_BYTES = 950;

/**
 * For each entry that is a stub, its block. Undefined if that is not the one that the stub names: it is damaged, or has
 * been replaced since the stub was read.
 */
export function* fetchBlocks(entries: readonly Entry[]): SqlWork<Map<Entry, Uint8Array | undefined>> {
  const stubs = entries.filter(({ row }) => isStub(row));
  const sql = "SELECT part, bytes FROM rankledger_blocks WHERE stream = $1 AND last_row = $2";
  const keys = stubs.map(({ stream, row }) => [stream, row.first]);
  const found = yield* lookup<[number, Uint8Array]>(sql, keys);
  return new Map(
    stubs.map((stub, i) => {
      const block = Buffer.concat(found[i].sort(([a], [b]) => a - b).map(([, bytes]) => bytes));
      return [stub, sameHash(checksumOf(block), stub.row.personal) ? block : undefined];
    }),
  );
}

/** The rows that an entry holds. Undefined if it is the stub of a block that does not give them. */
export function runOf({ stream, row, totalBytes }: Entry, block: Uint8Array | undefined): Run | undefined {
  if (!isStub(row)) return { rows: [row], totalBytes: [totalBytes] };
  const run = block && decodeBlock(stream, block);
  return run && standsFor(row, run) ? run : undefined;
}

/**
 * Replaces the entries in a run's range, which the caller has locked, with its block, or with plain rows if there is
 * none. Gives the bytes of blocks that this adds.
 */
export function* replaceEntries(stream: number, run: Run, block: Uint8Array | undefined): SqlWork<number> {
  const { rows, totalBytes } = run;
  const [first, last] = [rows[0].first, rows[rows.length - 1].first];
  yield* query(
    "DELETE FROM rankledger_ledger WHERE stream = $1 AND first_record BETWEEN $2 AND $3",
    stream,
    first,
    last,
  );
  const deleted = yield* deleteBlocks(stream, first, last);
  if (!block) {
    const values = rows.map((row, i) => valuesOf(stream, row, totalBytes[i]));
    yield* insert(LEDGER, values);
    return -deleted;
  }
  yield* insert(LEDGER, [valuesOf(stream, stubOf(run, block), totalBytes[rows.length - 1])]);
  const parts = Array.from({ length: Math.ceil(block.length / PART_BYTES) }, (_, part) => [
    stream,
    last,
    part,
    block.subarray(part * PART_BYTES, (part + 1) * PART_BYTES),
  ]);
  yield* insert(BLOCKS, parts);
  return block.length - deleted;
}

/** Deletes the blocks whose last rows start in this range, and gives their size. */
export function* deleteBlocks(stream: number, first: number, last: number): SqlWork<number> {
  const sql = "DELETE FROM rankledger_blocks WHERE stream = $1 AND last_row BETWEEN $2 AND $3 RETURNING length(bytes)";
  return (yield* query<[number]>(sql, stream, first, last)).reduce((sum, [bytes]) => sum + bytes, 0);
}
