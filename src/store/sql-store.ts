import { SqlDocuments } from "./catalog/sql-documents.ts";
import { DocumentWriter } from "./catalog/write-documents.ts";
import type { Cluster } from "./cluster.ts";
import { readHeads } from "./ledger/append.ts";
import { SqlCheckpoints } from "./ledger/sql-checkpoints.ts";
import { SqlLedger } from "./ledger/sql-ledger.ts";
import { PlayerIndex } from "./player-index/player-index.ts";
import type { CommitFeed } from "./postgres/commit-feed.ts";
import { Sealer } from "./sealing/sealer.ts";
import type { Sealing } from "./sealing/sealing.ts";
import type { Database } from "./sql/database.ts";
import type { Documents, Ledger, Store } from "./store.ts";
import { SeasonTables } from "./tables/season-tables.ts";

/** The store, on either dialect. */
export class SqlStore implements Store {
  readonly database: Database;
  readonly shared: boolean;
  readonly ledger: Ledger;
  readonly sealing: Sealing;
  readonly documents: Documents;
  readonly checkpoints: SqlCheckpoints;
  readonly tables: SeasonTables;
  readonly playerIndex: PlayerIndex;
  readonly cluster: Cluster | undefined;
  readonly #documentWriter: DocumentWriter;

  constructor(database: Database, cluster?: Cluster, commitFeed?: CommitFeed) {
    this.cluster = cluster;
    this.database = database;
    this.shared = database.dialect === "postgres";
    const ledger = new SqlLedger(database, commitFeed);
    this.ledger = ledger;
    this.sealing = new Sealer(database, ledger.backlog);
    this.#documentWriter = new DocumentWriter(database);
    this.documents = new SqlDocuments(database, this.#documentWriter);
    this.checkpoints = new SqlCheckpoints(database);
    this.tables = new SeasonTables(database);
    this.playerIndex = new PlayerIndex(database, ledger.tails);
  }

  async scrub(): Promise<void> {
    await this.checkpoints.deleteVoided();
    await this.tables.deleteVoided();
    await this.database.scrub();
  }

  holdUpkeep(isHeld: boolean): void {
    this.database.holdUpkeep?.(isHeld);
  }

  async ledgerBytes(streams: readonly number[]): Promise<number[]> {
    return (await this.database.read(readHeads(streams))).map((head) => head?.totalBytes ?? 0);
  }

  async close(): Promise<void> {
    await this.#documentWriter.finish();
    await this.database.close();
  }
}
