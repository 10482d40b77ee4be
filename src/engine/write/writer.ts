import { splitByPartition } from "../../index/query/merged-view.ts";
import { Refusal, refusalOf, reject } from "../../rules/refusal.ts";
import type { Adjustment, Outcome, ScoreEvent } from "../../rules/scores/commands.ts";
import { mayBeAboutBans } from "../../rules/scores/refold.ts";
import { FUTURE_MS } from "../../rules/seasons/board.ts";
import { holds, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Context } from "../context.ts";
import type { Write, WriteOptions } from "../gateway.ts";
import { adjustmentFingerprint, findAdjustments, revertTarget } from "../ledger/ledger-index.ts";
import { isPartitioned } from "../ledger/season-log.ts";
import { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import type { Season } from "../seasons/season.ts";
import { AdjustmentIds, refusalsWithin } from "./adjustment-ids.ts";
import { Admission } from "./admission.ts";
import { BanCopier } from "./ban-copier.ts";
import { annotate, type Content } from "./commit.ts";
import { Delivery, type Result } from "./delivery.ts";
import { type Dispatch, datedAhead, SEASON_REPLACED, type Work } from "./work.ts";

/** Events and adjustments that may wait for a commit, over all boards. */
export const QUEUE_LIMIT = 200_000;
/** Seasons that one request may open for its events. */
export const OPENINGS_PER_REQUEST = 100;

const toLocalWriter: Dispatch = (board, season, partition, work) =>
  board.partitionWriter(partition).submit(season, work);

/** Takes commands to the lanes that decide them. */
export class Writer {
  dispatch: Dispatch = toLocalWriter;
  /** In a cluster, has another node's lane stand still until it is given back: a busy one would win every race. */
  borrow: ((board: Board, season: SeasonEntry, partition: number) => Promise<() => void>) | undefined;
  /** While it is set, writes are refused with it. */
  refusal: Refusal | undefined;
  readonly bans: BanCopier;
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #ids: AdjustmentIds;
  readonly #admission = new Admission(() => this.#context.committer.flush());
  #queued = 0;

  constructor(context: Context, boards: Boards) {
    this.#context = context;
    this.#boards = boards;
    this.#ids = new AdjustmentIds(context);
    this.bans = new BanCopier(context, boards, (...work) => this.dispatch(...work));
  }

  get queued(): number {
    return this.#queued + this.#admission.events;
  }

  /** Await it before unpacking a request. One that would overfill the queue goes on at once, to be refused. */
  admit(events: number, boards: number): Promise<void> | undefined {
    if (this.queued + events > QUEUE_LIMIT) return undefined;
    return this.#admission.wait(events, boards, this.#boards.countInUse);
  }

  async submit(target: string, events: readonly ScoreEvent[], options: WriteOptions): Promise<Outcome[]> {
    const [result] = await this.submitAll([{ target, events }], options);
    if (!Array.isArray(result)) throw result;
    return result;
  }

  async submitAll(writes: readonly Write[], options: WriteOptions): Promise<Result[]> {
    const results = await this.#deliver(writes, options);
    // A season may have closed, or been replaced, between routing an event and deciding it.
    const again = async ({ target, events }: Write, outcomes: Outcome[]): Promise<Result> => {
      await this.#context.catalog.refresh();
      const missed = indexesWhere(outcomes, missedSeason);
      const [result] = await this.#deliver([{ target, events: pick(events, missed) }], options);
      if (Array.isArray(result) && result.some(wasReplaced)) return refusalOf(SEASON_REPLACED);
      return Array.isArray(result) ? scatter(outcomes, missed, result) : result;
    };
    const retries = indexesWhere(results, (result) => Array.isArray(result) && result.some(missedSeason));
    const retried = retries.map((index) => again(writes[index], results[index] as Outcome[]).catch((error) => error));
    return scatter(results, retries, Promise.all(retried));
  }

  /** For ids that the service makes for one season. */
  adjust(target: string, adjustments: readonly Adjustment[], options: WriteOptions): Promise<Outcome[]> {
    return this.#adjusting(target, adjustments, (board, season) => this.#record(board, season, adjustments, options));
  }

  /** For ids that a caller chose, which count once on the whole board. */
  adjustOnce(target: string, adjustments: readonly Adjustment[], options: WriteOptions): Promise<Outcome[]> {
    return this.#adjusting(target, adjustments, (board, season) =>
      this.#ids.spend(board, season, labelOf(target) === undefined, adjustments, (home, items, token) =>
        this.#record(board, home, items, { ...options, token }),
      ),
    );
  }

  /** Takes work that another node has routed, within the same limits as this node's own. */
  async accept(board: Board, season: SeasonEntry, partition: number, work: Work): Promise<Outcome[]> {
    this.#enter(work.items.length);
    try {
      return await board.partitionWriter(partition).submit(season, work);
    } finally {
      this.#queued -= work.items.length;
    }
  }

  /** Runs something that appends, between two commits of a lane, whichever node writes it. */
  async exclusively<T>(
    board: Board,
    entry: SeasonEntry,
    partition: number,
    run: (season: Season) => Promise<T>,
  ): Promise<T> {
    const giveBack = await this.borrow?.(board, entry, partition);
    return board.partitionWriter(partition).exclusively(entry, run).finally(giveBack);
  }

  /** Appends the note that `decide` gives, if it gives one, with no write in between. It may be asked more than once. */
  annotate(
    board: Board,
    entry: SeasonEntry,
    decide: (season: Season) => Pick<Content, "note" | "documents"> | undefined,
  ): Promise<Season> {
    return this.exclusively(board, entry, 0, async (season) => {
      await annotate(this.#context, season, () => decide(season));
      return season;
    });
  }

  /** In the background: brings wide bans to all the seasons in memory. */
  copyBans(): Promise<void> {
    return this.bans.copyEverywhere();
  }

  async #adjusting(
    target: string,
    adjustments: readonly Adjustment[],
    run: (board: Board, season: SeasonEntry) => Promise<Outcome[]>,
  ): Promise<Outcome[]> {
    this.#enter(adjustments.length);
    try {
      const board = await this.#boards.get(boardOf(target));
      const outcomes = await run(board, await board.resolve(labelOf(target), "write"));
      if (outcomes.some(wasReplaced)) throw refusalOf(SEASON_REPLACED);
      if (adjustments.some(mayBeAboutBans)) await this.bans.copyAfterBan(board);
      return outcomes;
    } finally {
      this.#queued -= adjustments.length;
    }
  }

  async #record(
    board: Board,
    season: SeasonEntry,
    adjustments: readonly Adjustment[],
    options: WriteOptions & { readonly token?: number },
  ): Promise<Outcome[]> {
    // A revert may name a ban that the season has yet to copy.
    if (adjustments.some(({ kind }) => kind === "revert")) await this.bans.copyTo(board, await board.load(season));
    const all = await this.#withPlayers(board, season, adjustments);
    const refusals = isPartitioned(season) ? refusalsWithin(all) : [];
    const items = all.filter((_, i) => !refusals[i]);
    const outcomes = await this.#spread(board, season, { ...options, kind: "adjustments", items });
    let next = 0;
    return all.map((_, i) => refusals[i] ?? outcomes[next++]);
  }

  #enter(count: number): void {
    const refusal = this.#refusalOf(count);
    if (refusal) throw refusal;
    this.#queued += count;
  }

  #refusalOf(count: number): Refusal | undefined {
    if (this.refusal || this.queued + count <= QUEUE_LIMIT) return this.refusal;
    return new Refusal("queue_full", `${QUEUE_LIMIT} events are waiting to be written`);
  }

  #deliver(writes: readonly Write[], options: WriteOptions): Promise<Result[]> {
    return new Promise((resolve) => {
      const results = Array<Result>(writes.length);
      let left = writes.length;
      const settle = (index: number, result: Result): void => {
        results[index] = result;
        this.#queued -= writes[index].events.length;
        if (--left === 0) resolve(results);
      };
      if (left === 0) resolve(results);
      const horizon = this.#context.clock() + FUTURE_MS;
      for (const [index, write] of writes.entries()) {
        const refusal = this.#refusalOf(write.events.length);
        this.#queued += write.events.length;
        if (refusal) settle(index, refusal);
        else this.#route(write, options, horizon, new Delivery(index, settle));
      }
    });
  }

  /** Nearly always, one season that is already open takes all the events. */
  #route({ target, events }: Write, options: WriteOptions, horizon: number, delivery: Delivery): void {
    const board = this.#boards.get(boardOf(target), true);
    const label = labelOf(target);
    const season = board instanceof Board && seasonOfAll(board, label, events, horizon);
    if (season && !isPartitioned(season) && this.dispatch === toLocalWriter) {
      board.partitionWriter(0).send(season, eventWork(events, options), delivery);
      return;
    }
    const written = season
      ? this.#spread(board, season, eventWork(events, options))
      : this.#routeEach(board, label, events, options);
    written.then(
      (outcomes) => delivery.resolve(outcomes),
      (error) => delivery.reject(error),
    );
  }

  async #routeEach(
    found: Board | Promise<Board>,
    label: string | undefined,
    events: readonly ScoreEvent[],
    options: WriteOptions,
  ): Promise<Outcome[]> {
    const board = await found;
    const named = label === undefined ? undefined : await board.resolve(label, "write");
    const horizon = this.#context.clock() + FUTURE_MS;
    let season = named;
    const outcomes: Outcome[] = [];
    const groups = new Map<number, { season: SeasonEntry; indexes: number[] }>();
    const limit = board.seasons.length + OPENINGS_PER_REQUEST;
    for (const [i, { completedAt: time }] of events.entries()) {
      if (!named && !(season && holds(season, time)) && time <= horizon)
        season = board.holding(time) ?? (board.seasons.length < limit ? await board.openHolding(time) : undefined);
      if (time > horizon) outcomes[i] = datedAhead("invalid_event", "completed_at", time);
      else if (!season)
        outcomes[i] = reject("wrong_season", `no season of ${board.name} holds completed_at ${timeText(time)}`);
      else if (groups.has(season.stream)) groups.get(season.stream)?.indexes.push(i);
      else groups.set(season.stream, { season, indexes: [i] });
    }
    await Promise.all(
      [...groups.values()].map(({ season: to, indexes }) =>
        scatter(outcomes, indexes, this.#spread(board, to, eventWork(pick(events, indexes), options))),
      ),
    );
    return outcomes;
  }

  async #spread(board: Board, season: SeasonEntry, work: Work): Promise<Outcome[]> {
    const { partitions } = season.rules;
    if (partitions === 1) return this.dispatch(board, season, 0, work);
    const outcomes: Outcome[] = [];
    const shares = splitByPartition(
      work.items.map((item) => item.playerId ?? ""),
      board.entry.seed,
      partitions,
    );
    const written = shares.map((indexes, partition) => {
      const share = { ...work, items: pick<unknown>(work.items, indexes) } as Work;
      return indexes.length > 0 && scatter(outcomes, indexes, this.dispatch(board, season, partition, share));
    });
    return Promise.all(written).then(() => outcomes);
  }

  /** A revert names no player, but goes to the partition of the player that its target is about. */
  async #withPlayers(board: Board, season: SeasonEntry, adjustments: readonly Adjustment[]): Promise<Adjustment[]> {
    const { seed } = board.entry;
    const targetIds = adjustments.flatMap((item) =>
      item.kind === "revert" && item.playerId === undefined ? [item.targetId] : [],
    );
    const stored = await findAdjustments(this.#context.ledger, season, seed, targetIds);
    const earlier = new Map<string, string | undefined>();
    return adjustments.map((item) => {
      let { playerId } = item;
      if (item.kind === "revert" && playerId === undefined) {
        const candidates = stored.get(adjustmentFingerprint(item.targetId, seed)) ?? [];
        playerId = revertTarget(candidates, item)?.record.adjustment?.playerId ?? earlier.get(item.targetId);
      }
      if (!earlier.has(item.adjustmentId)) earlier.set(item.adjustmentId, playerId);
      return item.kind === "revert" ? { ...item, playerId } : item;
    });
  }
}

