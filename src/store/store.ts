import type { Cluster } from "./cluster.ts";
import type { PlayerIndex } from "./player-index/player-index.ts";
import type { Sealing } from "./sealing/sealing.ts";
import type { SeasonTables, TableChange } from "./tables/season-tables.ts";

/** A slice of one commit, small enough to read for the sake of one record. The store does not look inside. */
export interface LedgerRow {
  /** The number of its first record. A stream numbers its records from 0, with no gaps. */
  readonly first: number;
  readonly version: number;
  readonly committedAt: number;
  /** Covers the parent's hash, `facts` and `digest`. */
  readonly hash: Uint8Array;
  /** The hash that `personal` had when the row was written. */
  readonly digest: Uint8Array;
  readonly facts: Uint8Array;
  readonly personal: Uint8Array;
}

export interface StoredRow extends LedgerRow {
  /** The hash of the row before it, so that it can be checked alone. A stream's first row has none. */
  readonly parentHash: Uint8Array | undefined;
}

export type RowTexts = Pick<LedgerRow, "first" | "personal">;

/** Names a row, and through its hash all before it. */
export interface RowId {
  readonly first: number;
  /** A character for each byte. Every loaded season keeps one, and a `Buffer` would keep its whole pool alive. */
  readonly hash: string;
}

/** An index entry: a record filed under a 53-bit index key, which its table calls `tag`. */
export interface IndexEntry {
  readonly tag: number;
  readonly record: number;
  /** In an append: files it under this stream, and not the append's own. */
  readonly stream?: number;
}

/** One entry of the catalog. A deleted one stays, with no body, so that other nodes see it go. */
export interface Document {
  readonly kind: string;
  readonly key: string;
  /** JSON text. */
  readonly body: string | null;
  /** When background work on it is due. */
  readonly dueAt: number | null;
  /** From one counter for the whole catalog, and never visible before a lower one. */
  readonly revision: number;
}

export interface DocumentChange extends Pick<Document, "kind" | "key" | "body"> {
  readonly dueAt?: number | null;
  /** The revision that it must have now; 0 when it must be absent or deleted. Left out, anything goes. */
  readonly expect?: number;
  /** Only `expect` is checked, and the document stays as it is. */
  readonly checkOnly?: true;
}

/** Happens whole or not at all. */
export interface Append {
  readonly stream: number;
  /** The stream's last row. Undefined starts the stream. */
  readonly parent: RowId | undefined;
  readonly rows: readonly LedgerRow[];
  /** How much of the catalog it was decided on: see `fence`. Left out, no fence stops it. */
  readonly revision?: number;
  readonly indexEntries?: readonly IndexEntry[];
  /** If an `expect` among them is not met, the append does not happen. */
  readonly documents?: readonly DocumentChange[];
  /** Erasure: new personal parts for earlier rows. The stream's checkpoints go with the old ones. */
  readonly rewrites?: readonly Pick<LedgerRow, "first" | "personal">[];
  /** Erasure: what becomes of the season's table. Left out, `rewrites` void that of the append's own stream. */
  readonly table?: TableChange;
  /** If any append of the same call is refused, so are all. Their documents must expect nothing. */
  readonly together?: boolean;
  /** Its append must have no documents. */
  readonly sequel?: Sequel;
}

/**
 * Rows for another stream, which go into the transaction of an append that is accepted. They are made from that stream's
 * last row while other sequels wait, so writers that share the stream take turns where appends would race.
 */
export interface Sequel {
  readonly stream: number;
  /** It is asked of one of the call's sequels to the stream, and given them all. A transaction may be tried again. */
  rowsAfter(last: StoredRow, all: readonly this[]): readonly LedgerRow[];
}

