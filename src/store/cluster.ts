export interface ClusterNode {
  readonly id: string;
  /** Where the other nodes reach it. */
  readonly url: string;
  readonly writes: boolean;
  /** Whether its clock is far from the database's. */
  readonly clockIsOff?: boolean;
  /** Its `--copies`. Undefined if it holds everything. */
  readonly copies?: number;
  /** With `copies`: the slots whose partitions it is ready to serve, as text. */
  readonly serves?: string;
}

export interface Heartbeat {
  /** The live nodes, this one among them, by id. */
  readonly nodes: readonly ClusterNode[];
  /** The node was taken for dead since its last answered heartbeat. It is alive again, and holds no lease from before. */
  readonly lapsed: boolean;
}

/**
 * A position in the commit feed. Each source, which is one writer on one node, gives its commits sequence numbers with
 * no gaps.
 */
export interface FeedPosition {
  readonly source: string;
  readonly number: number;
}

/** What one poll of the database saw. */
export interface Observation {
  /** The time of the poll, by the database's clock. */
  readonly time: number;
  /** The live nodes, by id. */
  readonly nodes: readonly ClusterNode[];
  /** Since when some node has been alive without a break. */
  readonly servingSince: number | undefined;
  /** Each source's latest sequence number. The source that committed last comes first. */
  readonly sequences: ReadonlyMap<string, number>;
  /** The catalog's revision. */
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
  /** Marks the node as dead at once, which frees its leases. */
  leave(nodeId: string): Promise<void>;
  /** Takes the names that have no live holder, if the node is itself alive. Gives each name's holder afterwards. */
  acquire(names: readonly string[], nodeId: string): Promise<(ClusterNode | undefined)[]>;
  /** Frees those of the names that the node holds. */
  release(names: readonly string[], nodeId: string): Promise<void>;
  holders(names: readonly string[]): Promise<(ClusterNode | undefined)[]>;
  /** Polls the cluster's state with one cheap read, which never queues behind others. */
  observe(): Promise<Observation>;
  /** The streams that other nodes appended to between two observations. Undefined if that is no longer on record. */
  appendedBetween(before: Observation, after: Observation): Promise<number[] | undefined>;
  /**
   * Makes all that this node has read as durable as its own commits. A commit whose wait for a synchronous standby was
   * cut short is visible although the standby may lack it; a later one that the standby confirms covers it.
   */
  awaitReplication(): Promise<void>;
  /**
   * The position of this node's last append or `awaitReplication`. A node that has observed it can read everything that
   * this node could by then.
   */
  readonly lastPosition: FeedPosition | undefined;
}
