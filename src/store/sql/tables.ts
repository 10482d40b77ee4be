import type { SqlTable } from "./database.ts";

/** `total_bytes` is the size of the stream up to and including the row, as it was written. */
export const LEDGER: SqlTable = {
  name: "rankledger_ledger",
  columns: {
    stream: "integer",
    first_record: "integer",
    version: "integer",
    committed_at: "integer",
    total_bytes: "integer",
    hash: "bytes",
    digest: "bytes",
    facts: "bytes",
    personal: "bytes",
  },
  keyLength: 2,
  onConflict: "fail",
};

/** Sealed rows. A block is filed under the first record of its last row. */
export const BLOCKS: SqlTable = {
  name: "rankledger_blocks",
  columns: { stream: "integer", last_row: "integer", part: "integer", bytes: "bytes" },
  keyLength: 3,
  onConflict: "fail",
};

export const LEDGER_INDEX: SqlTable = {
  name: "rankledger_marks",
  columns: { stream: "integer", tag: "integer", record: "integer" },
  keyLength: 3,
  onConflict: "skip",
};

/** Keys are UTF-8 bytes, since as text they would sort by locale and could not hold U+0000. */
export const DOCUMENTS: SqlTable = {
  name: "rankledger_documents",
  columns: { kind: "text", key: "bytes", revision: "integer", due_at: "integer", body: "text" },
  keyLength: 2,
  onConflict: "replace",
};

export const CHECKPOINTS: SqlTable = {
  name: "rankledger_checkpoints",
  columns: { stream: "integer", records: "integer", part: "integer", bytes: "bytes" },
  keyLength: 3,
  onConflict: "replace",
};

/** A stream's checkpoints of up to this many records are from before an erasure. */
export const VOIDED_CHECKPOINTS: SqlTable = {
  name: "rankledger_voided_checkpoints",
  columns: { stream: "integer", up_to: "integer" },
  keyLength: 1,
  onConflict: "replace",
};

export const COUNTERS: SqlTable = {
  name: "rankledger_counters",
  columns: { name: "text", value: "integer" },
  keyLength: 1,
  onConflict: "replace",
};
