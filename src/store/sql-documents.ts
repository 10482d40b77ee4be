import { type Database, insert, lookup, query, type Row, type Work } from "./database.ts";
import type { Document, DocumentChange, Documents } from "./store.ts";
import { DOCUMENTS } from "./tables.ts";

type Stored = [kind: string, key: Uint8Array, revision: number, dueAt: number | null, body: string | null];

const SELECT = "SELECT kind, key, revision, due_at, body FROM rankledger_documents";
/** No UTF-8 text holds this byte, so a prefix followed by it sorts after every key with that prefix. */
const PAST_ANY_TEXT = Uint8Array.of(0xff);
const keyDecoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class SqlDocuments implements Documents {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  write(changes: readonly DocumentChange[]): Promise<number[] | undefined> {
    return this.#database.write(() => writeDocuments(changes));
  }

  async get(kind: string, key: string): Promise<Document | undefined> {
    const sql = `${SELECT} WHERE kind = $1 AND key = $2 AND body IS NOT NULL`;
    return (await this.#select(sql, kind, Buffer.from(key)))[0];
  }

  list(kind: string, range: { prefix?: string; after?: string; limit: number }): Promise<Document[]> {
    const prefix = Buffer.from(range.prefix ?? "");
    const next = range.after === undefined ? prefix : Buffer.from(`${range.after}\0`);
    const from = next.compare(prefix) > 0 ? next : prefix;
    const sql = `${SELECT} WHERE kind = $1 AND key >= $2 AND key < $3 AND body IS NOT NULL ORDER BY key LIMIT $4`;
    return this.#select(sql, kind, from, Buffer.concat([prefix, PAST_ANY_TEXT]), range.limit);
  }

  async changedSince(kinds: readonly string[], revision: number, limit: number): Promise<Document[]> {
    const sql = `${SELECT} WHERE kind = $1 AND revision > $2 ORDER BY revision LIMIT $3`;
    const keys = [...new Set(kinds)].map((kind) => [kind, revision, limit]);
    const found = (await this.#database.read(lookup<Stored>(sql, keys))).flat().map(toDocument);
    return found.sort((a, b) => a.revision - b.revision).slice(0, limit);
  }

  due(kind: string, now: number, limit: number): Promise<Document[]> {
    const sql = `${SELECT} WHERE kind = $1 AND due_at <= $2 ORDER BY due_at, revision LIMIT $3`;
    return this.#select(sql, kind, Math.floor(now), limit);
  }

  async purge(kind: string, key: string): Promise<void> {
    const sql = "DELETE FROM rankledger_documents WHERE kind = $1 AND key = $2";
    await this.#database.write(() => query(sql, kind, Buffer.from(key)));
  }

  reserveIds(count: number): Promise<number> {
    return this.#database.write(() => reserve("id", count));
  }

  async #select(sql: string, ...parameters: Row): Promise<Document[]> {
    return (await this.#database.read(query<Stored>(sql, ...parameters))).map(toDocument);
  }
}

export function* writeDocuments(changes: readonly DocumentChange[]): Work<number[] | undefined> {
  if (changes.length === 0) return [];
  // The counter's row stays locked until the commit. So revisions appear in order, and what is checked next stays true.
  const first = yield* reserve("revision", changes.length);
  if (!(yield* areAsExpected(changes.filter((change) => change.expect !== undefined)))) return undefined;
  const lastOfEachKey = new Map<string, Row>();
  changes.forEach(({ kind, key, body, dueAt = null }, index) => {
    const due = body === null || dueAt === null ? null : Math.ceil(dueAt);
    lastOfEachKey.set(`${kind}\0${key}`, [kind, Buffer.from(key), first + index, due, body]);
  });
  yield* insert(DOCUMENTS, [...lastOfEachKey.values()]);
  return changes.map((_, index) => first + index);
}

/** Takes the next `count` numbers of a counter, and gives the first. */
export function* reserve(counter: "id" | "revision", count: number): Work<number> {
  const sql = "UPDATE rankledger_counters SET value = value + $2 WHERE name = $1 RETURNING value";
  const [[last]] = yield* query<[number]>(sql, counter, count);
  return last - count + 1;
}

function* areAsExpected(changes: readonly DocumentChange[]): Work<boolean> {
  const sql = "SELECT revision FROM rankledger_documents WHERE kind = $1 AND key = $2 AND body IS NOT NULL";
  const keys = changes.map(({ kind, key }) => [kind, Buffer.from(key)]);
  const found = yield* lookup<[number]>(sql, keys);
  return changes.every((change, index) => change.expect === (found[index][0]?.[0] ?? 0));
}

function toDocument([kind, key, revision, dueAt, body]: Stored): Document {
  return { kind, key: keyDecoder.decode(key), body, dueAt, revision };
}
