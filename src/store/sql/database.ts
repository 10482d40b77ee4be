/**
 * The seam between the store and a SQL dialect.
 *
 * Store code is written once, as generators that yield steps and are resumed with the rows. SQLite drives one to its
 * end without yielding the thread, so transactions cannot interleave and no row costs a promise. PostgreSQL sends each
 * step as one statement, however many rows it carries.
 */

export type Value = number | string | Uint8Array | null;
export type Row = readonly Value[];
export type ColumnType = "integer" | "text" | "bytes";

export interface SqlTable {
  readonly name: string;
  readonly columns: Readonly<Record<string, ColumnType>>;
  /** Its primary key is this many leading columns. */
  readonly keyLength: number;
  /** What inserting a key that is already there does. */
  readonly onConflict: "fail" | "skip" | "replace";
}

/** SQL numbers its parameters `$1`, `$2`. */
export type Step =
  | { readonly kind: "query"; readonly sql: string; readonly parameters: Row }
  | { readonly kind: "lookup"; readonly sql: string; readonly keys: readonly Row[] }
  | { readonly kind: "insert"; readonly table: SqlTable; readonly rows: readonly Row[] };

export type SqlWork<Result> = Generator<Step, Result, unknown>;

/** A long transaction on a connection of its own, which sees the database as it was at its first read. */
export interface Session {
  run<Result>(work: SqlWork<Result>): Promise<Result>;
  commit(): Promise<void>;
  /** Rolls back whatever was not committed. */
  close(): Promise<void>;
}

export interface Database {
  readonly dialect: "sqlite" | "postgres";
  readonly readOnly?: boolean;
  /** Each step sees all that was committed before it. */
  read<Result>(work: SqlWork<Result>): Promise<Result>;
  /** One durable transaction. It starts again if it loses a race for a key, so `start` must have no side effects. */
  write<Result>(start: () => SqlWork<Result>): Promise<Result>;
  /** Resolves when every write that has begun, in any process, has ended. */
  outlastWrites(): Promise<void>;
  session(mode: "read" | "write"): Promise<Session>;
  scrub(): Promise<void>;
  /** Only a database that looks after its own files has this. */
  holdUpkeep?(isHeld: boolean): void;
  close(): Promise<void>;
}

export function* query<Found extends Row = Row>(sql: string, ...parameters: Row): SqlWork<Found[]> {
  return (yield { kind: "query", sql, parameters }) as Found[];
}

/** Runs one SELECT for each set of parameters, all against the same state, and gives each one's rows. */
export function* lookup<Found extends Row = Row>(sql: string, keys: readonly Row[]): SqlWork<Found[][]> {
  return keys.length === 0 ? [] : ((yield { kind: "lookup", sql, keys }) as Found[][]);
}

export function* insert(table: SqlTable, rows: readonly Row[]): SqlWork<void> {
  if (rows.length > 0) yield { kind: "insert", table, rows };
}

/**
 * A LIMIT that the planner cannot see, so it walks the index and stops early. Given the number, PostgreSQL sorts a
 * whole range whenever its statistics have not caught up with how large the range has grown.
 */
export function limitTo(parameter: string): string {
  return `LIMIT (SELECT CAST(${parameter} AS BIGINT))`;
}

export function keyOf(table: SqlTable): string[] {
  return Object.keys(table.columns).slice(0, table.keyLength);
}

/** `source` is a VALUES or SELECT clause that gives every column. */
export function insertSql(table: SqlTable, source: string): string {
  const columns = Object.keys(table.columns);
  const updates = columns.slice(table.keyLength).map((column) => `${column} = excluded.${column}`);
  const clauses = {
    fail: "",
    skip: "ON CONFLICT DO NOTHING",
    replace: `ON CONFLICT (${keyOf(table)}) DO UPDATE SET ${updates}`,
  };
  return `INSERT INTO ${table.name} (${columns}) ${source} ${clauses[table.onConflict]}`;
}
