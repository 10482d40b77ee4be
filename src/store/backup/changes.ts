/** The frames of a point that adds to an earlier one. A row may come twice, and is then the same both times. */
import { setImmediate } from "node:timers/promises";
import { streamRowsFrom } from "../ledger/whole-rows.ts";
import { limitTo, query, type Row, type Session, type SqlWork } from "../sql/database.ts";
import { COUNTERS, DOCUMENTS, LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import { rowsAfter } from "./backup.ts";
import { CHANGE, type Change } from "./change-log.ts";
import { type Frame, REMOVALS } from "./contents.ts";

/** A point as the store remembers it: the generation that it started, and the catalog's revision in it. */
export interface Base {
  readonly generation: number;
  readonly revision: number;
}

const CHANGES_PER_READ = 4096;
const DOCUMENTS_PER_FRAME = 256;
const ROWS_PER_FRAME = 64;
/** Most streams have few new rows, so the first few of many streams are read at once. */
const STREAMS_PER_READ = 64;
const FIRST_ROWS = 4;

export async function* changesSince(session: Session, base: Base): AsyncGenerator<Frame> {
  yield { table: COUNTERS, rows: await session.run(rowsAfter(COUNTERS, undefined, ROWS_PER_FRAME)) };
  yield* documentsSince(session, base.revision);
  for (const type of [CHANGE.dropped, CHANGE.purged])
    for await (const changes of logged(session, base, type, CHANGES_PER_READ)) yield removalsOf(changes);
  for await (const changes of logged(session, base, CHANGE.row, ROWS_PER_FRAME)) yield* changedRows(session, changes);
  const sent = new Set<number>();
  for await (const changes of logged(session, base, CHANGE.appended, STREAMS_PER_READ)) {
    // The oldest generation comes first, and its entry covers those of later ones.
    const unsent = changes.filter(([, stream]) => !sent.has(stream));
    for (const [, stream] of unsent) sent.add(stream);
    yield* appendedRows(session, unsent);
  }
  for await (const changes of logged(session, base, CHANGE.indexEntry, CHANGES_PER_READ))
    yield { table: LEDGER_INDEX, rows: changes.map((change) => change.slice(1, 4)) };
}

/** The log's entries of one type, a generation at a time. */
async function* logged(session: Session, base: Base, type: number, limit: number): AsyncGenerator<Change[]> {
  const next = "SELECT MIN(generation) FROM rankledger_backup_changes WHERE generation > $1";
  const sql = `SELECT type, stream, tag, record, first_new FROM rankledger_backup_changes
    WHERE generation = $1 AND type = $2 AND (stream, tag, record) > ($3, $4, $5)
    ORDER BY stream, tag, record ${limitTo("$6")}`;
  for (let generation: number | null = base.generation; generation !== null; ) {
    for (let after = [-1, 0, 0]; ; await setImmediate()) {
      const changes: Change[] = await session.run(query<Change>(sql, generation, type, ...after, limit));
      if (changes.length > 0) yield changes;
      if (changes.length < limit) break;
      after = changes[limit - 1].slice(1, 4);
    }
    generation = (await session.run<[number | null][]>(query(next, generation)))[0][0];
  }
}

async function* documentsSince(session: Session, revision: number): AsyncGenerator<Frame> {
  const sql = `SELECT ${Object.keys(DOCUMENTS.columns)} FROM rankledger_documents
    WHERE kind = $1 AND revision > $2 ORDER BY revision ${limitTo("$3")}`;
  for (const kind of await session.run(documentKinds())) {
    for (let after = revision; ; await setImmediate()) {
      const rows: Row[] = await session.run(query(sql, kind, after, DOCUMENTS_PER_FRAME));
      yield { table: DOCUMENTS, rows };
      if (rows.length < DOCUMENTS_PER_FRAME) break;
      after = rows[rows.length - 1][2] as number;
    }
  }
}

/** One step along the index for each kind. DISTINCT would read all of it. */
function* documentKinds(): SqlWork<string[]> {
  const sql = `WITH RECURSIVE kinds (kind) AS (
    SELECT MIN(kind) FROM rankledger_documents UNION ALL
    SELECT (SELECT MIN(kind) FROM rankledger_documents WHERE kind > kinds.kind) FROM kinds WHERE kind IS NOT NULL)
    SELECT kind FROM kinds WHERE kind IS NOT NULL`;
  return (yield* query<[string]>(sql)).flat();
}

async function* changedRows(session: Session, changes: readonly Change[]): AsyncGenerator<Frame> {
  const places = changes.map(([, stream, , first]) => [stream, first] as const);
  const found = await session.run(streamRowsFrom(places, 1));
  const rows = found.map(([row], i) => (row?.[1] === places[i][1] ? row : undefined));
  yield { table: LEDGER, rows: rows.filter((row) => row !== undefined) };
  yield removalsOf(changes.filter((_, i) => !rows[i]));
}

async function* appendedRows(session: Session, changes: readonly Change[]): AsyncGenerator<Frame> {
  const places = changes.map(([, stream, , , firstNew]) => [stream, firstNew] as const);
  const found = await session.run(streamRowsFrom(places, FIRST_ROWS));
  yield { table: LEDGER, rows: found.flat() };
  for (let rows of found.filter(({ length }) => length >= FIRST_ROWS)) {
    do {
      const [stream, last] = rows[rows.length - 1] as number[];
      [rows] = await session.run(streamRowsFrom([[stream, last + 1]], ROWS_PER_FRAME));
      yield { table: LEDGER, rows };
      await setImmediate();
    } while (rows.length >= ROWS_PER_FRAME);
  }
}

function removalsOf(changes: readonly Change[]): Frame {
  return { table: REMOVALS, rows: changes.map((change) => change.slice(0, 4)) };
}
