export interface ClusterNode {
  readonly id: string;
  /** Where the other nodes reach it. */
  readonly url: string;
  readonly writes: boolean;
}

export interface Heartbeat {
  /** The live nodes, this one among them, by id. */
  readonly nodes: readonly ClusterNode[];
  /** The node was taken for dead since its last answered heartbeat. It is alive again, and holds no lease from before. */
  readonly lapsed: boolean;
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
}
