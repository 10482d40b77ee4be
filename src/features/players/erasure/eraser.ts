/**
 * Files erasure requests, and works through them. One node does so, since a stand-in is made from a neighbour's id. The
 * requests that are waiting share one fence, one pass over the seasons, and one scrub.
 */

import { groupBy } from "../../../contract/group-by.ts";
import { coalesce, type Engine, sleep, WIDE_BAN } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { Document, DocumentChange } from "../../../store/store.ts";
import { emptyTrash } from "../../boards/trash.ts";
import { JOB, type Job, type JobProgress } from "../../jobs/job-runner.ts";
import type { Placement } from "../../placement.ts";
import { playerSeasons } from "../lookup/player-seasons.ts";
import { profileWriterOf } from "../profile-writer.ts";
import { type Erasure, eraseFromSeasons, refuseIfStopping } from "./every-season.ts";
import {
  advance,
  BATCH_ERASURE,
  ERASURE,
  type Erasing,
  type PendingErasure,
  playerIdsOf,
  requestChange,
  requestOf,
} from "./requests.ts";

const REQUESTS_PER_PASS = { [ERASURE]: 1000, [BATCH_ERASURE]: 4 };
const DONE_KEPT_MS = 60_000;
const RETRY_MS = 30_000;
const POLL_MS = 50;
const REPORT_EVERY_MS = 250;
/** A sound node of a cluster has heard of a tombstone by then, and so loses no commit to the fence. */
const SPREAD_MS = 200;

type Taken = Erasure & { readonly stored: Document; readonly request: Erasing };

export class Eraser {
  /** Carries out the requests that are waiting, if that falls to this node. */
  readonly work = coalesce(() => this.#work());
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #stopping: AbortSignal;

  constructor(engine: Engine, placement: Placement, stopping: AbortSignal) {
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
  }

  /** Resolves when the player is gone, with how many seasons knew them. After a throw, the work still goes on. */
  async erase(playerId: string, author: string): Promise<number> {
    const { catalog, players } = this.#engine.context;
    const key = players.keyOf(playerId);
    await this.#file([playerId], (playerIds) => [
      requestChange(ERASURE, key, { stage: "erasing", playerId, playerIds, author }),
    ]);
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

