import { logChanges, streamDropped } from "../backup/change-log.ts";
import { KnownTails } from "../player-index/known-tails.ts";
import type { CommitFeed } from "../postgres/commit-feed.ts";
import { Backlog } from "../sealing/backlog.ts";
import { dropProgress } from "../sealing/progress.ts";
import { raiseFence } from "../sql/counters.ts";
import { type Database, limitTo, lookup, query, type SqlWork } from "../sql/database.ts";
import { Lookups } from "../sql/lookups.ts";
import { sweep } from "../sql/sweep.ts";
import { BLOCKS, LEDGER, LEDGER_INDEX } from "../sql/tables.ts";
import type { Append, IndexEntry, Ledger, LedgerRow, RowId, RowTexts, StoredRow } from "../store.ts";
import { SeasonTables } from "../tables/season-tables.ts";
import { type Appended, appendAll, HEAD } from "./append.ts";
import { KnownHeads } from "./known-heads.ts";
import { LedgerRows } from "./ledger-rows.ts";
import { idOf } from "./row-format.ts";
import { SqlCheckpoints } from "./sql-checkpoints.ts";

const ROWS_PER_SWEEP = 128;
const BLOCK_PARTS_PER_SWEEP = 1024;
const INDEX_ENTRIES_PER_SWEEP = 4096;

export class SqlLedger implements Ledger {
  readonly backlog: Backlog = new Backlog();
  readonly tails: KnownTails | undefined;
  readonly #database: Database;
  readonly #rows: LedgerRows;
  readonly #lookups: Lookups;
  readonly #commitFeed: CommitFeed | undefined;
  readonly #known: KnownHeads | undefined;

  /** With a commit feed, other nodes hear which streams each append reached. Without one, there are no other nodes. */
  constructor(database: Database, commitFeed: CommitFeed | undefined) {
    this.#database = database;
    this.#lookups = new Lookups(database);
    this.#rows = new LedgerRows(database, this.#lookups);
    this.#commitFeed = commitFeed;
    this.#known = commitFeed ? undefined : new KnownHeads();
    this.tails = commitFeed ? undefined : new KnownTails();
  }

  async append(appends: readonly Append[]): Promise<boolean[]> {
    const start = (): SqlWork<Appended> => {
      for (const { stream } of appends) this.tails?.note(stream);
      return appendAll(appends, this.#known, this.#database.dialect);
    };
    const reached = ({ won, sequels }: Appended): number[] =>
      [...appends.filter((_, i) => won[i]), ...sequels].map((append) => append.stream);
    const written = this.#commitFeed?.write(start, reached) ?? this.#database.write(start);
    const { won, sequels } = await written.finally(() => this.backlog.note(appends));
    this.backlog.note(sequels);
    return won;
  }

  async fence(revision: number): Promise<void> {
    await this.#database.write(() => raiseFence(revision));
    await this.#database.outlastWrites();
  }

  rows(stream: number, from: number, limit: number): Promise<StoredRow[]> {
    return this.#rows.from(stream, from, limit);
  }

  arrivals(stream: number, from: number, limit: number): Promise<RowTexts[]> {
    return this.#rows.arrivals(stream, from, limit);
  }

  rowsHolding(stream: number, records: readonly number[]): Promise<StoredRow[]> {
    return this.#rows.holding(stream, records);
  }

  async heads(streams: readonly number[]): Promise<(RowId | undefined)[]> {
    const found = await Promise.all(streams.map((stream) => this.#lookups.find<[number, Uint8Array]>(HEAD, stream)));
    return found.map(([head]) => head && idOf({ first: head[0], hash: head[1] }));
  }

  async firstRowAfter(
    stream: number,
    bound: { version: number } | { committedAt: number },
  ): Promise<LedgerRow | undefined> {
    const [row] = await ("version" in bound
      ? this.#rows.firstAfter(stream, "version", bound.version)
      : this.#rows.firstAfter(stream, "committedAt", bound.committedAt));
    return row;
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
    await sweep(this.#database, BLOCKS, BLOCK_PARTS_PER_SWEEP, "stream = $1", stream);
    await this.#database.write(() => dropProgress(stream));
    this.backlog.add(stream, -Infinity);
    await sweep(this.#database, LEDGER_INDEX, INDEX_ENTRIES_PER_SWEEP, "stream = $1", stream);
    await this.#database.write(() => logChanges([streamDropped(stream)]));
  }
}
