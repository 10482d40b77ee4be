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
        // The whole queue fails, or each of its groups would wait in turn for a dead database to time out.
        for (const write of group.concat(this.#pending.splice(0))) write.reject(error);
      }
    } while (this.#pending.length > 0);
    this.#draining = undefined;
  }
}

/** Makes each of the writes, in order, whole or not at all. Each is checked against what those before it left. */
export function* writeDocuments(writes: readonly Changes[]): SqlWork<Revisions[]> {
  const slots = new Map<string, Map<string, Slot>>();
  const slotted = writes.map((changes) => changes.map((change) => slotOf(slots, change)));
  const count = writes.reduce((total, changes) => total + changes.length, 0);
  if (count === 0) return writes.map(() => []);
  // With the counter locked, revisions become visible in order, and what is read next stays true.
  let next = yield* reserve("revision", count);
  const all = [...slots.values()].flatMap((ofKind) => [...ofKind.values()]);
  yield* readRevisions(all.filter((slot) => slot.isChecked));
  const outcomes = writes.map((changes, write) => {
    if (changes.some(({ expect }, i) => expect !== undefined && expect !== slotted[write][i].revision))
      return undefined;
    return changes.map(({ body, dueAt = null, checkOnly, expect }, i) => {
      const slot = slotted[write][i];
      if (checkOnly) return expect as number;
      slot.row = [slot.kind, slot.key, next, body === null || dueAt === null ? null : Math.ceil(dueAt), body];
      slot.revision = body === null ? 0 : next;
      return next++;
    });
  });
  yield* insert(
    DOCUMENTS,
    all.map(({ row }) => row).filter((row) => row !== undefined),
  );
  return outcomes;
}

/** One document, as the writes of a transaction find it and leave it. */
interface Slot {
  readonly kind: string;
  readonly key: Buffer;
  /** Some change expects a revision of it, so that must be read. */
  isChecked: boolean;
  /** 0 while there is no such document. */
  revision: number;
  row: Row | undefined;
}

function slotOf(slots: Map<string, Map<string, Slot>>, { kind, key, expect }: DocumentChange): Slot {
  const ofKind = slots.get(kind) ?? new Map<string, Slot>();
  if (ofKind.size === 0) slots.set(kind, ofKind);
  // Keys that differ only in lone surrogates are stored as the same bytes.
  const name = key.toWellFormed();
  const slot = ofKind.get(name) ?? { kind, key: Buffer.from(name), isChecked: false, revision: 0, row: undefined };
  ofKind.set(name, slot);
  slot.isChecked ||= expect !== undefined;
  return slot;
}

function* readRevisions(slots: readonly Slot[]): SqlWork<void> {
  // LIMIT keeps PostgreSQL to the index, whatever it believes about the table's size.
  const sql = "SELECT revision FROM rankledger_documents WHERE kind = $1 AND key = $2 AND body IS NOT NULL LIMIT 1";
  const found = yield* lookup<[number]>(
    sql,
    slots.map(({ kind, key }) => [kind, key]),
  );
  for (const [i, slot] of slots.entries()) slot.revision = found[i][0]?.[0] ?? 0;
}
