import { insert, lookup, query, type Row, type Work } from "./database.ts";
import { idOf, sameRow } from "./row-format.ts";
import { voidCheckpoints } from "./sql-checkpoints.ts";
import type { Append, RowId } from "./store.ts";
import { LEDGER, MARKS } from "./tables.ts";
import { writeDocuments } from "./write-documents.ts";

export interface Head {
  readonly row: RowId;
  readonly totalBytes: number;
}

export const HEAD = `SELECT first_record, hash, total_bytes FROM rankledger_ledger
  WHERE stream = $1 ORDER BY first_record DESC LIMIT 1`;

export function* readHeads(streams: readonly number[]): Work<(Head | undefined)[]> {
  const keys = streams.map((stream) => [stream]);
  const found = yield* lookup<[number, Uint8Array, number]>(HEAD, keys);
  return found.map(([row]) => row && { row: idOf({ first: row[0], hash: row[1] }), totalBytes: row[2] });
}

/**
 * The fence against a second writer has two halves. Comparing heads stops a writer that is behind, or ahead of a
 * restored database. Two writers that both pass it go on to insert the same record number, so the primary key makes
 * the later transaction start again; it then sees the new head, and loses that stream only.
 */
export function* appendAll(appends: readonly Append[]): Work<boolean[]> {
  // In key order, neighbouring streams share their index pages, and two groups cannot deadlock.
  const streams = [...new Set(appends.map((append) => append.stream))].sort((a, b) => a - b);
  const heads = new Map((yield* readHeads(streams)).map((head, index) => [streams[index], head]));
  const rows: Row[] = [];
  const outcomes = appends.map((append) => {
    const head = heads.get(append.stream);
    if (!sameRow(head?.row, append.parent)) return false;
    heads.set(append.stream, addRows(rows, append, head));
    return true;
  });
  const accepted = appends.filter((_, index) => outcomes[index]);
  rows.sort((a, b) => (a[0] as number) - (b[0] as number));
  yield* insert(LEDGER, rows);
  yield* insert(MARKS, accepted.flatMap(markRows));
  for (const append of accepted) if (append.rewrites?.length) yield* rewrite(append);
  yield* writeDocuments([accepted.flatMap((append) => append.documents ?? [])]);
  return outcomes;
}

/** Gives the stream's new head. */
function addRows(into: Row[], { stream, rows }: Append, parent: Head | undefined): Head | undefined {
  let head = parent;
  for (const { first, version, committedAt, hash, digest, facts, personal } of rows) {
    const totalBytes = (head?.totalBytes ?? 0) + hash.length + digest.length + facts.length + personal.length;
    into.push([stream, first, version, committedAt, totalBytes, hash, digest, facts, personal]);
    head = { row: idOf({ first, hash }), totalBytes };
  }
  return head;
}

function markRows({ stream, marks = [] }: Append): Row[] {
  return marks.map(({ tag, record }) => [stream, tag, record]);
}

function* rewrite({ stream, rows, rewrites = [] }: Append): Work<void> {
  const sql = "UPDATE rankledger_ledger SET personal = $3 WHERE stream = $1 AND first_record = $2";
  for (const { first, personal } of rewrites) yield* query(sql, stream, first, personal);
  yield* voidCheckpoints(stream, rows[0]?.first ?? 0);
}
