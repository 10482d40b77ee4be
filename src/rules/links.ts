/** What links the ids of one player, apart from any season. */

export interface Merge {
  readonly mergeId: string;
  readonly from: string;
  readonly into: string;
  /** The id that the request named. It differs from `into` if it had itself been merged. */
  readonly asked: string;
  readonly reason: string;
  readonly author: string;
  readonly at: number;
}

export interface Link {
  readonly merge?: Merge;
  /** Through chains too, oldest first. */
  readonly oldIds: readonly string[];
}

export interface StoredLink extends Link {
  /** Of the document, for a compare-and-swap. 0 if there is none. */
  readonly revision: number;
  /** Some seasons may still have to take the merge. */
  readonly pending: boolean;
}
