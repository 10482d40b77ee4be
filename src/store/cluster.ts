export interface ClusterNode {
  readonly id: string;
  /** Where the other nodes reach it. */
  readonly url: string;
  readonly writes: boolean;
  /** Its clock is far from the database's. */
  readonly clockIsOff?: boolean;
}

export interface Heartbeat {
  /** The live nodes, this one among them, by id. */
  readonly nodes: readonly ClusterNode[];
  /** The node was taken for dead since its last answered heartbeat. It is alive again, and holds no lease from before. */
  readonly lapsed: boolean;
}

/** One of a node's writes. A source numbers its writes in the order of their commits, with no gaps. */
export interface Beat {
  readonly source: string;
  readonly number: number;
}

/** The database at one moment. */
export interface Observation {
  /** By the database's clock. */
  readonly time: number;
  /** The live nodes, by id. */
  readonly nodes: readonly ClusterNode[];
  /** Since when some node has been alive without a break. */
  readonly servingSince: number | undefined;
  /** The last beat of each source, the newest first. */
  readonly beats: ReadonlyMap<string, number>;
  /** The catalog's. */
  readonly revision: number;
  /** On a standby, how far it may be behind its primary. Otherwise 0. */
  readonly lagMs: number;
}

/**
 * Who is alive and who should do what, on the database's clock. A lease lasts as long as its holder stays alive, so it
 * is never renewed. Leases only keep nodes out of each other's way: it is the ledger's parent check that keeps it safe.
 */
export interface Cluster {
  /** Keeps the node alive for `ttlSeconds` from now. */
  heartbeat(node: ClusterNode, ttlSeconds: number): Promise<Heartbeat>;
  /** Ends the node's life at once, and with it its leases. */
  leave(nodeId: string): Promise<void>;
  /** Takes the names that have no live holder, if the node is itself alive. Gives each name's holder afterwards. */
  acquire(names: readonly string[], nodeId: string): Promise<(ClusterNode | undefined)[]>;
  /** Frees those of the names that the node holds. */
  release(names: readonly string[], nodeId: string): Promise<void>;
  holders(names: readonly string[]): Promise<(ClusterNode | undefined)[]>;
  /** One cheap read, which never queues behind others. */
  observe(): Promise<Observation>;
  /** The streams that other nodes appended to between two observations. Undefined if that is no longer on record. */
  appendedBetween(before: Observation, after: Observation): Promise<number[] | undefined>;
  /**
   * Makes all that this node has read as durable as its own commits. A commit whose wait for a synchronous standby was
   * cut short is visible although the standby may lack it; a later one that the standby confirms covers it.
   */
  awaitReplication(): Promise<void>;
  /** This node's last append or `awaitReplication`. Whoever observes it can read everything that this node had by then. */
  readonly lastBeat: Beat | undefined;
}
