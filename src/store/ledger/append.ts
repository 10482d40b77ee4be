import { GENERATION, logAppends } from "../backup/change-log.ts";
import { writeDocuments } from "../catalog/write-documents.ts";
import { rewriteRows } from "../sealing/changing-blocks.ts";
import { ENTRY_COLUMNS, isStub, type StoredEntry, toEntry } from "../sealing/entries.ts";
import { FENCE } from "../sql/counters.ts";
import { type Database, insert, lookup, query, type Row, type SqlWork } from "../sql/database.ts";
import { LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import type { Append, Sequel } from "../store.ts";
import { changeTable } from "../tables/season-tables.ts";
import type { KnownHeads, StoredHead } from "./known-heads.ts";
import { idOf, sameRow } from "./row-format.ts";
import { voidCheckpoints } from "./sql-checkpoints.ts";

export const HEAD = `SELECT first_record, hash, total_bytes FROM rankledger_ledger
  WHERE stream = $1 ORDER BY first_record DESC LIMIT 1`;

const LAST_ENTRY = `SELECT ${ENTRY_COLUMNS} FROM rankledger_ledger WHERE stream = $1 ORDER BY first_record DESC LIMIT 1`;
/** The first key is the ledger table's, so that neither another schema nor another program shares the lock. */
const LOCK_STREAM =
  "SELECT pg_advisory_xact_lock('rankledger_ledger'::regclass::oid::int4, ($1::int8 & 2147483647)::int4)";
const FENCE_AND_GENERATION = `SELECT ${FENCE}, ${GENERATION}`;

export function* readHeads(streams: readonly number[]): SqlWork<(StoredHead | undefined)[]> {
  const keys = streams.map((stream) => [stream]);
  const found = yield* lookup<[number, Uint8Array, number]>(HEAD, keys);
  return found.map(([row]) => row && { row: idOf({ first: row[0], hash: row[1] }), totalBytes: row[2] });
}

type Dialect = Database["dialect"];

export interface Appended {
  readonly won: boolean[];
  readonly sequels: readonly Append[];
}

/**
 * The guard against a second writer has two halves. Comparing heads stops a writer that is behind, or ahead of a
 * restored database. Two writers that both pass it go on to insert the same record number, so the primary key makes
 * the later transaction start again; it then sees the new head, and loses that stream only.
 */
export function* appendAll(
  appends: readonly Append[],
  known: KnownHeads | undefined,
  dialect: Dialect,
): SqlWork<Appended> {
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
  if (outcomes.includes(false) && appends.some(({ together }) => together))
    return { won: outcomes.fill(false), sequels: [] };
  yield* insert(LEDGER, rows);
  const sequels = yield* appendSequels(
    order.filter((index) => outcomes[index] && appends[index].sequel).map((index) => appends[index].sequel as Sequel),
    known,
    dialect,
  );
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
  if (generation !== null) yield* logAppends(generation, appends.filter((_, index) => outcomes[index]).concat(sequels));
  return { won: outcomes, sequels };
}

/** They come in the order of their streams, so two transactions cannot wait for each other's locks. */
function* appendSequels(
  sequels: readonly Sequel[],
  known: KnownHeads | undefined,
  dialect: Dialect,
): SqlWork<Append[]> {
  const appended: Append[] = [];
  const rows: Row[] = [];
  for (let end = 0; end < sequels.length; ) {
    const [start, { stream }] = [end, sequels[end]];
    while (sequels[end]?.stream === stream) end++;
    const all = sequels.slice(start, end);
    if (dialect === "postgres") yield* query(LOCK_STREAM, stream);
    const [last] = (yield* query<StoredEntry>(LAST_ENTRY, stream)).map(toEntry);
    if (!last || isStub(last.row)) continue;
    const append = { stream, parent: idOf(last.row), rows: all[0].rowsAfter(last.row, all) };
    if (append.rows.length === 0) continue;
    const head = addRows(rows, append, { row: append.parent, totalBytes: last.totalBytes }) as StoredHead;
    known?.note(stream, head);
    appended.push(append);
  }
  yield* insert(LEDGER, rows);
  return appended;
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
