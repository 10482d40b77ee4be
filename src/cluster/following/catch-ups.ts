import type { Context } from "../../engine/context.ts";
import { catchUp } from "../../engine/ledger/replay.ts";
import { coalesce } from "../../engine/pacer.ts";
import { Damage } from "../../store/ledger/row-reader.ts";

/** A season this far behind reports its own staleness, and stops lowering the freshness of the node's other seasons. */
const BEHIND_AFTER_MS = 500;
const RETRY_MS = 1000;

interface PendingCatchUp {
  /** When the season was last known to be up to date. */
  since: number;
  readonly run: () => Promise<void>;
  /** The run that covers the most recent request. */
  latest: Promise<void>;
  failure: { at: number; damaged: boolean } | undefined;
}

/**
 * Applies other nodes' commits to the loaded seasons. A season that cannot catch up stays at its last whole version.
 */
export class CatchUps {
  readonly #context: Context;
  readonly #pending = new Map<number, PendingCatchUp>();
  /** By stream, since when a season has had a partition whose rows are missing, or are in no version yet. */
  #faulty: ReadonlyMap<number, number> = new Map();
  #marked = new Set<number>();
  /** The streams that are to be caught up once they have been loaded. */
  readonly #loads = new Set<number>();

  constructor(context: Context) {
    this.#context = context;
  }

  get gaps(): number {
    const damaged = [...this.#pending].flatMap(([stream, { failure }]) => (failure?.damaged ? [stream] : []));
    return new Set([...damaged, ...this.#faulty.keys()]).size;
  }

  /** When the season that is furthest behind was last up to date. */
  get oldest(): number {
    return [...this.#pending.values()].reduce((oldest, { since }) => Math.min(oldest, since), Infinity);
  }

  isDamaged(stream: number): boolean {
    return this.#pending.get(stream)?.failure?.damaged ?? false;
  }

  /** Starts a catch-up for a stream that has grown. `caughtUpAt` is when this node was last up to date. */
  request(stream: number, caughtUpAt: number): void {
    const { loadedSeasons, spread } = this.#context;
    loadedSeasons.tables.close(stream);
    if (!loadedSeasons.peekPart(stream) && !loadedSeasons.loading(stream) && !spread.peek(stream)) return;
    const pending = this.#pending.get(stream) ?? {
      since: caughtUpAt,
      run: coalesce(() => this.#run(stream)),
      latest: Promise.resolve(),
      failure: undefined,
    };
    this.#pending.set(stream, pending);
    if (!pending.failure?.damaged) this.#start(stream, pending, caughtUpAt);
  }

  /** Resolves once the catch-ups requested so far for this stream are applied. */
  async finished(stream: number): Promise<void> {
    await this.#pending.get(stream)?.latest;
  }

  /** Like `finished`, for every season. It never rejects: `review` marks a season that failed as behind. */
  async allFinished(): Promise<void> {
    await Promise.allSettled([...this.#pending.values()].map((pending) => pending.latest));
  }

  /** The streams of a board that have yet to catch up, and can. */
  pendingOf(boardId: number): number[] {
    const { loadedSeasons, spread } = this.#context;
    const boardOf = (stream: number): number | undefined =>
      (spread.peek(stream) ?? loadedSeasons.peekPart(stream))?.entry.boardId;
    return [...this.#pending.keys()].filter((stream) => boardOf(stream) === boardId && !this.isDamaged(stream));
  }

  setFaulty(seasons: ReadonlyMap<number, number>): void {
    this.#faulty = seasons;
  }

  /**
   * Retries failed catch-ups and marks the seasons that are behind. Returns when all the others were last up to date.
   */
  review(observedAt: number): number {
    const now = this.#context.clock();
    const behind = new Map(this.#faulty);
    let caughtUpAt = observedAt;
    for (const [stream, pending] of this.#pending) {
      const { since, failure } = pending;
      if (failure && Math.abs(now - failure.at) >= RETRY_MS) {
        failure.at = now;
        this.#start(stream, pending, observedAt);
      }
      if (observedAt - since < BEHIND_AFTER_MS) caughtUpAt = Math.min(caughtUpAt, since);
      else behind.set(stream, Math.min(since, behind.get(stream) ?? since));
    }
    for (const stream of [...this.#marked, ...behind.keys()]) this.#mark(stream, behind.get(stream));
    this.#marked = new Set(behind.keys());
    return caughtUpAt;
  }

  #start(stream: number, pending: PendingCatchUp, caughtUpAt: number): void {
    const run = pending.run();
    pending.latest = run;
    const succeed = (): void => {
      pending.failure = undefined;
      pending.since = Math.max(pending.since, caughtUpAt);
      if (pending.latest === run) this.#pending.delete(stream);
    };
    const fail = (error: Error): void => {
      const { log, loadedSeasons, clock } = this.#context;
      const damaged = error instanceof Damage;
      if (damaged && !pending.failure?.damaged)
        log.error({ season: loadedSeasons.peekPart(stream)?.seasonId }, error.message);
      pending.failure = { at: clock(), damaged };
    };
    run.then(succeed, fail);
  }

  async #run(stream: number): Promise<void> {
    const { loadedSeasons, spread, clock } = this.#context;
    // A load that is under way may have read its last row before the commit.
    const loading = loadedSeasons.loading(stream)?.catch(() => {});
    // Where other nodes hold the season, its reads and writes go on while it is loaded here.
    if (!spread.holders) await loading;
    else if (loading && !this.#loads.has(stream)) {
      this.#loads.add(stream);
      void loading.then(() => this.#loads.delete(stream) && this.request(stream, clock()));
    }
    await (spread.peek(stream) ? this.#refreshSpread(stream) : this.#catchUpLoaded(stream));
  }

  /** It catches up the partitions that are held here too. */
  async #refreshSpread(stream: number): Promise<void> {
    const { spread } = this.#context;
    await spread
      .peek(stream)
      ?.refresh()
      .catch((error) => (spread.peek(stream) ? Promise.reject(error) : this.#catchUpLoaded(stream)));
  }

  async #catchUpLoaded(stream: number): Promise<void> {
    const { loadedSeasons, store } = this.#context;
    for (let season = loadedSeasons.peekPart(stream); season; season = loadedSeasons.peekPart(stream)) {
      try {
        await catchUp(store.ledger, season);
      } catch (error) {
        if (!season.disposed) throw error;
      }
      if (!season.disposed) return;
    }
  }

  #mark(stream: number, behindSince: number | undefined): void {
    this.#context.spread.markBehind(stream, behindSince);
    const season = this.#context.loadedSeasons.peekPart(stream);
    if (!season || season.behindSince === behindSince) return;
    season.behindSince = behindSince;
    season.redescribe();
  }
}
