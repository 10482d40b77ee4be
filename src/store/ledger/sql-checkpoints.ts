import { type Database, insert, query, type SqlWork } from "../sql/database.ts";
import { Lookups } from "../sql/lookups.ts";
import { sweep } from "../sql/sweep.ts";
import { CHECKPOINTS, VOIDED_CHECKPOINTS } from "../sql/tables.ts";
import type { Checkpoints } from "../store.ts";

/** The header is stored as the part before the first, so a sweep unseals a checkpoint before it takes any other part. */
const HEADER = -1;
const PARTS_PER_SWEEP = 4;
const VOIDED_UP_TO = "COALESCE((SELECT up_to FROM rankledger_voided_checkpoints WHERE stream = $1), -1)";
/** A revived checkpoint counts only until the stream's checkpoints are voided again, which raises `up_to`. */
const REVIVED = `COALESCE((SELECT revived FROM rankledger_voided_checkpoints
  WHERE stream = $1 AND revived_under = up_to), -1)`;
const IS_VALID = `(records > ${VOIDED_UP_TO} OR records = ${REVIVED})`;
const AT_PART = "stream = $1 AND records = $2 AND part = $3";

export class SqlCheckpoints implements Checkpoints {
  readonly #database: Database;
  readonly #lookups: Lookups;

  constructor(database: Database) {
    this.#database = database;
    this.#lookups = new Lookups(database);
  }

  putPart(stream: number, records: number, part: number, bytes: Uint8Array): Promise<void> {
    return this.#database.write(function* () {
      // One that was begun before an erasure must not put the erased bytes back.
      const [[voided]] = yield* query<[number]>(`SELECT ${VOIDED_UP_TO}`, stream);
      if (records > voided) yield* insert(CHECKPOINTS, [[stream, records, part, bytes]]);
    });
  }

  async seal(stream: number, records: number, header: Uint8Array): Promise<void> {
    await this.putPart(stream, records, HEADER, header);
    await sweep(this.#database, CHECKPOINTS, PARTS_PER_SWEEP, "stream = $1 AND records < $2", stream, records);
  }

  async newest(stream: number): Promise<{ records: number; header: Uint8Array } | undefined> {
    const sql = `SELECT records, bytes FROM rankledger_checkpoints
      WHERE stream = $1 AND ${IS_VALID} AND part = ${HEADER} ORDER BY records DESC LIMIT 1`;
    const [found] = await this.#lookups.find<[number, Uint8Array]>(sql, stream);
    return found && { records: found[0], header: found[1] };
  }

  async part(stream: number, records: number, part: number): Promise<Uint8Array | undefined> {
    const sql = `SELECT bytes FROM rankledger_checkpoints WHERE ${AT_PART} AND ${IS_VALID}`;
    const [found] = await this.#database.read(query<[Uint8Array]>(sql, stream, records, part));
    return found?.[0];
  }

  void(stream: number, records: number): Promise<void> {
    return this.#database.write(() => voidCheckpoints(stream, records));
  }

  async voidedPart(stream: number, records: number, part: number): Promise<Uint8Array | undefined> {
    const sql = `SELECT bytes FROM rankledger_checkpoints WHERE ${AT_PART}`;
    return (await this.#database.read(query<[Uint8Array]>(sql, stream, records, part)))[0]?.[0];
  }

  async replaceVoidedPart(stream: number, records: number, part: number, bytes: Uint8Array): Promise<void> {
    await this.#database.write(() => replacePart(stream, records, part, bytes));
  }

  revive(stream: number, records: number, header: Uint8Array): Promise<boolean> {
    const sql = "UPDATE rankledger_voided_checkpoints SET revived = $2, revived_under = up_to WHERE stream = $1";
    return this.#database.write(function* () {
      if (!(yield* replacePart(stream, records, HEADER, header))) return false;
      yield* query(sql, stream, records);
      return true;
    });
  }

  drop(stream: number): Promise<void> {
    return sweep(this.#database, CHECKPOINTS, PARTS_PER_SWEEP, "stream = $1", stream);
  }

  async deleteVoided(): Promise<void> {
    const sql = `SELECT stream, up_to FROM rankledger_voided_checkpoints AS voided WHERE EXISTS (
      SELECT 1 FROM rankledger_checkpoints WHERE stream = voided.stream AND records <= voided.up_to
        AND NOT (records = voided.revived AND voided.revived_under = voided.up_to))`;
    for (const voided of await this.#database.read(query(sql))) {
      await sweep(
        this.#database,
        CHECKPOINTS,
        PARTS_PER_SWEEP,
        `stream = $1 AND records <= $2 AND records <> ${REVIVED}`,
        ...voided,
      );
    }
  }
}

function* replacePart(stream: number, records: number, part: number, bytes: Uint8Array): SqlWork<boolean> {
  const sql = `UPDATE rankledger_checkpoints SET bytes = $4 WHERE ${AT_PART} RETURNING 1`;
  return (yield* query(sql, stream, records, part, bytes)).length > 0;
}

/**
 * Hides the stream's checkpoints, and any of up to `records` that are yet to be written. They may be gigabytes, too
 * much to delete inside an append, so that is left to the scrub.
 */
export function* voidCheckpoints(stream: number, records: number): SqlWork<void> {
  const sql = `SELECT COALESCE(MAX(records), ${VOIDED_UP_TO}) FROM rankledger_checkpoints WHERE stream = $1`;
  const [[newest]] = yield* query<[number]>(sql, stream);
  yield* insert(VOIDED_CHECKPOINTS, [[stream, Math.max(newest, records)]]);
}
