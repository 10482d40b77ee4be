/** What a node of a cluster knows of its own state, for the status page and metrics. */
export interface ClusterReport {
  readonly node: string;
  /** Live nodes that take writes. */
  readonly writers: number;
  /** The share of all leases that this node holds, from 0 to 1. */
  readonly leaseShare: number;
  /** How far the season that is furthest behind may be from the ledger. */
  readonly lagSeconds: number;
  /** Loaded seasons whose ledger has commits that are missing, damaged or in no version. */
  readonly gaps: number;
}

/** The live nodes that take writes. A reader listens for no other node, and so is not among them. */
export interface Peers {
  readonly self: string;
  ids(): string[];
  /** Has one of them, or this node, answer an operation that is outside the contract. It must answer quickly. */
  ask(nodeId: string, operation: "checkCopy" | "memoryInUse", input: object): Promise<unknown>;
}

/** Who holds what under `--copies`. */
export interface CopiesReport {
  readonly wanted: number;
  /** For each node, the share of all partitions and plain boards that it serves, from 0 to 1. */
  readonly shares: ReadonlyMap<string, number>;
  /** The share of them that fewer nodes serve than are wanted. */
  readonly shortShare: number;
  /** The nodes that serve a partition now, its writer first. */
  holdersOf(boardId: number, partition: number): string[];
}

/** Says which node does a piece of background work. It only keeps nodes out of each other's way: races stay safe. */
export interface Placement {
  /** Whether this node looks after a board: closes its seasons, writes its checkpoints, runs its jobs. */
  ownsBoard(boardId: number): Promise<boolean>;
  /** Whether this node does a chore that belongs to no board, such as delivering webhooks. */
  ownsChore(name: string): Promise<boolean>;
  /** Only in a cluster. */
  report?(): ClusterReport;
  readonly peers?: Peers;
  copies?(): CopiesReport | undefined;
}

export const ALONE: Placement = { ownsBoard: async () => true, ownsChore: async () => true };
