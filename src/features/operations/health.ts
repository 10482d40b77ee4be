import { perEngine } from "../per-engine.ts";

/** What background work has found, for the metrics. */
export interface Health {
  /** How far this node's clock is ahead of a shared database's. */
  clockSkewMs: number;
  /** The listed deliveries that were given up, by webhook. Only the node that delivers counts them. */
  readonly failedDeliveries: Map<string, number>;
}

export const healthOf = perEngine((): Health => ({ clockSkewMs: 0, failedDeliveries: new Map() }));
