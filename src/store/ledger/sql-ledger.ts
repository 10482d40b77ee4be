import type { CommitFeed } from "../postgres/commit-feed.ts";
import { raiseFence } from "../sql/counters.ts";
import { type Database, limitTo, lookup, query, type SqlWork } from "../sql/database.ts";
import { Lookups } from "../sql/lookups.ts";
import { sweep } from "../sql/sweep.ts";
import { LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import type { Append, IndexEntry, Ledger, LedgerRow, RowId, RowPlace, StoredRow } from "../store.ts";
import { SeasonTables } from "../tables/season-tables.ts";
import { appendAll, HEAD, readHeads } from "./append.ts";
import { KnownHeads } from "./known-heads.ts";
import { idOf } from "./row-format.ts";
import { SqlCheckpoints } from "./sql-checkpoints.ts";

type Stored = [number, number, number, Uint8Array, Uint8Array, Uint8Array, Uint8Array, Uint8Array | null];

const PARENT_HASH = `SELECT earlier.hash FROM rankledger_ledger AS earlier
  WHERE earlier.stream = $1 AND earlier.first_record < rankledger_ledger.first_record
  ORDER BY earlier.first_record DESC LIMIT 1`;
const COLUMNS = `first_record, version, committed_at, hash, digest, facts, personal, (${PARENT_HASH}) AS parent_hash`;
const FROM_RECORD = "FROM rankledger_ledger WHERE stream = $1 AND first_record >= $2 ORDER BY first_record";
const HOLDING = "FROM rankledger_ledger WHERE stream = $1 AND first_record <= $2 ORDER BY first_record DESC LIMIT 1";
const ROWS_FROM = `SELECT ${COLUMNS} ${FROM_RECORD} ${limitTo("$3")}`;
const ROW_HOLDING = `SELECT ${COLUMNS} ${HOLDING}`;
const FIRST_HOLDING = `SELECT first_record ${HOLDING}`;
const ROWS_PER_SWEEP = 128;
const INDEX_ENTRIES_PER_SWEEP = 4096;

export class SqlLedger implements Ledger {
  readonly #database: Database;
  readonly #lookups: Lookups;
  readonly #commitFeed: CommitFeed | undefined;
  readonly #known: KnownHeads | undefined;

  /** With a commit feed, other nodes hear which streams each append reached. Without one, there are no other nodes. */
  constructor(database: Database, commitFeed: CommitFeed | undefined) {
    this.#database = database;
    this.#lookups = new Lookups(database);
    this.#commitFeed = commitFeed;
    this.#known = commitFeed ? undefined : new KnownHeads();
  }

  append(appends: readonly Append[]): Promise<boolean[]> {
    const start = (): SqlWork<boolean[]> => appendAll(appends, this.#known);
    const reached = (won: boolean[]): number[] => appends.filter((_, i) => won[i]).map((append) => append.stream);
    return this.#commitFeed?.write(start, reached) ?? this.#database.write(start);
  }

  async fence(revision: number): Promise<void> {
    await this.#database.write(() => raiseFence(revision));
    await this.#database.outlastWrites();
  }

  async rows(stream: number, from: number, limit: number): Promise<StoredRow[]> {
    return (await this.#lookups.find<Stored>(ROWS_FROM, stream, from, limit))
      .map(toRow)
      .sort((a, b) => a.first - b.first);
  }

  async rowsHolding(stream: number, records: readonly number[]): Promise<StoredRow[]> {
    if (records.length === 1) return (await this.#lookups.find<Stored>(ROW_HOLDING, stream, records[0])).map(toRow);
    return this.#database.read(rowsHolding(stream, records));
  }

  async heads(streams: readonly number[]): Promise<(RowId | undefined)[]> {
    const found = await Promise.all(streams.map((stream) => this.#lookups.find<[number, Uint8Array]>(HEAD, stream)));
    return found.map(([head]) => head && idOf({ first: head[0], hash: head[1] }));
  }

  firstRowAfter(stream: number, bound: { version: number } | { committedAt: number }): Promise<LedgerRow | undefined> {
    return this.#database.read(
      "version" in bound ? search(stream, "version", bound.version) : search(stream, "committed_at", bound.committedAt),
    );
  }

  async indexEntries(
    stream: number,
    indexKeys: readonly number[],
    after = -1,
    limit = Number.MAX_SAFE_INTEGER,
  ): Promise<IndexEntry[]> {
    const sql = `SELECT tag, record FROM rankledger_marks
      WHERE stream = $1 AND tag = $2 AND record > $3 ORDER BY record ${limitTo("$4")}`;
    const keys = [...new Set(indexKeys)].map((tag) => [stream, tag, after, Math.min(limit, Number.MAX_SAFE_INTEGER)]);
    const found = await this.#database.read(lookup<[number, number]>(sql, keys));
    const indexEntries = found.flat().map(([tag, record]) => ({ tag, record }));
    return indexEntries.sort((a, b) => a.record - b.record || a.tag - b.tag).slice(0, limit);
  }

  async scanPersonal(bytes: Uint8Array, from: RowPlace, limit: number): Promise<(RowPlace & { found: boolean })[]> {
    const offset = this.#database.dialect === "sqlite" ? "instr(personal, $3)" : "position($3 IN personal)";
    const sql = `SELECT stream, first_record, ${offset} FROM rankledger_ledger
      WHERE (stream, first_record) >= ($1, $2) ORDER BY stream, first_record ${limitTo("$4")}`;
    const rows = await this.#database.read(query<[number, number, number]>(sql, from.stream, from.first, bytes, limit));
    return rows.map(([stream, first, at]) => ({ stream, first, found: at > 0 }));
  }

  async indexedBefore(stream: number, tag: number, before: number, limit: number): Promise<number[]> {
    const sql = `SELECT record FROM rankledger_marks
      WHERE stream = $1 AND tag = $2 AND record < $3 ORDER BY record DESC ${limitTo("$4")}`;
    return (await this.#database.read(query<[number]>(sql, stream, tag, before, limit))).flat();
  }

  /** Rows go oldest first, so that what a crash leaves cannot pass for a shorter history. */
  async drop(stream: number): Promise<void> {
    await new SqlCheckpoints(this.#database).drop(stream);
    await new SeasonTables(this.#database).drop(stream);
    await sweep(this.#database, LEDGER, ROWS_PER_SWEEP, "stream = $1", stream).finally(() =>
      this.#known?.forget(stream),
    );
    await sweep(this.#database, LEDGER_INDEX, INDEX_ENTRIES_PER_SWEEP, "stream = $1", stream);
  }
}

function* rowsHolding(stream: number, records: readonly number[]): SqlWork<StoredRow[]> {
  let keys = records.map((record) => [stream, record]);
  if (keys.length > 1) {
    // The index alone tells which records share a row, so no row is fetched twice.
    const firsts = new Set((yield* lookup<[number]>(FIRST_HOLDING, keys)).flat(2));
    keys = [...firsts].sort((a, b) => a - b).map((first) => [stream, first]);
  }
  return (yield* lookup<Stored>(ROW_HOLDING, keys)).flatMap((found) => found.map(toRow));
}

/** A binary search over record numbers, which spares every append a second index. */
function* search(stream: number, column: "version" | "committed_at", bound: number): SqlWork<LedgerRow | undefined> {
  const probe = `SELECT first_record, ${column} ${FROM_RECORD} LIMIT 1`;
  const [head] = yield* readHeads([stream]);
  let low = 0;
  let high = head?.row.first ?? -1;
  let answer: number | undefined;
  while (low <= high) {
    const middle = low + Math.floor((high - low) / 2);
    const [found] = yield* query<[number, number]>(probe, stream, middle);
    if (!found) return undefined;
    if (found[1] > bound) [answer, high] = [found[0], middle - 1];
    else low = found[0] + 1;
  }
  return answer === undefined ? undefined : (yield* rowsHolding(stream, [answer]))[0];
}

function toRow([first, version, committedAt, hash, digest, facts, personal, parentHash]: Stored): StoredRow {
  return { first, version, committedAt, hash, digest, facts, personal, parentHash: parentHash ?? undefined };
}
