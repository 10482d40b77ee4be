import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import { insertSql, type Row, type SqlTable, type SqlWork, type Step } from "../sql/database.ts";

const BUSY_TIMEOUT_MILLISECONDS = 5000;
/** A call into the binding costs a third of a small row. */
const ROWS_PER_STATEMENT = [16, 1];
const NO_VALUES: Row = [];

/**
 * The binding's defaults would let a power cut take answered commits, and leave deleted bytes in the file.
 * `auto_vacuum` lets the file shrink, and keeps the map of page types that the scrub reads. It is incremental so that no
 * commit waits for pages to move. Checkpoints are left to `WalCheckpointer`.
 */
const NEW_FILE_SETTINGS = "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL";
const SETTINGS = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA fullfsync = ON;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
  PRAGMA cache_size = -16384;
  PRAGMA wal_autocheckpoint = 0;
  PRAGMA journal_size_limit = 134217728;
`;

/** One SQLite connection, with its prepared statements. Nothing here yields the thread. */
export class Connection {
  readonly #handle: DatabaseSyncInstance;
  readonly #statements = new Map<string, StatementSyncInstance>();

  constructor(file: string) {
    this.#handle = new DatabaseSync(file, { timeout: BUSY_TIMEOUT_MILLISECONDS });
    try {
      if (this.pragma("page_count") === 0) this.#handle.exec(NEW_FILE_SETTINGS);
      this.#handle.exec(SETTINGS);
    } catch (cause) {
      this.#handle.close();
      throw new Error(`Cannot open ${file}: ${(cause as Error).message}`, { cause });
    }
  }

  run<Result>(work: SqlWork<Result>): Result {
    let next = work.next();
    while (!next.done) next = work.next(this.#perform(next.value));
    return next.value;
  }

  inTransaction<Result>(run: () => Result): Result {
    this.execute("BEGIN IMMEDIATE");
    try {
      const result = run();
      this.execute("COMMIT");
      return result;
    } finally {
      // Some errors, such as a full disk, have rolled it back already.
      if (this.#handle.isTransaction) this.execute("ROLLBACK");
    }
  }

  execute(sql: string): Row[] {
    return this.#prepared(sql).all();
  }

  /** Runs a statement without keeping it prepared. */
  runOnce(sql: string): void {
    this.#handle.exec(sql);
  }

  pragma(name: "page_count" | "freelist_count" | "user_version" | "data_version"): number {
    return this.execute(`PRAGMA ${name}`)[0][0] as number;
  }

  /** Moves the WAL into the database and empties it. False if a reader is in the way. */
  truncateWal(): boolean {
    this.#handle.exec("PRAGMA busy_timeout = 0");
    try {
      const [[busy]] = this.execute("PRAGMA wal_checkpoint(TRUNCATE)");
      return busy === 0;
    } finally {
      this.#handle.exec(`PRAGMA busy_timeout = ${BUSY_TIMEOUT_MILLISECONDS}`);
    }
  }

  /** The binding keeps the connection alive until its statements are collected, so it must be left holding nothing. */
  close(): void {
    if (!this.#handle.isOpen) return;
    if (this.#handle.isTransaction) this.execute("ROLLBACK");
    this.execute("PRAGMA shrink_memory");
    this.#statements.clear();
    this.#handle.close();
  }

  #perform(step: Step): unknown {
    if (step.kind === "insert") return this.#insert(step.table, step.rows);
    const statement = this.#prepared(step.sql);
    return step.kind === "query" ? statement.all(...step.parameters) : step.keys.map((key) => statement.all(...key));
  }

  #insert(table: SqlTable, rows: readonly Row[]): void {
    const places = `(${Object.keys(table.columns).map(() => "?")})`;
    let next = 0;
    for (const count of ROWS_PER_STATEMENT) {
      if (next + count > rows.length) continue;
      const statement = this.#prepared(insertSql(table, `VALUES ${Array(count).fill(places)}`));
      for (; next + count <= rows.length; next += count) {
        statement.run(...NO_VALUES.concat(...rows.slice(next, next + count)));
      }
    }
  }

  #prepared(sql: string): StatementSyncInstance {
    let statement = this.#statements.get(sql);
    if (!statement) {
      statement = this.#handle.prepare(sql.replaceAll("$", "?"));
      statement.setReturnArrays(true);
      this.#statements.set(sql, statement);
    }
    return statement;
  }
}
