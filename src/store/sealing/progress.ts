/** How far sealing has come in each stream, and the sums for the whole store. All of it can be worked out again. */
import { lookup, query, type SqlWork } from "../sql/database.ts";

/** The row of the sums is filed under a number that no stream has. */
const WHOLE_STORE = -1;

export interface SealedBytes {
  /** The size, as they were written, of the rows that sealing has been through. */
  readonly rowBytes: number;
  readonly blockBytes: number;
}

export interface StreamProgress extends SealedBytes {
  readonly stream: number;
  /** Where sealing goes on. If the last block is short that is its start, so that it takes in later rows. */
  readonly resumeAt: number;
  readonly head: { readonly first: number; readonly committedAt: number };
  readonly waitingBytes: number;
}

/** Streams that have no rows are left out. */
export function* readProgress(streams: readonly number[]): SqlWork<StreamProgress[]> {
  const sql = `SELECT head.stream, head.first_record, head.committed_at, head.total_bytes,
      COALESCE(resume_at, 0) AS resume_at, COALESCE(row_bytes, 0) AS row_bytes, COALESCE(block_bytes, 0) AS block_bytes
    FROM rankledger_ledger AS head LEFT JOIN rankledger_sealed AS sealed ON sealed.stream = head.stream
    WHERE head.stream = $1 ORDER BY head.first_record DESC LIMIT 1`;
  const keys = streams.map((stream) => [stream]);
  return (yield* lookup<number[]>(sql, keys)).flat().map((found) => {
    const [stream, first, committedAt, totalBytes, resumeAt, rowBytes, blockBytes] = found;
    const waitingBytes = Math.max(0, totalBytes - rowBytes);
    return { stream, resumeAt, rowBytes, blockBytes, head: { first, committedAt }, waitingBytes };
  });
}

export function* readSums(): SqlWork<SealedBytes> {
  const sql = "SELECT row_bytes, block_bytes FROM rankledger_sealed WHERE stream = $1";
  const [[rowBytes, blockBytes] = [0, 0]] = yield* query<number[]>(sql, WHOLE_STORE);
  return { rowBytes, blockBytes };
}

export interface ProgressChange {
  readonly stream: number;
  readonly addedBlockBytes: number;
  readonly to?: Pick<StreamProgress, "resumeAt" | "rowBytes">;
}

/** It comes last in a transaction, since every node's sealer needs the row of the sums. */
export function* changeProgress(changes: readonly ProgressChange[]): SqlWork<void> {
  let [rowBytes, blockBytes] = [0, 0];
  for (const { stream, addedBlockBytes, to } of changes) {
    const before = yield* addBytes(stream, 0, addedBlockBytes);
    blockBytes += addedBlockBytes;
    if (!to) continue;
    const sql = "UPDATE rankledger_sealed SET resume_at = $2, row_bytes = $3 WHERE stream = $1";
    yield* query(sql, stream, to.resumeAt, to.rowBytes);
    rowBytes += to.rowBytes - before;
  }
  if (rowBytes !== 0 || blockBytes !== 0) yield* addBytes(WHOLE_STORE, rowBytes, blockBytes);
}

export function* dropProgress(stream: number): SqlWork<void> {
  const sql = "DELETE FROM rankledger_sealed WHERE stream = $1 RETURNING row_bytes, block_bytes";
  for (const [rowBytes, blockBytes] of yield* query<number[]>(sql, stream))
    yield* addBytes(WHOLE_STORE, -rowBytes, -blockBytes);
}

/** Gives the row bytes afterwards, and leaves the row locked. */
function* addBytes(stream: number, rowBytes: number, blockBytes: number): SqlWork<number> {
  const sql = `INSERT INTO rankledger_sealed AS sealed VALUES ($1, 0, $2, $3) ON CONFLICT (stream) DO UPDATE
    SET row_bytes = sealed.row_bytes + $2, block_bytes = sealed.block_bytes + $3 RETURNING row_bytes`;
  return (yield* query<[number]>(sql, stream, rowBytes, blockBytes))[0][0];
}
