/**
 * Frozen seasons' tables: a header for each stream, and numbered blocks. Each attempt to write a table is a build, with
 * a number of its own. The header's row names the one build that counts, and every write locks that row first, so a
 * build that an erasure has voided cannot put the erased bytes back.
 */
import { type Database, insert, lookup, query, type SqlTable, type SqlWork } from "../sql/database.ts";
import { sweep } from "../sql/sweep.ts";

export type StoredBlock = readonly [key: number, bytes: Uint8Array];

export interface StoredTable {
  readonly build: number;
  /** How many times the build has been edited. */
  readonly edition: number;
  readonly header: Uint8Array;
}

/** Replaces some blocks and the header of the edition that it names. With no edit, or any other edition, it voids the table. */
export interface TableChange {
  readonly stream: number;
  readonly edit?: StoredTable & { readonly blocks: readonly StoredBlock[] };
}

const HEADERS: SqlTable = {
  name: "rankledger_tables",
  columns: { stream: "integer", build: "integer", edition: "integer", header: "bytes" },
  keyLength: 1,
  onConflict: "replace",
};
const BLOCKS: SqlTable = {
  name: "rankledger_table_blocks",
  columns: { stream: "integer", build: "integer", block: "integer", bytes: "bytes" },
  keyLength: 3,
  onConflict: "replace",
};
const NO_BUILD = 0;
const BLOCKS_PER_SWEEP = 256;
const STALE = `stream = $1 AND build <> COALESCE((SELECT build FROM rankledger_tables WHERE stream = $1), ${NO_BUILD})`;

export class SeasonTables {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  /** Whether a node of release 0.1.0 takes writes. An erasure there would leave the player in their seasons' tables. */
  async hasOldWriter(): Promise<boolean> {
    const sql = `SELECT 1 FROM rankledger_nodes
      WHERE writes AND expires_at > clock_timestamp() AND reads_blocks_until IS DISTINCT FROM expires_at`;
    return this.#database.dialect === "postgres" && (await this.#database.read(query(sql))).length > 0;
  }

  /** Starts a build, whose number is positive and was never used, and deletes the stream's earlier ones. */
  async begin(stream: number, build: number): Promise<void> {
    await this.#database.write(() => insert(HEADERS, [[stream, build, 0, null]]));
    await this.#deleteStale(stream);
  }

  /** Adds blocks, and with a header ends the build. False if it has been voided or replaced. */
  put(stream: number, build: number, blocks: readonly StoredBlock[], header: Uint8Array | null): Promise<boolean> {
    const sql = "UPDATE rankledger_tables SET header = $3 WHERE stream = $1 AND build = $2 RETURNING 1";
    return this.#database.write(function* () {
      if ((yield* query(sql, stream, build, header)).length === 0) return false;
      yield* putBlocks(stream, build, blocks);
      return true;
    });
  }

  async get(stream: number): Promise<StoredTable | undefined> {
    const sql = "SELECT build, edition, header FROM rankledger_tables WHERE stream = $1 AND header IS NOT NULL";
    const [found] = await this.#database.read(query<[number, number, Uint8Array]>(sql, stream));
    return found && { build: found[0], edition: found[1], header: found[2] };
  }

  async blocks(stream: number, build: number, keys: readonly number[]): Promise<(Uint8Array | undefined)[]> {
    const sql = "SELECT bytes FROM rankledger_table_blocks WHERE stream = $1 AND build = $2 AND block = $3";
    const rows = keys.map((key) => [stream, build, key]);
    return (await this.#database.read(lookup<[Uint8Array]>(sql, rows))).map(([row]) => row?.[0]);
  }

  /** The streams that have a table or a part of one. */
  async streams(): Promise<number[]> {
    return (await this.#database.read(query<[number]>("SELECT stream FROM rankledger_tables"))).flat();
  }

  /** Voids one build, and leaves its blocks to the next build or scrub. */
  async discard(stream: number, build: number): Promise<void> {
    const sql = `UPDATE rankledger_tables SET build = ${NO_BUILD}, header = NULL WHERE stream = $1 AND build = $2`;
    await this.#database.write(() => query(sql, stream, build));
  }

  async drop(stream: number): Promise<void> {
    if ((await this.#database.read(query("SELECT 1 FROM rankledger_tables WHERE stream = $1", stream))).length === 0)
      return;
    await this.#database.write(() => changeTable({ stream }));
    await this.deleteVoided();
  }

  async deleteVoided(): Promise<void> {
    const blocks = "SELECT 1 FROM rankledger_table_blocks AS blocks WHERE blocks.stream = rankledger_tables.stream";
    const sql = `SELECT stream FROM rankledger_tables WHERE header IS NULL
      AND EXISTS (${blocks} AND blocks.build <> rankledger_tables.build)`;
    for (const [stream] of await this.#database.read(query<[number]>(sql))) await this.#deleteStale(stream);
    const emptied = `FROM rankledger_tables WHERE header IS NULL AND build = ${NO_BUILD} AND NOT EXISTS (${blocks})`;
    if ((await this.#database.read(query(`SELECT 1 ${emptied} LIMIT 1`))).length > 0)
      await this.#database.write(() => query(`DELETE ${emptied}`));
  }

  #deleteStale(stream: number): Promise<void> {
    return sweep(this.#database, BLOCKS, BLOCKS_PER_SWEEP, STALE, stream);
  }
}

/** Runs inside an append. A voided table may be gigabytes, so deleting its blocks is left to the scrub. */
export function* changeTable({ stream, edit }: TableChange): SqlWork<void> {
  const sql = `UPDATE rankledger_tables SET header = $4, edition = edition + 1
    WHERE stream = $1 AND build = $2 AND edition = $3 RETURNING 1`;
  if (edit && (yield* query(sql, stream, edit.build, edit.edition, edit.header)).length > 0)
    yield* putBlocks(stream, edit.build, edit.blocks);
  else yield* insert(HEADERS, [[stream, NO_BUILD, 0, null]]);
}

function putBlocks(stream: number, build: number, blocks: readonly StoredBlock[]): SqlWork<void> {
  return insert(
    BLOCKS,
    blocks.map(([key, bytes]) => [stream, build, key, bytes]),
  );
}
