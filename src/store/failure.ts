import { Refusal } from "../rules/refusal.ts";
import type { Database } from "./sql/database.ts";

/** The database is down, cut off or full: an outage, which a retry may outlast. */
export class DatabaseFailure extends Error {
  override readonly name = "DatabaseFailure";

  /** The error that a caller gets. The cause may name a host, so it goes only to the log. */
  get refusal(): Refusal {
    const full = /disk is full|no space left/i.test(this.message);
    return new Refusal("unavailable", full ? "the database's disk is full" : "the database is not available");
  }
}

export function failAsOutage(cause: Error): never {
  throw new DatabaseFailure(cause.message, { cause });
}

export function namingFailures(database: Database): Database {
  return {
    dialect: database.dialect,
    readOnly: database.readOnly,
    read: (work) => database.read(work).catch(failAsOutage),
    write: (start) => database.write(start).catch(failAsOutage),
    outlastWrites: () => database.outlastWrites().catch(failAsOutage),
    session: (mode) => database.session(mode),
    scrub: () => database.scrub().catch(failAsOutage),
    holdUpkeep: (isHeld) => database.holdUpkeep?.(isHeld),
    close: () => database.close(),
  };
}
