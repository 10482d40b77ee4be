import type { Context } from "../../engine/context.ts";
import { catchUp } from "../../engine/ledger/replay.ts";
import { coalesce } from "../../engine/pacer.ts";
import { Damage } from "../../store/ledger/row-reader.ts";

/** A season that is further behind says so itself, and no longer holds back the freshness of the others. */
const STRAGGLER_MS = 500;
const RETRY_MS = 1000;

interface PendingCatchUp {
  /** When the season was last known to have everything. */
  since: number;
  readonly run: () => Promise<void>;
  /** The run that covers the last request. */
  latest: Promise<void>;
  failure: { at: number; damaged: boolean } | undefined;
}

/** Applies other nodes' commits to the seasons in memory. A season that cannot go on stays at its last whole version. */
export class CatchUps {
  readonly #context: Context;
  readonly #backlogs = new Map<number, PendingCatchUp>();
  /** Seasons with a partition that is missing or ahead of every version, and since when. */
  #faulty: ReadonlyMap<number, number> = new Map();
  #marked = new Set<number>();

  constructor(context: Context) {
    this.#context = context;
  }

  get gaps(): number {
    const damaged = [...this.#backlogs].flatMap(([stream, { failure }]) => (failure?.damaged ? [stream] : []));
    return new Set([...damaged, ...this.#faulty.keys()]).size;
  }

  /** When the season that is furthest behind last had everything. */
  get oldest(): number {
    return [...this.#backlogs.values()].reduce((oldest, { since }) => Math.min(oldest, since), Infinity);
  }

  isDamaged(stream: number): boolean {
    return this.#backlogs.get(stream)?.failure?.damaged ?? false;
  }

  /** Says that a stream has grown since a moment at which this node had everything. */
  request(stream: number, levelAt: number): void {
    const { loadedSeasons } = this.#context;
    if (!loadedSeasons.peek(stream) && !loadedSeasons.loading(stream)) return;
    const backlog = this.#backlogs.get(stream) ?? {
      since: levelAt,
      run: coalesce(() => this.#run(stream)),
      latest: Promise.resolve(),
      failure: undefined,
    };
    this.#backlogs.set(stream, backlog);
    if (!backlog.failure?.damaged) this.#start(stream, backlog, levelAt);
  }

  /** Settles once what has been requested so far is applied. */
  async finished(stream: number): Promise<void> {
    await this.#backlogs.get(stream)?.latest;
  }

  /** Like `finished`, for every season. One that fails is marked as behind instead. */
  async allFinished(): Promise<void> {
    await Promise.allSettled([...this.#backlogs.values()].map((backlog) => backlog.latest));
  }

  setFaulty(seasons: ReadonlyMap<number, number>): void {
    this.#faulty = seasons;
  }

  /** Tries failures again and marks the seasons that are behind. Gives the time up to which the others have everything. */
  review(observedAt: number): number {
    const now = this.#context.clock();
    const behind = new Map(this.#faulty);
    let levelAt = observedAt;
    for (const [stream, backlog] of this.#backlogs) {
      const { since, failure } = backlog;
      if (failure && Math.abs(now - failure.at) >= RETRY_MS) {
        failure.at = now;
        this.#start(stream, backlog, observedAt);
      }
      if (observedAt - since < STRAGGLER_MS) levelAt = Math.min(levelAt, since);
      else behind.set(stream, Math.min(since, behind.get(stream) ?? since));
    }
    for (const stream of [...this.#marked, ...behind.keys()]) this.#mark(stream, behind.get(stream));
    this.#marked = new Set(behind.keys());
    return levelAt;
  }

  #start(stream: number, backlog: PendingCatchUp, levelAt: number): void {
    const run = backlog.run();
    backlog.latest = run;
    const succeed = (): void => {
      backlog.failure = undefined;
      backlog.since = Math.max(backlog.since, levelAt);
      if (backlog.latest === run) this.#backlogs.delete(stream);
    };
    const fail = (error: Error): void => {
      const { log, loadedSeasons, clock } = this.#context;
      const damaged = error instanceof Damage;
      if (damaged && !backlog.failure?.damaged)
        log.error({ season: loadedSeasons.peek(stream)?.seasonId }, error.message);
      backlog.failure = { at: clock(), damaged };
    };
    run.then(succeed, fail);
  }

  async #run(stream: number): Promise<void> {
    const { loadedSeasons, store } = this.#context;
    // A load that is under way may have read its last row before the commit.
    await loadedSeasons.loading(stream)?.catch(() => {});
    for (let season = loadedSeasons.peek(stream); season; season = loadedSeasons.peek(stream)) {
      try {
        await catchUp(store.ledger, season);
      } catch (error) {
        if (!season.disposed) throw error;
      }
      if (!season.disposed) return;
    }
  }

  #mark(stream: number, behindSince: number | undefined): void {
    const season = this.#context.loadedSeasons.peek(stream);
    if (!season || season.behindSince === behindSince) return;
    season.behindSince = behindSince;
    season.redescribe();
  }
}
