/**
 * The contents of a chain of points. They are read newest first, and the first version of a row stands. So nothing that
 * was later erased or deleted is ever written to the restored store.
 */
import type { Row, SqlTable } from "../../sql/database.ts";
import { COUNTERS, DOCUMENTS, LEDGER } from "../../sql/tables.ts";
import { CHANGE, documentHash } from "../change-log.ts";
import { type Frame, REMOVALS } from "../contents.ts";

export async function* mergePoints(newestFirst: readonly AsyncIterable<Frame>[]): AsyncGenerator<Frame> {
  const removed = new Removals();
  for (const [age, frames] of newestFirst.entries()) {
    for await (const { table, rows } of frames) {
      if (table === REMOVALS) removed.add(rows as number[][]);
      else if (table !== COUNTERS)
        yield { table: { ...table, onConflict: "skip" }, rows: removed.without(table, rows) };
      else if (age === 0) yield { table, rows };
    }
  }
}

class Removals {
  readonly #streams = new Set<number>();
  readonly #rows = new Set<string>();
  /** By the hash of its name, the last revision of a purged document. One that was written again has a later one. */
  readonly #documents = new Map<string, number>();

  add(removals: readonly number[][]): void {
    for (const [type, stream, tag, record] of removals) {
      if (type === CHANGE.dropped) this.#streams.add(stream);
      if (type === CHANGE.row) this.#rows.add(`${stream},${record}`);
      if (type !== CHANGE.purged) continue;
      const hash = `${stream},${tag}`;
      this.#documents.set(hash, Math.max(record, this.#documents.get(hash) ?? 0));
    }
  }

  without(table: SqlTable, rows: Row[]): Row[] {
    if (table === DOCUMENTS) return this.#documents.size === 0 ? rows : rows.filter((row) => !this.#isPurged(row));
    const kept = rows.filter(([stream]) => !this.#streams.has(stream as number));
    if (table !== LEDGER || this.#rows.size === 0) return kept;
    return kept.filter(([stream, first]) => !this.#rows.has(`${stream},${first}`));
  }

  #isPurged([kind, key, revision]: Row): boolean {
    return (revision as number) <= (this.#documents.get(`${documentHash(kind as string, key as Uint8Array)}`) ?? -1);
  }
}
