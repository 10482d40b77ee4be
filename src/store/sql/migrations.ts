import { type Database, query, type SqlWork } from "./database.ts";

interface Dialect {
  readonly bytes: string;
  /** Follows a table whose rows are hardly more than their key. */
  readonly keyOnly: string;
  readonly findTable: string;
  /** Statements that only a database shared by several nodes runs. */
  shared(...statements: string[]): string[];
}

const DIALECTS: Record<Database["dialect"], Dialect> = {
  sqlite: {
    bytes: "BLOB",
    keyOnly: "WITHOUT ROWID",
    findTable: "SELECT 1 FROM sqlite_schema WHERE name = $1",
    shared: () => [],
  },
  postgres: {
    bytes: "BYTEA",
    keyOnly: "",
    findTable: "SELECT 1 WHERE to_regclass($1) IS NOT NULL",
    shared: (...statements) => statements,
  },
};

/** The schema's version is the number of these that have run. Add to the end; never edit one that was released. */
const MIGRATIONS: readonly ((dialect: Dialect) => string[])[] = [
  ({ bytes, keyOnly, shared }) => [
    `CREATE TABLE rankledger_ledger (
      stream BIGINT NOT NULL, first_record BIGINT NOT NULL, version BIGINT NOT NULL, committed_at BIGINT NOT NULL,
      total_bytes BIGINT NOT NULL, hash ${bytes} NOT NULL, digest ${bytes} NOT NULL, facts ${bytes} NOT NULL,
      personal ${bytes} NOT NULL, PRIMARY KEY (stream, first_record))`,
    `CREATE TABLE rankledger_marks (
      stream BIGINT NOT NULL, tag BIGINT NOT NULL, record BIGINT NOT NULL,
      PRIMARY KEY (stream, tag, record)) ${keyOnly}`,
    `CREATE TABLE rankledger_documents (
      kind TEXT NOT NULL, key ${bytes} NOT NULL, revision BIGINT NOT NULL, due_at BIGINT, body TEXT,
      PRIMARY KEY (kind, key))`,
    "CREATE INDEX rankledger_documents_changed ON rankledger_documents (kind, revision)",
    "CREATE INDEX rankledger_documents_due ON rankledger_documents (kind, due_at, revision) WHERE due_at IS NOT NULL",
    `CREATE TABLE rankledger_checkpoints (
      stream BIGINT NOT NULL, records BIGINT NOT NULL, part BIGINT NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (stream, records, part))`,
    "CREATE TABLE rankledger_voided_checkpoints (stream BIGINT NOT NULL PRIMARY KEY, up_to BIGINT NOT NULL)",
    "CREATE TABLE rankledger_counters (name TEXT NOT NULL PRIMARY KEY, value BIGINT NOT NULL)",
    "INSERT INTO rankledger_counters VALUES ('revision', 0), ('id', 0)",
    ...shared(
      // Compressing would cost more than all the rest of an append.
      "ALTER TABLE rankledger_ledger ALTER facts SET STORAGE EXTERNAL, ALTER personal SET STORAGE EXTERNAL",
      "ALTER TABLE rankledger_checkpoints ALTER bytes SET STORAGE EXTERNAL",
      `CREATE TABLE rankledger_nodes (
        id TEXT PRIMARY KEY, life UUID NOT NULL, url TEXT NOT NULL,
        writes BOOLEAN NOT NULL, expires_at TIMESTAMPTZ NOT NULL, serving_since TIMESTAMPTZ NOT NULL)`,
      "CREATE TABLE rankledger_pulses (source TEXT PRIMARY KEY, beat BIGINT NOT NULL, at TIMESTAMPTZ NOT NULL)",
      `CREATE TABLE rankledger_beats (
        source TEXT NOT NULL, beat BIGINT NOT NULL, streams TEXT NOT NULL, PRIMARY KEY (source, beat))`,
      `CREATE TABLE rankledger_leases (name TEXT COLLATE "C" PRIMARY KEY, life UUID NOT NULL)`,
    ),
  ],
  ({ bytes, keyOnly, shared }) => [
    `CREATE TABLE rankledger_tables (
      stream BIGINT NOT NULL PRIMARY KEY, build BIGINT NOT NULL, edition BIGINT NOT NULL, header ${bytes})`,
    "CREATE INDEX rankledger_tables_unfinished ON rankledger_tables (stream) WHERE header IS NULL",
    `CREATE TABLE rankledger_table_blocks (
      stream BIGINT NOT NULL, build BIGINT NOT NULL, block BIGINT NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (stream, build, block))`,
    ...shared("ALTER TABLE rankledger_table_blocks ALTER bytes SET STORAGE EXTERNAL"),
    `CREATE TABLE rankledger_sealed (
      stream BIGINT NOT NULL PRIMARY KEY, resume_at BIGINT NOT NULL,
      row_bytes BIGINT NOT NULL, block_bytes BIGINT NOT NULL) ${keyOnly}`,
    `CREATE TABLE rankledger_blocks (
      stream BIGINT NOT NULL, last_row BIGINT NOT NULL, part BIGINT NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (stream, last_row, part))`,
    "ALTER TABLE rankledger_voided_checkpoints ADD revived BIGINT NOT NULL DEFAULT -1",
    "ALTER TABLE rankledger_voided_checkpoints ADD revived_under BIGINT NOT NULL DEFAULT -1",
    `CREATE TABLE rankledger_player_index (
      node BIGINT NOT NULL, chunk BIGINT NOT NULL, entries BIGINT NOT NULL, bytes ${bytes} NOT NULL,
      PRIMARY KEY (node, chunk))`,
    `CREATE TABLE rankledger_player_index_progress (
      stream BIGINT NOT NULL PRIMARY KEY, next_record BIGINT NOT NULL, entries BIGINT NOT NULL) ${keyOnly}`,
    `CREATE TABLE rankledger_backup_points (
      generation BIGINT NOT NULL PRIMARY KEY, id TEXT NOT NULL, folder TEXT NOT NULL, taken_at BIGINT NOT NULL,
      revision BIGINT) ${keyOnly}`,
    `CREATE TABLE rankledger_backup_changes (
      generation BIGINT NOT NULL, type BIGINT NOT NULL, stream BIGINT NOT NULL, tag BIGINT NOT NULL,
      record BIGINT NOT NULL, first_new BIGINT NOT NULL, PRIMARY KEY (generation, type, stream, tag, record)) ${keyOnly}`,
    ...shared(
      // By default, the space of deleted rows would not be reused until they were a fifth of their table.
      ...["ledger", "blocks", "marks", "checkpoints", "table_blocks"].map(
        (table) => `ALTER TABLE rankledger_${table}
          SET (autovacuum_vacuum_scale_factor = 0.02, toast.autovacuum_vacuum_scale_factor = 0.02)`,
      ),
      "ALTER TABLE rankledger_player_index ALTER bytes SET STORAGE EXTERNAL",
      // A heartbeat of release 0.1.0 moves only `expires_at`, which is how such a node is told from a newer one.
      "ALTER TABLE rankledger_nodes ADD reads_blocks_until TIMESTAMPTZ",
      "ALTER TABLE rankledger_nodes ADD copies INTEGER, ADD serves TEXT",
      "CREATE TABLE rankledger_sealing_hold (ends_at TIMESTAMPTZ NOT NULL)",
      `INSERT INTO rankledger_sealing_hold
        SELECT clock_timestamp() + interval '1 day' WHERE EXISTS (SELECT 1 FROM rankledger_documents)`,
    ),
  ],
];

