import type { Document, DocumentChange, Documents } from "../store/store.ts";
import { coalesce } from "./pacer.ts";

const PAGE = 2000;

export type Listener = (documents: readonly Document[]) => void;

/**
 * Keeps this node's copy of the catalog up to date. A node learns of its own changes as it does of any other's, by
 * asking for what is newer than the last revision it saw, so there is one path and one order.
 */
export class Catalog {
  readonly documents: Documents;
  /** Reads everything that was committed before this call. Calls that come together share one read. */
  readonly refresh = coalesce(() => this.#read());
  readonly #listeners = new Map<string, Listener[]>();
  #revision: number;

  constructor(documents: Documents, revision: number) {
    this.documents = documents;
    this.#revision = revision;
  }

  get revision(): number {
    return this.#revision;
  }

  /** Calls the listener with every later change to a kind. */
  listen(kind: string, listener: Listener): void {
    this.#listeners.set(kind, [...(this.#listeners.get(kind) ?? []), listener]);
  }

  /** Calls the listener with a kind's documents, and then with every change. For use at start, before anything else runs. */
  async replicate(kind: string, listener: Listener): Promise<void> {
    for await (const page of this.pages(kind)) listener(page);
    this.listen(kind, listener);
  }

  /** Keeps a parsed, current copy of a kind that is small enough for the heap. */
  async table<T>(kind: string, parse: (body: string) => T = JSON.parse): Promise<Table<T>> {
    const table = new Table<T>(kind, parse);
    await this.replicate(kind, (documents) => table.take(documents));
    return table;
  }

  async *pages(kind: string, prefix?: string): AsyncGenerator<Document[]> {
    for (let after: string | undefined; ; ) {
      const page = await this.documents.list(kind, { prefix, after, limit: PAGE });
      if (page.length > 0) yield page;
      if (page.length < PAGE) return;
      after = page[PAGE - 1].key;
    }
  }

  /** False if an `expect` was not met. Either way, this node's copy is current afterwards. */
  async write(changes: readonly DocumentChange[]): Promise<boolean> {
    const revisions = await this.documents.write(changes);
    await this.refresh();
    return revisions !== undefined;
  }

  async #read(): Promise<void> {
    for (let count = PAGE; count === PAGE; ) {
      const changed = await this.documents.changedSince([...this.#listeners.keys()], this.#revision, PAGE);
      count = changed.length;
      for (const [kind, listeners] of this.#listeners) {
        const ofKind = changed.filter((document) => document.kind === kind);
        if (ofKind.length > 0) for (const listener of listeners) listener(ofKind);
      }
      this.#revision = changed.at(-1)?.revision ?? this.#revision;
    }
  }
}

/** The documents of one kind, parsed. */
export class Table<T> {
  readonly kind: string;
  readonly #rows = new Map<string, { value: T; revision: number }>();
  readonly #parse: (body: string) => T;

  constructor(kind: string, parse: (body: string) => T) {
    this.kind = kind;
    this.#parse = parse;
  }

  get size(): number {
    return this.#rows.size;
  }

  get(key: string): T | undefined {
    return this.#rows.get(key)?.value;
  }

  /** 0 for a key that is not there. */
  revisionOf(key: string): number {
    return this.#rows.get(key)?.revision ?? 0;
  }

  *entries(): Generator<[key: string, value: T]> {
    for (const [key, { value }] of this.#rows) yield [key, value];
  }

  values(): T[] {
    return Array.from(this.#rows.values(), (row) => row.value);
  }

  /** A change that sets a key, or with no value deletes it. */
  change(key: string, value: T | undefined): DocumentChange {
    return { kind: this.kind, key, body: value === undefined ? null : JSON.stringify(value) };
  }

  /** Like `change`, but only if nobody has changed the key since this copy saw it. */
  swap(key: string, value: T | undefined): DocumentChange {
    return { ...this.change(key, value), expect: this.revisionOf(key) };
  }

  /** Changes nothing, but fails the write that it is part of if the key has changed since this copy saw it. */
  check(key: string): DocumentChange {
    return { ...this.swap(key, undefined), checkOnly: true };
  }

  take(documents: readonly Document[]): void {
    for (const { key, body, revision } of documents) {
      if (body === null) this.#rows.delete(key);
      else this.#rows.set(key, { value: this.#parse(body), revision });
    }
  }
}