  /** Resolves once the job is stored, and the players' old results are refused. */
  async start(sent: readonly string[], author: string): Promise<Job> {
    const { clock, randomBytes } = this.#engine.context;
    const named = [...new Set(sent)];
    const job: Job = {
      id: randomBytes(12).toString("hex"),
      kind: "erasure",
      seasonId: "",
      boardId: 0,
      stream: 0,
      author,
      startedAt: clock(),
      state: "running",
      progress: { done: 0, total: 0 },
      gist: "",
      input: { players: named.length },
    };
    await this.#file(named, (playerIds) => [
      requestChange(BATCH_ERASURE, job.id, { stage: "erasing", playerIds, author }),
      { kind: JOB, key: job.id, body: JSON.stringify(job) },
    ]);
    return job;
  }

  async #file(named: readonly string[], request: (playerIds: string[]) => DocumentChange[]): Promise<void> {
    const { catalog } = this.#engine.context;
    await catalog.refresh();
    const playerIds = await this.#withLinked(named);
    await catalog.write([...request(playerIds), ...this.#tombstones(playerIds), ...this.#banRemovals(playerIds)]);
    await profileWriterOf(this.#engine).remove(playerIds);
  }

  /** Ids that were merged are one player. */
  async #withLinked(playerIds: readonly string[]): Promise<string[]> {
    const { merges } = this.#engine.context;
    const linked = await Promise.all(playerIds.filter((id) => merges.mayBeLinked(id)).map((id) => merges.idsOf(id)));
    return [...new Set([...playerIds, ...linked.flat()])];
  }

  #tombstones(playerIds: readonly string[]): DocumentChange[] {
    const { players, clock } = this.#engine.context;
    const now = clock();
    return playerIds.map((playerId) => players.erasureChange(playerId, now));
  }

  async #work(): Promise<void> {
    const { store, catalog, players } = this.#engine.context;
    const due = await this.#due();
    if (due.length === 0 || !(await this.#placement.ownsChore(ERASURE))) return;
    const requests = due.map((stored) => ({ stored, request: requestOf(stored) }));
    const expired = requests.filter(({ request }) => request.stage === "done");
    await Promise.all(expired.map(({ stored }) => store.documents.write([advance(stored, undefined)])));
    if (expired.length === due.length) return;

    // Writes that were decided before the tombstone was known must land before the search, or never.
    await catalog.refresh();
    const { fenceRevision } = players;
    if (store.shared) await sleep(SPREAD_MS);
    await store.ledger.fence(fenceRevision);
    const taken = requests.flatMap(({ stored, request }): Taken[] => {
      if (request.stage !== "erasing") return [];
      const { key, kind } = stored;
      const playerIds = playerIdsOf(request);
      return [{ stored, request, key, isBatch: kind === BATCH_ERASURE, playerIds, seasons: new Set() }];
    });
    for (const [author, erasures] of groupBy(taken, ({ request }) => request.author))
      await this.#carryOut(erasures, author);
    await this.#scrub();
  }

  async #due(): Promise<Document[]> {
    const { store, clock } = this.#engine.context;
    const lists = Object.entries(REQUESTS_PER_PASS).map(([kind, limit]) => store.documents.due(kind, clock(), limit));
    return (await Promise.all(lists)).flat();
  }

  async #carryOut(erasures: readonly Taken[], author: string): Promise<void> {
    const engine = this.#engine;
    const { catalog, store, clock } = engine.context;
    let reportedAt = clock();
    const report = async (progress: JobProgress): Promise<void> => {
      if (clock() - reportedAt < REPORT_EVERY_MS) return;
      reportedAt = clock();
      for (const { stored } of erasures)
        for (const change of await this.#jobChanges(stored, () => ({ progress })))
          await store.documents.write([change]);
    };
    try {
      for (const erasure of erasures) erasure.failure = await this.#mergeUnderWay(erasure.playerIds);
      await eraseFromSeasons(engine, { erasures, author, stopping: this.#stopping, report });
      const playerIds = erasures.flatMap((erasure) => erasure.playerIds);
      await emptyTrash(engine);
      await playerSeasons(engine).forget(playerIds);
      await profileWriterOf(engine).remove(playerIds);
      await catalog.refresh();
    } catch (error) {
      refuseIfStopping(this.#stopping);
      for (const erasure of erasures) erasure.failure ??= error as Error;
    }
    await Promise.all(erasures.map((erasure) => this.#conclude(erasure)));
    await catalog.refresh();
  }

  /** A merge copies records from one id to another, so the pass may miss some, and must be made again afterwards. */
  async #mergeUnderWay(playerIds: readonly string[]): Promise<Error | undefined> {
    const { merges } = this.#engine.context;
    const links = await Promise.all(playerIds.filter((id) => merges.mayBeMerged(id)).map((id) => merges.read(id)));
    return links.some(({ pending }) => pending) ? new Error("a merge of the player has yet to end") : undefined;
  }

  /** A request with a season that cannot be written is put off, and holds up no other. */
  async #conclude({ stored, request, playerIds, seasons, failure }: Taken): Promise<void> {
    const { store, merges, log, clock } = this.#engine.context;
    const changes = await this.#jobChanges(stored, () => ({ error: failure?.message }));
    const linked = await this.#withLinked(playerIds);
    if (linked.length > playerIds.length) {
      const added = linked.slice(playerIds.length);
      changes.push(advance(stored, { ...request, playerIds: linked }), ...this.#tombstones(added));
    } else if (failure) {
      log.warn({ erasure: stored.key }, `an erasure will be tried again: ${failure.message}`);
      changes.push(advance(stored, { ...request, failure: failure.message }, clock() + RETRY_MS));
    } else {
      const removals = [...this.#banRemovals(playerIds), ...(await merges.removals(playerIds))];
      changes.push(advance(stored, { stage: "scrubbing", seasons: seasons.size }), ...removals);
    }
    await store.documents.write(changes);
  }

  async #scrub(): Promise<void> {
    const { store, catalog, clock } = this.#engine.context;
    const due: Document[] = [];
    for (const kind of [ERASURE, BATCH_ERASURE]) for await (const page of catalog.pages(kind)) due.push(...page);
    await store.scrub();
    const finishing = due.map(async (stored) => {
      const request = requestOf(stored);
      if (request.stage !== "scrubbing") return;
      const { seasons } = request;
      const ending = await this.#jobChanges(stored, ({ input }) => ({
        state: "done",
        progress: { done: seasons, total: seasons },
        result: { ...(input as object), seasons },
        finishedAt: clock(),
      }));
      await store.documents.write([advance(stored, { stage: "done", seasons }, clock() + DONE_KEPT_MS), ...ending]);
    });
    await Promise.all(finishing);
  }

  /** The change to a request's job, if it has one that is running. */
  async #jobChanges({ kind, key }: Document, edit: (job: Job) => Partial<Job>): Promise<DocumentChange[]> {
    const stored = kind === BATCH_ERASURE ? await this.#engine.context.store.documents.get(JOB, key) : undefined;
    const job = stored && (JSON.parse(stored.body as string) as Job);
    if (!stored || job?.state !== "running") return [];
    return [{ kind: JOB, key, body: JSON.stringify({ ...job, ...edit(job) }), expect: stored.revision }];
  }

  #banRemovals(playerIds: readonly string[]): DocumentChange[] {
    const bans = playerIds.flatMap((playerId) => this.#engine.context.wideBans.ofPlayer(playerId));
    return bans.map(({ key }) => ({ kind: WIDE_BAN, key, body: null }));
  }
}