function seasonOfAll(
  board: Board,
  label: string | undefined,
  events: readonly ScoreEvent[],
  horizon: number,
): SeasonEntry | undefined {
  const season = label === undefined ? board.holding(events[0]?.completedAt) : board.named(label);
  if (!season) return undefined;
  for (const { completedAt } of events) {
    if (!(completedAt <= horizon) || (label === undefined && !holds(season, completedAt))) return undefined;
  }
  return season;
}

function eventWork(items: readonly ScoreEvent[], { writer, rank, replay }: WriteOptions): Work {
  return { kind: "events", items, writer, rank, replay };
}

function missedSeason(outcome: Outcome): boolean {
  return outcome.status === "rejected" && (outcome.code === "wrong_season" || wasReplaced(outcome));
}

function wasReplaced(outcome: Outcome): boolean {
  return outcome.status === "rejected" && outcome.code === SEASON_REPLACED.code;
}

function indexesWhere<T>(items: readonly T[], test: (item: T) => boolean): number[] {
  return [...items.keys()].filter((index) => test(items[index]));
}

function pick<T>(items: readonly T[], indexes: readonly number[]): T[] {
  return indexes.map((index) => items[index]);
}

async function scatter<T>(all: T[], indexes: readonly number[], share: T[] | Promise<T[]>): Promise<T[]> {
  for (const [i, item] of (await share).entries()) all[indexes[i]] = item;
  return all;
}
