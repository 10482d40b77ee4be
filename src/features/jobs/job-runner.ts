/**
 * Long work on a season that outlives its request and its process. A job is a catalog document, run by the node that
 * owns its board. Every change to it is a compare-and-swap, so if two nodes run it, one stops at its next save.
 */

import { hash } from "node:crypto";
import type { Board, Engine, Table } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { DAY_MS } from "../../rules/time.ts";
import { DatabaseFailure } from "../../store/failure.ts";
import type { Placement } from "../placement.ts";

export const JOB = "job";

const JOBS_AT_ONCE = 4;
const KEPT_MS = 7 * DAY_MS;
const REPORT_EVERY_MS = 250;

export interface JobProgress {
  readonly done: number;
  readonly total: number;
}

export interface Job {
  readonly id: string;
  readonly kind: string;
  /** Empty for an erasure, which belongs to no season. The eraser runs it, and keeps its document up to date. */
  readonly seasonId: string;
  readonly boardId: number;
  readonly stream: number;
  readonly author: string;
  readonly startedAt: number;
  readonly state: "running" | "done" | "failed";
  readonly progress: JobProgress;
  /** A hash of the request, to recognise a retry after `input` has been dropped. */
  readonly gist: string;
  /** The request. It is dropped with the cursor when the job ends, since it may hold evidence. */
  readonly input?: unknown;
  readonly cursor?: unknown;
  readonly finishedAt?: number;
  readonly result?: unknown;
  readonly error?: string;
}

export interface JobRequest {
  readonly kind: string;
  readonly season: SeasonEntry;
  readonly author: string;
  readonly input?: unknown;
  /** The same key finds the same job, if `gist` is the same too. Without one, the job is always new. */
  readonly retry?: { readonly key: string; readonly gist: unknown };
}

/** What a job's code is given. Both of its calls throw when the job must stop here, so clean up in `finally`. */
export interface JobRun<Input, Cursor> {
  readonly job: Job;
  readonly board: Board;
  readonly input: Input;
  /** The last cursor that was saved, if the job is being resumed. */
  readonly cursor: Cursor | undefined;
  /** Reports progress. It may be called often, since it is stored only a few times a second. */
  report(progress: JobProgress): Promise<void>;
  /** Stores the progress and the cursor before it returns. */
  save(progress: JobProgress, cursor: Cursor): Promise<void>;
}

/** Gives the job's result, as JSON data. Whatever it did since its last save may be done again. */
export type JobKind<Input, Cursor> = (run: JobRun<Input, Cursor>) => Promise<unknown>;

export class JobRunner {
  readonly #engine: Engine;
  readonly #placement: Placement;
  readonly #stopping: AbortSignal;
  readonly #jobs: Table<Job>;
  readonly #kinds = new Map<string, JobKind<never, never>>();
  /** The jobs running here, by kind and stream. A season runs one job of a kind at a time. */
  readonly #running = new Map<string, Promise<void>>();

  private constructor(engine: Engine, placement: Placement, stopping: AbortSignal, jobs: Table<Job>) {
    this.#engine = engine;
    this.#placement = placement;
    this.#stopping = stopping;
    this.#jobs = jobs;
  }

  static async open(engine: Engine, placement: Placement, stopping: AbortSignal): Promise<JobRunner> {
    return new JobRunner(engine, placement, stopping, await engine.context.catalog.table<Job>(JOB));
  }

  register<Input, Cursor>(name: string, kind: JobKind<Input, Cursor>): void {
    this.#kinds.set(name, kind);
  }

  get(id: string): Job | undefined {
    return this.#jobs.get(id);
  }

  all(): Job[] {
    return this.#jobs.values();
  }

