/** The two ways in which a sealed row changes: an erasure rewrites it, and a repair turns its block back into rows. */
import { query, type SqlWork } from "../sql/database.ts";
import type { LedgerRow } from "../store.ts";
import { encodeBlock, type Run } from "./block-format.ts";
import { deleteBlocks, fetchBlocks, replaceEntries, runOf } from "./block-table.ts";
import { ENTRY_HOLDING, holdingKey, IS_STUB, isStub, type StoredEntry, toEntry } from "./entries.ts";
import { changeProgress } from "./progress.ts";

const START_AGAIN = { resumeAt: 0, rowBytes: 0 };

/**
 * Gives rows new personal parts, whether they are sealed or not. A row that is missing or in a damaged block is passed
 * over: the repair that brings it back makes the erasure again.
 */
export function* rewriteRows(
  stream: number,
  rewrites: readonly Pick<LedgerRow, "first" | "personal">[],
): SqlWork<void> {
  const sql = `UPDATE rankledger_ledger SET personal = $3
    WHERE stream = $1 AND first_record = $2 AND NOT (${IS_STUB}) RETURNING first_record`;
  const left = new Map(rewrites.map(({ first, personal }) => [first, personal]));
  let addedBlockBytes = 0;
  for (const [first, personal] of left) {
    if ((yield* query(sql, stream, first, personal)).length > 0) continue;
    const run = yield* lockBlock(stream, first);
    // A repair may have opened the block between the two statements.
    if (!run) yield* query(sql, stream, first, personal);
    else {
      const rewritten = {
        ...run,
        rows: run.rows.map((row) => ({ ...row, personal: left.get(row.first) ?? row.personal })),
      };
      addedBlockBytes += yield* replaceEntries(stream, rewritten, encodeBlock(stream, rewritten));
      for (const row of run.rows) left.delete(row.first);
    }
  }
  if (addedBlockBytes !== 0) yield* changeProgress([{ stream, addedBlockBytes }]);
}

/** Runs a change to one row, with the row out of its block. The sealer then goes through the stream again. */
export function* withRowUnsealed(stream: number, first: number, change: SqlWork<boolean>): SqlWork<boolean> {
  const run = yield* lockBlock(stream, first);
  let addedBlockBytes = run ? yield* replaceEntries(stream, run, undefined) : 0;
  const changed = yield* change;
  // The row may have taken the place of a damaged block's stub.
  if (changed) addedBlockBytes -= yield* deleteBlocks(stream, first, first);
  if (run || changed) yield* changeProgress([{ stream, addedBlockBytes, to: START_AGAIN }]);
  return changed;
}

/** The rows of the sound block that has a row with this first record, if one does. Nobody else can then change it. */
function* lockBlock(stream: number, first: number): SqlWork<Run | undefined> {
  const lock = `UPDATE rankledger_ledger SET version = version
    WHERE stream = $1 AND first_record = $2 AND personal = $3 RETURNING first_record`;
  for (;;) {
    const [entry] = (yield* query<StoredEntry>(ENTRY_HOLDING, ...holdingKey(stream, first))).map(toEntry);
    if (!entry || !isStub(entry.row)) return undefined;
    // Another node's sealer may be joining it to later rows.
    if ((yield* query(lock, stream, entry.row.first, entry.row.personal)).length === 0) continue;
    const run = runOf(entry, (yield* fetchBlocks([entry])).get(entry));
    return run?.rows.some((row) => row.first === first) ? run : undefined;
  }
}
