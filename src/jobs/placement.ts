/** Says which node does a piece of background work. It only keeps nodes out of each other's way: races stay safe. */
export interface Placement {
  /** Whether this node looks after a board: closes its seasons, writes its checkpoints, runs its jobs. */
  ownsBoard(boardId: number): Promise<boolean>;
  /** Whether this node does a chore that belongs to no board, such as delivering webhooks. */
  ownsChore(name: string): Promise<boolean>;
}

export const ALONE: Placement = { ownsBoard: async () => true, ownsChore: async () => true };
