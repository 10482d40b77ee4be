/**
 * Takes a point for a folder of backups: what has changed since the folder's last point, or else everything.
 *
 *     start a generation ─► outlast the writes that log under the old one ─► open a snapshot ─► record the point
 *
 * So each change is in the snapshot, or is logged under the new generation, or both. The record of a point is in no
 * backup. After a restore the store therefore knows none of the folder's points, and the next one is full.
 */

import { randomUUID } from "node:crypto";
import { Refusal } from "../../rules/refusal.ts";
import { DAY_MS } from "../../rules/time.ts";
import { sha256 } from "../ledger/row-format.ts";
import { reserve } from "../sql/counters.ts";
import { type Database, query, type SqlWork } from "../sql/database.ts";
import { sweep } from "../sql/sweep.ts";
import type { Store } from "../store.ts";
import { everythingIn, sqlStoreOf } from "./backup.ts";
import { writeFrames } from "./backup-frames.ts";
import { CHANGE_LOG, GENERATION } from "./change-log.ts";
import { type Base, changesSince } from "./changes.ts";
import { type Frame, POINT_HEADER, type PointHeader, payloadsOf } from "./contents.ts";

/** A folder that gets no point for this long is forgotten, so that the change log stops growing. */
const POINT_KEPT_MS = 35 * DAY_MS;
const CHANGES_PER_SWEEP = 4096;
/** Release 0.1.0 logs no changes, and its heartbeat leaves `reads_blocks_until` behind. */
const OLD_WRITERS = "SELECT 1 FROM rankledger_nodes WHERE writes AND reads_blocks_until IS DISTINCT FROM expires_at";

export interface PointRequest {
  readonly folder: string;
  /** The folder's last point. */
  readonly since?: string;
  /** The installation that the folder's points are of. */
  readonly installation?: string;
  readonly now: number;
  /** The kinds of document that an erasure writes as it begins and ends. */
  readonly erasureKinds: readonly string[];
}

export async function* takePoint(store: Store, request: PointRequest): AsyncGenerator<Uint8Array> {
  const { database } = sqlStoreOf(store);
  if (database.readOnly) throw new Refusal("conflict", "a reader cannot add to a folder of backups; ask a writer");
  const secret = (await store.documents.get("install", "secret"))?.body;
  const installation = sha256(Buffer.from(`installation ${secret}`)).toString("hex", 0, 16);
  if ((request.installation ?? installation) !== installation)
    throw new Refusal("conflict", "the folder holds backups of another installation; use a new folder");
  yield* writeFrames(payloadsOf(pointFrames(database, request, installation)));
}

/** Forgets idle folders, and the changes that no folder needs any more. */
export async function trimChangeLog(store: Store, now: number): Promise<void> {
  const { database } = sqlStoreOf(store);
  const idle = "FROM rankledger_backup_points WHERE taken_at < $1";
  const before = Math.floor(now - POINT_KEPT_MS);
  if ((await database.read(query(`SELECT 1 ${idle}`, before))).length > 0)
    await database.write(() => query(`DELETE ${idle}`, before));
  const oldest = `(SELECT COALESCE(MIN(generation), ${Number.MAX_SAFE_INTEGER}) FROM rankledger_backup_points)`;
  await sweep(database, CHANGE_LOG, CHANGES_PER_SWEEP, `generation < ${oldest}`);
}

async function* pointFrames(database: Database, request: PointRequest, installation: string): AsyncGenerator<Frame> {
  const { folder, since, now } = request;
  const id = randomUUID();
  await database.write(() => startGeneration(id, request));
  const isLogged = database.dialect === "sqlite" || (await database.read(query(OLD_WRITERS))).length === 0;
  await database.outlastWrites();
  const session = await database.session("read");
  try {
    const { revision, erasureRevision } = await session.run(readRevisions(request.erasureKinds));
    const base = isLogged ? await session.run(readBase(request)) : undefined;
    const record = "UPDATE rankledger_backup_points SET revision = $2 WHERE id = $1";
    if (isLogged) await database.write(() => query(record, id, revision));
    const parent = (base && since) ?? null;
    const header: PointHeader = { id, parent, folder, installation, takenAt: now, erasureRevision };
    yield { table: POINT_HEADER, rows: [[JSON.stringify(header)]] };
    yield* base ? changesSince(session, base) : everythingIn(session);
  } finally {
    await session.close();
  }
}

/** A folder that names a point has it, and will not ask for what followed an earlier one. */
function* startGeneration(id: string, request: PointRequest): SqlWork<void> {
  // The counter's lock keeps two folders from starting the same generation.
  yield* reserve("id", 0);
  const add = `INSERT INTO rankledger_backup_points (generation, id, folder, taken_at)
    VALUES (COALESCE(${GENERATION}, 0) + 1, $1, $2, $3)`;
  yield* query(add, id, request.folder, Math.floor(request.now));
  const base = yield* readBase(request);
  const forget = "DELETE FROM rankledger_backup_points WHERE folder = $1 AND generation < $2";
  if (base) yield* query(forget, request.folder, base.generation);
}

function* readBase({ folder, since = "" }: PointRequest): SqlWork<Base | undefined> {
  const sql = `SELECT generation, revision FROM rankledger_backup_points
    WHERE folder = $1 AND id = $2 AND revision IS NOT NULL`;
  const [found] = yield* query<[number, number]>(sql, folder, since);
  return found && { generation: found[0], revision: found[1] };
}

function* readRevisions(erasureKinds: readonly string[]): SqlWork<{ revision: number; erasureRevision: number }> {
  const [[revision]] = yield* query<[number]>("SELECT value FROM rankledger_counters WHERE name = 'revision'");
  let erasureRevision = 0;
  for (const kind of erasureKinds) {
    const sql = "SELECT COALESCE(MAX(revision), 0) FROM rankledger_documents WHERE kind = $1";
    erasureRevision = Math.max(erasureRevision, (yield* query<[number]>(sql, kind))[0][0]);
  }
  return { revision, erasureRevision };
}
