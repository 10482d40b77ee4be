/**
 * An erasure is a request in the catalog that goes through three stages, so that it ends whatever crashes:
 *
 *     erasing     holds the players' ids, and is written with their tombstones
 *     scrubbing   the ids are in no row any more, but may be in the database's free space
 *     done        kept for a moment, for whoever waits for the answer
 *
 * A request for one player is filed under the hash of their id. One for many is filed under the id of its job, as a kind of
 * its own, which a node of release 0.1.0 leaves alone. The job's own document never holds an id.
 */
import type { Document, DocumentChange } from "../../../store/store.ts";

export const ERASURE = "erasure";
export const BATCH_ERASURE = "batch erasure";

export interface Erasing {
  readonly stage: "erasing";
  readonly author: string;
  /** Why the last try did not end. */
  readonly failure?: string;
  /** All their ids, with those that merges link to them. */
  readonly playerIds?: readonly string[];
  /** In a request for one player: the id that was named, which is all that 0.1.0 writes and reads. */
  readonly playerId?: string;
}

export type PendingErasure = Erasing | { readonly stage: "scrubbing" | "done"; readonly seasons: number };

export function requestOf({ body }: Document): PendingErasure {
  return JSON.parse(body as string) as PendingErasure;
}

export function playerIdsOf({ playerIds, playerId }: Erasing): readonly string[] {
  return playerIds ?? [playerId as string];
}

export function requestChange(
  kind: string,
  key: string,
  request: PendingErasure | undefined,
  dueAt = 0,
): DocumentChange {
  return { kind, key, body: request ? JSON.stringify(request) : null, dueAt: request ? dueAt : null };
}

/** Moves a request to another stage, unless the erasure has been asked for again meanwhile and so starts over. */
export function advance(stored: Document, request: PendingErasure | undefined, dueAt = 0): DocumentChange {
  return { ...requestChange(stored.kind, stored.key, request, dueAt), expect: stored.revision };
}
