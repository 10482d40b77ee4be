import { type Database, lookup, query, type Row } from "./database.ts";

const KEYS_PER_READ = 64;

interface Asked {
  readonly key: Row;
  resolve(rows: Row[]): void;
  reject(error: unknown): void;
}

/**
 * Reads by key. Thousands of small boards may be opened or followed at once, and on PostgreSQL a round trip costs more
 * than a row, so the reads that are asked for together go as one. The rows then come in no promised order.
 */
export class Lookups {
  readonly #database: Database;
  readonly #asked = new Map<string, Asked[]>();

  constructor(database: Database) {
    this.#database = database;
  }

  find<Found extends Row>(sql: string, ...key: Row): Promise<Found[]> {
    if (this.#database.dialect === "sqlite") return this.#database.read(query<Found>(sql, ...key));
    if (this.#asked.size === 0) setImmediate(() => this.#read());
    const asked = this.#asked.get(sql) ?? [];
    this.#asked.set(sql, asked);
    return new Promise<Row[]>((resolve, reject) => asked.push({ key, resolve, reject })) as Promise<Found[]>;
  }

  #read(): void {
    for (const [sql, asked] of this.#asked) {
      for (let from = 0; from < asked.length; from += KEYS_PER_READ) {
        const group = asked.slice(from, from + KEYS_PER_READ);
        const keys = group.map(({ key }) => key);
        const reading = this.#database.read(lookup(sql, keys));
        for (const [i, { resolve, reject }] of group.entries()) reading.then((found) => resolve(found[i]), reject);
      }
    }
    this.#asked.clear();
  }
}
