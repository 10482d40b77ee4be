import { readHeads } from "./append.ts";
import type { Database } from "./database.ts";
import { SqlCheckpoints } from "./sql-checkpoints.ts";
import { SqlDocuments } from "./sql-documents.ts";
import { SqlLedger } from "./sql-ledger.ts";
import type { Checkpoints, Documents, Ledger, Store } from "./store.ts";

/** The store, on either dialect. */
export class SqlStore implements Store {
  readonly database: Database;
  readonly shared: boolean;
  readonly ledger: Ledger;
  readonly documents: Documents;
  readonly checkpoints: Checkpoints;

  constructor(database: Database) {
    this.database = database;
    this.shared = database.dialect === "postgres";
    this.ledger = new SqlLedger(database);
    this.documents = new SqlDocuments(database);
    this.checkpoints = new SqlCheckpoints(database);
  }

  scrub(): Promise<void> {
    return this.database.scrub();
  }

  async ledgerBytes(streams: readonly number[]): Promise<number[]> {
    return (await this.database.read(readHeads(streams))).map((head) => head?.totalBytes ?? 0);
  }

  close(): Promise<void> {
    return this.database.close();
  }
}