  async start({ kind, season, author, input, retry }: JobRequest): Promise<Job> {
    const { catalog, clock, randomBytes } = this.#engine.context;
    const { seasonId, boardId, stream } = season;
    const id = digest([kind, stream, retry?.key ?? randomBytes(16).toString("hex")]);
    const gist = digest(retry?.gist ?? null);
    const progress = { done: 0, total: 0 };
    const startedAt = clock();
    const fresh: Job = {
      id,
      kind,
      seasonId,
      boardId,
      stream,
      author,
      startedAt,
      state: "running",
      progress,
      gist,
      input,
    };
    await catalog.write([{ ...this.#jobs.change(id, fresh), expect: 0 }]);
    const job = this.#jobs.get(id) ?? fresh;
    if (job.gist !== gist)
      throw new Refusal("conflict", `that id belongs to job ${id}, which asked for something else`);
    await this.#launch(job);
    return job;
  }

  /** Resumes this node's jobs that are not running, and deletes those that ended long ago. */
  async tend(): Promise<void> {
    const { catalog, clock } = this.#engine.context;
    await this.#launchWaiting();
    const old = this.all().filter((job) => (job.finishedAt ?? Infinity) < clock() - KEPT_MS);
    if (old.length > 0 && (await this.#placement.ownsChore("jobs")))
      await catalog.write(old.map((job) => this.#jobs.swap(job.id, undefined)));
  }

  /** Resolves when no job is running here. */
  async idle(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running.values());
  }

  async #launchWaiting(): Promise<void> {
    const waiting = this.all().filter((job) => job.state === "running");
    for (const job of waiting.sort((a, b) => a.startedAt - b.startedAt)) await this.#launch(job);
  }

  async #launch({ id, kind, stream, boardId }: Job): Promise<void> {
    const slot = `${kind} ${stream}`;
    const hasRoom = (): boolean =>
      !this.#stopping.aborted && !this.#running.has(slot) && this.#running.size < JOBS_AT_ONCE;
    if (!this.#kinds.has(kind) || !hasRoom() || !(await this.#placement.ownsBoard(boardId))) return;
    const job = this.#jobs.get(id);
    if (job?.state !== "running" || !hasRoom()) return;
    const running = this.#run(job)
      .finally(() => this.#running.delete(slot))
      .then(() => this.#launchWaiting())
      .catch((error: Error) => this.#engine.context.log.warn({ job: id }, `a job was put off: ${error.message}`));
    this.#running.set(slot, running);
  }

  /** Throws if the job should be tried again later. */
  async #run(job: Job): Promise<void> {
    const { catalog, clock } = this.#engine.context;
    let latest = job;
    let claim = this.#jobs.swap(job.id, job);
    let storedAt = clock();
    const store = async (changes: Partial<Job>): Promise<void> => {
      latest = { ...latest, ...changes };
      storedAt = clock();
      const revisions = await catalog.documents.write([{ ...claim, body: JSON.stringify(latest) }]);
      await catalog.refresh();
      if (!revisions) throw new Refusal("unavailable", "another node has taken it over");
      claim = { ...claim, expect: revisions[0] };
    };
    const step = async (changes: Partial<Job>, isDue: boolean): Promise<void> => {
      if (isDue) await store(changes);
      else latest = { ...latest, ...changes };
      if (this.#stopping.aborted) throw new Refusal("unavailable", "this node is stopping");
    };
    const ending = await this.#perform(job, {
      report: (progress) => step({ progress }, clock() - storedAt >= REPORT_EVERY_MS),
      save: (progress, cursor) => step({ progress, cursor }, true),
    });
    const { total } = latest.progress;
    const progress = ending.state === "done" ? { done: total, total } : latest.progress;
    await store({ ...ending, progress, input: undefined, cursor: undefined, finishedAt: clock() });
  }

  async #perform(job: Job, steps: Pick<JobRun<never, never>, "report" | "save">): Promise<Partial<Job>> {
    try {
      const board = await this.#engine.boards.get(boardOf(job.seasonId));
      if ((await board.resolve(labelOf(job.seasonId))).stream !== job.stream)
        throw new Refusal("season_not_found", `${job.seasonId} was deleted`);
      const kind = this.#kinds.get(job.kind) as JobKind<unknown, unknown>;
      const result = await kind({ ...steps, job, board, input: job.input, cursor: job.cursor });
      return { state: "done", result };
    } catch (error) {
      if (error instanceof DatabaseFailure) throw error;
      if (error instanceof Refusal && (error.code === "unavailable" || error.code === "queue_full")) throw error;
      return { state: "failed", error: (error as Error).message };
    }
  }
}

function digest(value: unknown): string {
  return hash("sha256", JSON.stringify(value)).slice(0, 24);
}
