import { setImmediate } from "node:timers/promises";
import { reserve } from "../sql/counters.ts";
import { type Database, insert, lookup, type Row, type SqlWork } from "../sql/database.ts";
import { DOCUMENTS } from "../sql/tables.ts";
import type { DocumentChange } from "../store.ts";

type Changes = readonly DocumentChange[];
type Revisions = number[] | undefined;

interface PendingWrite {
  readonly changes: Changes;
  resolve(revisions: Revisions): void;
  reject(error: unknown): void;
}

const WRITES_PER_TRANSACTION = 2000;

/** Lets the writes that arrive together, or during another's sync, share one transaction. */
export class DocumentWriter {
  readonly #database: Database;
  readonly #pending: PendingWrite[] = [];
  #draining: Promise<void> | undefined;

  constructor(database: Database) {
    this.#database = database;
  }

  write(changes: Changes): Promise<Revisions> {
    this.#draining ??= this.#drain();
    return new Promise((resolve, reject) => this.#pending.push({ changes, resolve, reject }));
  }

  /** Waits for every write that was asked for. */
  async finish(): Promise<void> {
    await this.#draining;
  }

  async #drain(): Promise<void> {
    do {
      await setImmediate();
      const group = this.#pending.splice(0, WRITES_PER_TRANSACTION);
      try {
        const outcomes = await this.#database.write(() => writeDocuments(group.map((write) => write.changes)));
        for (const [index, write] of group.entries()) write.resolve(outcomes[index]);
      } catch (error) {
        // Otherwise a long queue would wait out a dead database one group at a time.
        for (const write of group.concat(this.#pending.splice(0))) write.reject(error);
      }
    } while (this.#pending.length > 0);
    this.#draining = undefined;
  }
}

/** Makes each of the writes, in order, whole or not at all. Each is checked against what those before it left. */
export function* writeDocuments(writes: readonly Changes[]): SqlWork<Revisions[]> {
  const all = writes.flat();
  if (all.length === 0) return writes.map(() => []);
  // With the counter locked, revisions become visible in order, and what is read next stays true.
  let next = yield* reserve("revision", all.length);
  const revisions = yield* currentRevisions(all.filter((change) => change.expect !== undefined));
  const isMet = (change: DocumentChange): boolean =>
    change.expect === undefined || change.expect === revisions.get(nameOf(change));
  const rows = new Map<string, Row>();
  const stage = (change: DocumentChange): number => {
    if (change.checkOnly) return change.expect as number;
    const name = nameOf(change);
    rows.set(name, toRow(change, next));
    revisions.set(name, change.body === null ? 0 : next);
    return next++;
  };
  const outcomes = writes.map((changes) => (changes.every(isMet) ? changes.map(stage) : undefined));
  yield* insert(DOCUMENTS, [...rows.values()]);
  return outcomes;
}

function* currentRevisions(changes: Changes): SqlWork<Map<string, number>> {
  // LIMIT keeps PostgreSQL to the index, whatever it believes about the table's size.
  const sql = "SELECT revision FROM rankledger_documents WHERE kind = $1 AND key = $2 AND body IS NOT NULL LIMIT 1";
  const keys = changes.map(({ kind, key }) => [kind, Buffer.from(key)]);
  const found = yield* lookup<[number]>(sql, keys);
  return new Map(changes.map((change, index) => [nameOf(change), found[index][0]?.[0] ?? 0]));
}

function nameOf({ kind, key }: DocumentChange): string {
  return `${kind}\0${key.toWellFormed()}`;
}

function toRow({ kind, key, body, dueAt = null }: DocumentChange, revision: number): Row {
  return [kind, Buffer.from(key), revision, body === null || dueAt === null ? null : Math.ceil(dueAt), body];
}