export interface Ledger {
  /**
   * Appends to several streams with one sync. False means that the parent was not the stream's head, that the
   * append is behind the fence, or that a document has changed. That costs the other streams nothing.
   * After a throw, any append may or may not have happened: read the heads.
   */
  append(appends: readonly Append[]): Promise<boolean[]>;
  /** Once this resolves, no append with a lower `revision` can happen, however long its writer has stood still. */
  fence(revision: number): Promise<void>;
  /** Up to `limit` rows in order, from the one that starts at or after record `from`. */
  rows(stream: number, from: number, limit: number): Promise<StoredRow[]>;
  /** Like `rows`, for finding players' first records. It may leave out the texts of a row that has none. */
  arrivals(stream: number, from: number, limit: number): Promise<RowTexts[]>;
  /** The rows that hold these records, in order, each once. */
  rowsHolding(stream: number, records: readonly number[]): Promise<StoredRow[]>;
  /** The last row of each stream. */
  heads(streams: readonly number[]): Promise<(RowId | undefined)[]>;
  /** The first row with a greater version, or committed later. Neither ever falls along a stream. */
  firstRowAfter(stream: number, bound: { version: number } | { committedAt: number }): Promise<LedgerRow | undefined>;
  /** The records filed under any of these index keys, in order: up to `limit`, after record `after`. */
  indexEntries(stream: number, indexKeys: readonly number[], after?: number, limit?: number): Promise<IndexEntry[]>;
  /** The records filed under one index key, newest first: up to `limit`, before record `before`. */
  indexedBefore(stream: number, indexKey: number, before: number, limit: number): Promise<number[]>;
  /** Drops a stream's rows, index entries, checkpoints and table, a little at a time. */
  drop(stream: number): Promise<void>;
}

/** Stops a write that was worked out at revision `since`, if a document of this kind that changed later conflicts with it. */
export interface WriteGuard {
  readonly kind: string;
  readonly since: number;
  conflicts(changed: Document): boolean;
}

export interface Documents {
  /** All or none. Gives each change's revision, or undefined if an `expect` was not met. */
  write(changes: readonly DocumentChange[]): Promise<number[] | undefined>;
  /** All or none. False if the guard stopped it, or an `expect` was not met. */
  writeUnless(changes: readonly DocumentChange[], guard: WriteGuard): Promise<boolean>;
  /** Deleted documents are left out here, in `list` and in `due`. */
  get(kind: string, key: string): Promise<Document | undefined>;
  /** In the byte order of their keys. */
  list(kind: string, range: { prefix?: string; after?: string; limit: number }): Promise<Document[]>;
  /** Those of these kinds with a greater revision, in order, deleted ones too. */
  changedSince(kinds: readonly string[], revision: number, limit: number): Promise<Document[]>;
  /** No visible document has a greater revision, and every later change will. */
  latestRevision(): Promise<number>;
  /** Those due at or before `now`, the longest overdue first. */
  due(kind: string, now: number, limit: number): Promise<Document[]>;
  /** Removes a document and leaves no trace of its key. Other nodes are not told. */
  purge(kind: string, key: string): Promise<void>;
  /** Reserves `count` consecutive ids that are never given out again, and returns the first. */
  reserveIds(count: number): Promise<number>;
}

/** A checkpoint is numbered parts, tied to the record count that it stands for. It exists once it is sealed. */
export interface Checkpoints {
  putPart(stream: number, records: number, part: number, bytes: Uint8Array): Promise<void>;
  /** Stores the header, and drops the stream's older checkpoints. */
  seal(stream: number, records: number, header: Uint8Array): Promise<void>;
  newest(stream: number): Promise<{ records: number; header: Uint8Array } | undefined>;
  part(stream: number, records: number, part: number): Promise<Uint8Array | undefined>;
  /** Hides the stream's checkpoints, and any of up to `records` that are yet to be written, until the scrub deletes them. */
  void(stream: number, records: number): Promise<void>;
  /** For an erasure, which takes its players out of a voided checkpoint. Part -1 is the header. */
  voidedPart(stream: number, records: number, part: number): Promise<Uint8Array | undefined>;
  replaceVoidedPart(stream: number, records: number, part: number, bytes: Uint8Array): Promise<void>;
  /** Brings a voided checkpoint back with a new header. False if it has been deleted meanwhile. */
  revive(stream: number, records: number, header: Uint8Array): Promise<boolean>;
  drop(stream: number): Promise<void>;
}

export interface Store {
  /** Whether other processes may write too. */
  readonly shared: boolean;
  readonly ledger: Ledger;
  readonly sealing: Sealing;
  readonly documents: Documents;
  readonly checkpoints: Checkpoints;
  readonly tables: SeasonTables;
  readonly playerIndex: PlayerIndex;
  /** Only a shared store has one. */
  readonly cluster: Cluster | undefined;
  /** Makes sure that bytes which were replaced or deleted are gone from the database's files, where it can. */
  scrub(): Promise<void>;
  /** While it is held, the store spends no time on giving disk back. */
  holdUpkeep(isHeld: boolean): void;
  /** The size of each stream's rows as they were written, which says how long a replay takes. Sealing leaves it as it is. */
  ledgerBytes(streams: readonly number[]): Promise<number[]>;
  close(): Promise<void>;
}
