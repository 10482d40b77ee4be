import { perEngine } from "../per-engine.ts";

export interface AuditCounts {
  /** Since this node started: samples, freezes, verifies and rebuilds that found a difference. */
  failures: number;
  /** The rebuilds under way on this node, in ledger records. */
  readonly rebuilds: Set<{ done: number; total: number }>;
}

export const auditCounts = perEngine((): AuditCounts => ({ failures: 0, rebuilds: new Set() }));
