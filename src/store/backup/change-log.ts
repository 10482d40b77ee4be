/**
 * What has changed since a point of a folder of backups, so that the next point costs what is new. The log names the
 * changes, and the backup reads their current contents. Documents need no entry until they are purged: their revisions tell.
 *
 * Each point starts a generation, under which later changes are filed. With no point on record, nothing is logged.
 *
 *     type          stream     tag        record             first_new
 *     appended      stream                                   the generation's first record in it
 *     row           stream                its first record
 *     index entry   stream     tag        record
 *     dropped       stream
 *     purged        a hash of its name    its revision
 */
import { sha256 } from "../ledger/row-format.ts";
import { insert, query, type Row, type SqlTable, type SqlWork } from "../sql/database.ts";
import type { Append } from "../store.ts";

export const CHANGE = { appended: 0, row: 1, indexEntry: 2, dropped: 3, purged: 4 } as const;
export type Change = readonly [type: number, stream: number, tag: number, record: number, firstNew: number];

export const CHANGE_LOG: SqlTable = {
  name: "rankledger_backup_changes",
  columns: {
    generation: "integer",
    type: "integer",
    stream: "integer",
    tag: "integer",
    record: "integer",
    first_new: "integer",
  },
  keyLength: 5,
  onConflict: "skip",
};

/** Null while nothing is logged. */
export const GENERATION = "(SELECT MAX(generation) FROM rankledger_backup_points)";

/** Goes in the transaction that makes the changes. */
export function* logChanges(changes: readonly Change[]): SqlWork<void> {
  const [[generation]] = yield* query<[number | null]>(`SELECT ${GENERATION}`);
  if (generation !== null) yield* logUnder(generation, changes);
}

export function logAppends(generation: number, appends: readonly Append[]): SqlWork<void> {
  const changes: Change[] = [];
  for (const { stream, rows, rewrites = [], indexEntries = [] } of appends) {
    if (rows.length > 0) changes.push([CHANGE.appended, stream, 0, 0, rows[0].first]);
    for (const { first } of rewrites) changes.push(rowChanged(stream, first));
    for (const entry of indexEntries) changes.push(indexEntryAdded([entry.stream ?? stream, entry.tag, entry.record]));
  }
  return logUnder(generation, changes);
}

/** The row was rewritten, put back or removed. */
export function rowChanged(stream: number, first: number): Change {
  return [CHANGE.row, stream, 0, first, 0];
}

export function indexEntryAdded([stream, tag, record]: readonly number[]): Change {
  return [CHANGE.indexEntry, stream, tag, record, 0];
}

/** Logged once the last row has gone, so that a point which holds some of the rows is followed by one that says so. */
export function streamDropped(stream: number): Change {
  return [CHANGE.dropped, stream, 0, 0, 0];
}

export function documentPurged(kind: string, key: Uint8Array, revision: number): Change {
  return [CHANGE.purged, ...documentHash(kind, key), revision, 0];
}

/** A purge leaves no trace of its key, so the log has 96 bits of a hash. */
export function documentHash(kind: string, key: Uint8Array): [number, number] {
  const hash = sha256(Buffer.concat([Buffer.from(`${kind}\0`), key]));
  return [hash.readUIntBE(0, 6), hash.readUIntBE(6, 6)];
}

function logUnder(generation: number, changes: readonly Change[]): SqlWork<void> {
  return insert(
    CHANGE_LOG,
    changes.map((change): Row => [generation, ...change]),
  );
}
