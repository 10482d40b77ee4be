import { GENERATION, logAppends } from "../backup/change-log.ts";
import { writeDocuments } from "../catalog/write-documents.ts";
import { rewriteRows } from "../sealing/changing-blocks.ts";
import { FENCE } from "../sql/counters.ts";
import { insert, lookup, query, type Row, type SqlWork } from "../sql/database.ts";
import { LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import type { Append } from "../store.ts";
import { changeTable } from "../tables/season-tables.ts";
import type { KnownHeads, StoredHead } from "./known-heads.ts";
import { idOf, sameRow } from "./row-format.ts";
import { voidCheckpoints } from "./sql-checkpoints.ts";

export const HEAD = `SELECT first_record, hash, total_bytes FROM rankledger_ledger
  WHERE stream = $1 ORDER BY first_record DESC LIMIT 1`;

const FENCE_AND_GENERATION = `SELECT ${FENCE}, ${GENERATION}`;

export function* readHeads(streams: readonly number[]): SqlWork<(StoredHead | undefined)[]> {
  const keys = streams.map((stream) => [stream]);
  const found = yield* lookup<[number, Uint8Array, number]>(HEAD, keys);
  return found.map(([row]) => row && { row: idOf({ first: row[0], hash: row[1] }), totalBytes: row[2] });
}

/**
 * The guard against a second writer has two halves. Comparing heads stops a writer that is behind, or ahead of a
 * restored database. Two writers that both pass it go on to insert the same record number, so the primary key makes
 * the later transaction start again; it then sees the new head, and loses that stream only.
 */
export function* appendAll(appends: readonly Append[], known: KnownHeads | undefined): SqlWork<boolean[]> {
  const streams = appends.map(({ stream }) => stream);
  // In key order, neighbouring streams share their index pages, and two groups cannot deadlock.
  const order = appends.map((_, index) => index).sort((a, b) => streams[a] - streams[b]);
  const heads = appends.map(({ stream, parent }) => known?.confirm(stream, parent));
  const unknown = order.filter((index) => !heads[index]);
  const read = yield* readHeads(unknown.map((index) => streams[index]));
  for (const [i, index] of unknown.entries()) heads[index] = read[i];

  const [[fence, generation]] = yield* query<[number, number | null]>(FENCE_AND_GENERATION);
  const rows: Row[] = [];
  const outcomes = appends.map(() => false);
  let moved: { stream: number; head: StoredHead | undefined } | undefined;
  for (const index of order) {
    const { stream, parent, revision = fence } = appends[index];
    const head = moved?.stream === stream ? moved.head : heads[index];
    outcomes[index] = revision >= fence && sameRow(head?.row, parent);
    if (!outcomes[index]) continue;
    moved = { stream, head: addRows(rows, appends[index], head) };
    if (moved.head) known?.note(stream, moved.head);
  }
  if (outcomes.includes(false) && appends.some(({ together }) => together)) return outcomes.fill(false);
  yield* insert(LEDGER, rows);
  // Rows come before documents in every transaction, so that no two wait for each other's locks.
  const documenting = order.filter((index) => outcomes[index] && appends[index].documents?.length);
  const written = yield* writeDocuments(documenting.map((index) => appends[index].documents ?? []));
  for (const index of documenting.filter((_, i) => !written[i])) {
    outcomes[index] = false;
    known?.forget(appends[index].stream);
    yield* takeBack(appends[index]);
  }
  const accepted = appends.filter(
    ({ indexEntries, rewrites }, index) => outcomes[index] && (indexEntries?.length || rewrites?.length),
  );
  yield* insert(LEDGER_INDEX, accepted.flatMap(indexRows));
  for (const append of accepted) if (append.rewrites?.length) yield* rewrite(append);
  for (const index of order) {
    const { stream, rewrites, table = rewrites?.length ? { stream } : undefined } = appends[index];
    if (table && outcomes[index]) yield* changeTable(table);
  }
  if (generation !== null)
    yield* logAppends(
      generation,
      appends.filter((_, index) => outcomes[index]),
    );
  return outcomes;
}

function* takeBack({ stream, rows }: Append): SqlWork<void> {
  yield* query("DELETE FROM rankledger_ledger WHERE stream = $1 AND first_record >= $2", stream, rows[0].first);
}

/** Gives the stream's new head. */
function addRows(into: Row[], { stream, rows }: Append, parent: StoredHead | undefined): StoredHead | undefined {
  let totalBytes = parent?.totalBytes ?? 0;
  for (const { first, version, committedAt, hash, digest, facts, personal } of rows) {
    totalBytes += hash.length + digest.length + facts.length + personal.length;
    into.push([stream, first, version, committedAt, totalBytes, hash, digest, facts, personal]);
  }
  return rows.length > 0 ? { row: idOf(rows[rows.length - 1]), totalBytes } : parent;
}

function indexRows({ stream, indexEntries = [] }: Append): Row[] {
  return indexEntries.map((entry) => [entry.stream ?? stream, entry.tag, entry.record]);
}

function* rewrite({ stream, rows, rewrites = [] }: Append): SqlWork<void> {
  yield* rewriteRows(stream, rewrites);
  yield* voidCheckpoints(stream, rows[0]?.first ?? 0);
}
