/**
 * An erasure is a request in the catalog that goes through three stages, so that it ends whatever crashes:
 *
 *     erasing     holds the player's id, and is written with the tombstone
 *     scrubbing   the id is in no row any more, but may be in the database's free space
 *     done        kept for a moment, for whoever waits for the answer
 *
 * One node works through them, one player at a time, since a stand-in is made from a neighbour's id.
 */
import { type Engine, sleep, WIDE_BAN } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { Document, DocumentChange } from "../../../store/store.ts";
import { emptyTrash } from "../../boards/trash.ts";
import type { Placement } from "../../placement.ts";
import { profileWriterOf } from "../profile-writer.ts";
import { eraseFromSeasons, refuseIfStopping } from "./every-season.ts";

const ERASURE = "erasure";
const REQUESTS_PER_SCRUB = 100;
const DONE_KEPT_MS = 60_000;
const RETRY_MS = 30_000;
const POLL_MS = 100;
/** A sound node of a cluster has heard of a tombstone by then, and so loses no commit to the fence. */
const SPREAD_MS = 1000;

interface Erasing {
  readonly stage: "erasing";
  readonly playerId: string;
  readonly author: string;
  /** Why the last try did not end. */
  readonly failure?: string;
}

type PendingErasure = Erasing | { readonly stage: "scrubbing" | "done"; readonly seasons: number };

export class Eraser {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #stopping: AbortSignal;
  #working: Promise<void> | undefined;

  constructor(engine: Engine, placement: Placement, stopping: AbortSignal) {
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
  }

  /** Resolves when the player is gone, with how many seasons knew them. After a throw, the work still goes on. */
  async erase(playerId: string, author: string): Promise<number> {
    const { catalog, players, clock } = this.#engine.context;
    const key = players.keyOf(playerId);
    await catalog.refresh();
    await catalog.write([
      requestChange(key, { stage: "erasing", playerId, author }, 0),
      players.erasureChange(playerId, clock()),
      ...this.#catalogRemovals(playerId),
    ]);
    await profileWriterOf(this.#engine).remove([playerId]);
    for (; ; await sleep(POLL_MS)) {
      await this.work();
      const stored = await catalog.documents.get(ERASURE, key);
      const request: PendingErasure = stored ? requestOf(stored) : { stage: "done", seasons: 0 };
      if (request.stage === "done") return request.seasons;
      if (request.stage === "erasing" && request.failure !== undefined)
        throw new Refusal("unavailable", `the erasure is not complete, and will be tried again: ${request.failure}`);
      refuseIfStopping(this.#stopping);
    }
  }

  /** Carries out the requests that are waiting, if that falls to this node. */
  work(): Promise<void> {
    this.#working ??= this.#work().finally(() => {
      this.#working = undefined;
    });
    return this.#working;
  }

  async #work(): Promise<void> {
    const { store, catalog, players, clock } = this.#engine.context;
    const due = await store.documents.due(ERASURE, clock(), REQUESTS_PER_SCRUB);
    if (due.length === 0 || !(await this.#placement.ownsChore(ERASURE))) return;
    const expired = due.filter((stored) => requestOf(stored).stage === "done");
    if (expired.length > 0) await store.documents.write(expired.map((stored) => advance(stored, undefined)));
    if (expired.length === due.length) return;

    // Writes that were decided before the tombstone was known must land before the search, or never.
    await catalog.refresh();
    const { erasedRevision } = players;
    if (store.shared) await sleep(SPREAD_MS);
    await store.ledger.fence(erasedRevision);
    for (const stored of due) {
      const request = requestOf(stored);
      if (request.stage === "erasing")
        await this.#carryOut(stored, request).catch((error) => this.#putOff(stored, request, error));
    }
    await this.#scrub();
  }

  /** A season that cannot be written holds up no other player's erasure. */
  async #putOff(stored: Document, request: Erasing, error: Error): Promise<void> {
    const { store, log, clock } = this.#engine.context;
    refuseIfStopping(this.#stopping);
    log.warn({ erasure: stored.key }, `an erasure will be tried again: ${error.message}`);
    await store.documents.write([advance(stored, { ...request, failure: error.message }, clock() + RETRY_MS)]);
  }

  async #scrub(): Promise<void> {
    const { store, clock } = this.#engine.context;
    const due = await store.documents.due(ERASURE, clock(), REQUESTS_PER_SCRUB * 2);
    await store.scrub();
    const finishing = due.map(async (stored) => {
      const request = requestOf(stored);
      if (request.stage !== "scrubbing") return;
      await store.documents.write([advance(stored, { ...request, stage: "done" }, clock() + DONE_KEPT_MS)]);
    });
    await Promise.all(finishing);
  }

  async #carryOut(stored: Document, { playerId, author }: Erasing): Promise<void> {
    const { catalog } = this.#engine.context;
    const seasons = await eraseFromSeasons(this.#engine, playerId, { key: stored.key, author }, this.#stopping);
    await emptyTrash(this.#engine);
    await profileWriterOf(this.#engine).remove([playerId]);
    await catalog.refresh();
    await catalog.write([advance(stored, { stage: "scrubbing", seasons }), ...this.#catalogRemovals(playerId)]);
  }

  #catalogRemovals(playerId: string): DocumentChange[] {
    return this.#engine.context.wideBans.ofPlayer(playerId).map(({ key }) => ({ kind: WIDE_BAN, key, body: null }));
  }
}

function requestOf({ body }: Document): PendingErasure {
  return JSON.parse(body as string) as PendingErasure;
}

function requestChange(key: string, request: PendingErasure | undefined, dueAt: number): DocumentChange {
  return { kind: ERASURE, key, body: request ? JSON.stringify(request) : null, dueAt: request ? dueAt : null };
}

/** Moves a request to another stage, unless the erasure has been asked for again meanwhile and so starts over. */
function advance(stored: Document, request: PendingErasure | undefined, dueAt = 0): DocumentChange {
  return { ...requestChange(stored.key, request, dueAt), expect: stored.revision };
}
