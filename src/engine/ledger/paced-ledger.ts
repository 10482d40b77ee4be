import type { Ledger } from "../../store/store.ts";
import type { Pacer } from "../pacer.ts";

export type ReadonlyLedger = Pick<
  Ledger,
  "rows" | "rowsHolding" | "heads" | "firstRowAfter" | "indexEntries" | "indexedBefore"
>;

/** The reading half of the ledger, with the pacer by which a long read gives way to writes. */
export interface PacedLedger extends ReadonlyLedger {
  readonly pacer: Pacer;
}

export function paced(ledger: Ledger, pacer: Pacer): PacedLedger {
  return {
    pacer,
    rows: (...range) => ledger.rows(...range),
    rowsHolding: (...records) => ledger.rowsHolding(...records),
    heads: (streams) => ledger.heads(streams),
    firstRowAfter: (...bound) => ledger.firstRowAfter(...bound),
    indexEntries: (...keys) => ledger.indexEntries(...keys),
    indexedBefore: (...range) => ledger.indexedBefore(...range),
  };
}
