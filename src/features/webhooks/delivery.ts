/** What a webhook is told, and the state of one attempt to tell it, as they are stored. */

interface About {
  readonly seasonId: string;
  readonly version: number;
}

export interface SnapshotNews extends About {
  readonly type: "season.frozen" | "season.final" | "season.revised";
  readonly revision: number;
  readonly totalPlayers: number;
  readonly sha256: string;
}

/** Names the player by number. Their id is looked up when the notice is sent, so none is stored. */
export interface LeaderNews extends About {
  readonly type: "leader.changed";
  readonly stream: number;
  readonly player: number;
  /** JSON text. */
  readonly score: string;
}

export type News = SnapshotNews | LeaderNews;

/** One notice for one webhook. Its document is due at the next attempt while it is pending, and afterwards at its removal. */
export interface Delivery {
  readonly id: string;
  readonly news: News;
  readonly state: "pending" | "delivered" | "failed";
  readonly attempts: number;
  /** How many of `attempts` were made before the retries last started over. */
  readonly earlierAttempts?: number;
  readonly createdAt: number;
  /** When it was last attempted, finished or started over. */
  readonly changedAt?: number;
  readonly lastError?: string;
}

export interface Scheduled {
  readonly delivery: Delivery;
  readonly dueAt: number;
}
