import { type Database, insert, query, type Work } from "./database.ts";
import type { Checkpoints } from "./store.ts";
import { sweep } from "./sweep.ts";
import { CHECKPOINTS } from "./tables.ts";

/** The header is stored as the part before the first, so a sweep unseals a checkpoint before it takes any other part. */
const HEADER = -1;
const PARTS_A_SWEEP = 4;

export class SqlCheckpoints implements Checkpoints {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  putPart(stream: number, records: number, part: number, bytes: Uint8Array): Promise<void> {
    return this.#database.write(() => insert(CHECKPOINTS, [[stream, records, part, bytes]]));
  }

  async seal(stream: number, records: number, header: Uint8Array): Promise<void> {
    await this.putPart(stream, records, HEADER, header);
    await sweep(this.#database, CHECKPOINTS, PARTS_A_SWEEP, "stream = $1 AND records < $2", stream, records);
  }

  async newest(stream: number): Promise<{ records: number; header: Uint8Array } | undefined> {
    const sql = `SELECT records, bytes FROM rankledger_checkpoints
      WHERE stream = $1 AND part = ${HEADER} ORDER BY records DESC LIMIT 1`;
    const [found] = await this.#database.read(query<[number, Uint8Array]>(sql, stream));
    return found && { records: found[0], header: found[1] };
  }

  async part(stream: number, records: number, part: number): Promise<Uint8Array | undefined> {
    const sql = "SELECT bytes FROM rankledger_checkpoints WHERE stream = $1 AND records = $2 AND part = $3";
    const [found] = await this.#database.read(query<[Uint8Array]>(sql, stream, records, part));
    return found?.[0];
  }

  drop(stream: number): Promise<void> {
    return sweep(this.#database, CHECKPOINTS, PARTS_A_SWEEP, "stream = $1", stream);
  }
}

export function* deleteCheckpoints(stream: number): Work<void> {
  yield* query("DELETE FROM rankledger_checkpoints WHERE stream = $1", stream);
}