/** Writes nothing when the schema is current, so a read-only standby can be opened. */
export async function migrate(database: Database): Promise<void> {
  const dialect = DIALECTS[database.dialect];
  if ((await database.read(schemaVersion(dialect))) < MIGRATIONS.length) await database.write(() => upgrade(dialect));
}

function* schemaVersion(dialect: Dialect): SqlWork<number> {
  if ((yield* query(dialect.findTable, "rankledger_schema")).length === 0) return 0;
  const [[version]] = yield* query<[number]>("SELECT COALESCE(MAX(version), 0) FROM rankledger_schema");
  if (version > MIGRATIONS.length) {
    throw new Error(
      `The database has schema version ${version}, from a newer rankledger. ` +
        `This one knows versions up to ${MIGRATIONS.length}: upgrade it.`,
    );
  }
  return version;
}

function* upgrade(dialect: Dialect): SqlWork<void> {
  yield* query("CREATE TABLE IF NOT EXISTS rankledger_schema (version BIGINT NOT NULL PRIMARY KEY)");
  for (let version = yield* schemaVersion(dialect); version < MIGRATIONS.length; version++) {
    // Nodes that start together race for this key. The losers start again, and find the work done.
    yield* query("INSERT INTO rankledger_schema VALUES ($1)", version + 1);
    for (const statement of MIGRATIONS[version](dialect)) yield* query(statement);
  }
}
