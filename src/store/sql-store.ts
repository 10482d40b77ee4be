import { readHeads } from "./append.ts";
import type { Cluster } from "./cluster.ts";
import type { Database } from "./database.ts";
import type { Pulse } from "./postgres/pulse.ts";
import { SqlCheckpoints } from "./sql-checkpoints.ts";
import { SqlDocuments } from "./sql-documents.ts";
import { SqlLedger } from "./sql-ledger.ts";
import type { Documents, Ledger, Store } from "./store.ts";
import { DocumentWriter } from "./write-documents.ts";

/** The store, on either dialect. */
export class SqlStore implements Store {
  readonly database: Database;
  readonly shared: boolean;
  readonly ledger: Ledger;
  readonly documents: Documents;
  readonly checkpoints: SqlCheckpoints;
  readonly cluster: Cluster | undefined;
  readonly #documentWriter: DocumentWriter;

  constructor(database: Database, cluster?: Cluster, pulse?: Pulse) {
    this.cluster = cluster;
    this.database = database;
    this.shared = database.dialect === "postgres";
    this.ledger = new SqlLedger(database, pulse);
    this.#documentWriter = new DocumentWriter(database);
    this.documents = new SqlDocuments(database, this.#documentWriter);
    this.checkpoints = new SqlCheckpoints(database);
  }

  async scrub(): Promise<void> {
    await this.checkpoints.deleteVoided();
    await this.database.scrub();
  }

  async ledgerBytes(streams: readonly number[]): Promise<number[]> {
    return (await this.database.read(readHeads(streams))).map((head) => head?.totalBytes ?? 0);
  }

  async close(): Promise<void> {
    await this.#documentWriter.finish();
    await this.database.close();
  }
}
