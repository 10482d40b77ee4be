import { documentPurged, logChanges } from "../backup/change-log.ts";
import { reserve } from "../sql/counters.ts";
import { type Database, limitTo, lookup, query, type SqlWork } from "../sql/database.ts";
import { Lookups } from "../sql/lookups.ts";
import type { Document, DocumentChange, Documents, WriteGuard } from "../store.ts";
import { type DocumentWriter, writeDocuments } from "./write-documents.ts";

type Stored = [kind: string, key: Uint8Array, revision: number, dueAt: number | null, body: string | null];

const SELECT = "SELECT kind, key, revision, due_at, body FROM rankledger_documents";
const CHANGED = `${SELECT} WHERE kind = $1 AND revision > $2 ORDER BY revision ${limitTo("$3")}`;
/** A guard stops a write that has missed this many changes, without looking at them. */
const MOST_MISSED = 10_000;
/** No UTF-8 text holds this byte, so a prefix followed by it sorts after every key with that prefix. */
const PAST_ANY_TEXT = Uint8Array.of(0xff);
const keyDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class SqlDocuments implements Documents {
  readonly #database: Database;
  readonly #lookups: Lookups;
  readonly #writer: DocumentWriter;

  constructor(database: Database, writer: DocumentWriter) {
    this.#writer = writer;
    this.#database = database;
    this.#lookups = new Lookups(database);
  }

  write(changes: readonly DocumentChange[]): Promise<number[] | undefined> {
    return this.#writer.write(changes);
  }

  writeUnless(changes: readonly DocumentChange[], guard: WriteGuard): Promise<boolean> {
    return this.#database.write(() => guardedWrite(changes, guard));
  }

  async get(kind: string, key: string): Promise<Document | undefined> {
    const sql = `${SELECT} WHERE kind = $1 AND key = $2 AND body IS NOT NULL LIMIT 1`;
    return (await this.#lookups.find<Stored>(sql, kind, Buffer.from(key))).map(toDocument)[0];
  }

  async list(kind: string, range: { prefix?: string; after?: string; limit: number }): Promise<Document[]> {
    const prefix = Buffer.from(range.prefix ?? "");
    const next = range.after === undefined ? prefix : Buffer.from(`${range.after}\0`);
    const from = next.compare(prefix) > 0 ? next : prefix;
    const sql = `${SELECT} WHERE kind = $1 AND key >= $2 AND key < $3 AND body IS NOT NULL ORDER BY key ${limitTo("$4")}`;
    const found = await this.#lookups.find<Stored>(
      sql,
      kind,
      from,
      Buffer.concat([prefix, PAST_ANY_TEXT]),
      range.limit,
    );
    return found.sort((a, b) => Buffer.compare(a[1], b[1])).map(toDocument);
  }

  async changedSince(kinds: readonly string[], revision: number, limit: number): Promise<Document[]> {
    const keys = [...new Set(kinds)].map((kind) => [kind, revision, limit]);
    const found = (await this.#database.read(lookup<Stored>(CHANGED, keys))).flat().map(toDocument);
    return found.sort((a, b) => a.revision - b.revision).slice(0, limit);
  }

  async latestRevision(): Promise<number> {
    const sql = "SELECT value FROM rankledger_counters WHERE name = 'revision'";
    return (await this.#database.read(query<[number]>(sql)))[0][0];
  }

  async due(kind: string, now: number, limit: number): Promise<Document[]> {
    const sql = `${SELECT} WHERE kind = $1 AND due_at <= $2 ORDER BY due_at, revision ${limitTo("$3")}`;
    return (await this.#database.read(query<Stored>(sql, kind, Math.floor(now), limit))).map(toDocument);
  }

  async purge(kind: string, key: string): Promise<void> {
    const sql = "DELETE FROM rankledger_documents WHERE kind = $1 AND key = $2 RETURNING revision";
    const bytes = Buffer.from(key);
    await this.#database.write(function* () {
      for (const [revision] of yield* query<[number]>(sql, kind, bytes))
        yield* logChanges([documentPurged(kind, bytes, revision)]);
    });
  }

  reserveIds(count: number): Promise<number> {
    return this.#database.write(() => reserve("id", count));
  }
}

function* guardedWrite(changes: readonly DocumentChange[], { kind, since, conflicts }: WriteGuard): SqlWork<boolean> {
  // With the counter locked, no document can change before the commit.
  yield* reserve("revision", 0);
  const missed = yield* query<Stored>(CHANGED, kind, since, MOST_MISSED);
  if (missed.length === MOST_MISSED || missed.map(toDocument).some(conflicts)) return false;
  return (yield* writeDocuments([changes]))[0] !== undefined;
}

function toDocument([kind, key, revision, dueAt, body]: Stored): Document {
  return { kind, key: keyDecoder.decode(key), body, dueAt, revision };
}
