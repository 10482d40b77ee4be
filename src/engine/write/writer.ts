import { splitByPartition } from "../../index/query/merged-view.ts";
import { Refusal, refusalOf, reject } from "../../rules/refusal.ts";
import { type Adjustment, BATCH_ABORTED, type Outcome, type ScoreEvent } from "../../rules/scores/commands.ts";
import { mayBeAboutBans } from "../../rules/scores/refold.ts";
import { FUTURE_MS } from "../../rules/seasons/board.ts";
import { holds, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Context } from "../context.ts";
import type { WriteOptions } from "../gateway.ts";
import { adjustmentFingerprint, findAdjustments, revertTarget } from "../ledger/ledger-index.ts";
import { isPartitioned } from "../ledger/season-log.ts";
import { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import type { Season } from "../seasons/season.ts";
import { AdjustmentIds, refusalsWithin } from "./adjustment-ids.ts";
import { BanCopier } from "./ban-copier.ts";
import { annotate, type Content } from "./commit.ts";
import type { Dispatch } from "./dispatch.ts";
import { EventList } from "./event-batch.ts";
import type { Result } from "./outcome-batch.ts";
import { datedAhead, playerIdsOf, SEASON_REPLACED, type Waiter, type Work } from "./work.ts";
import { type Demand, type Ticket, WriteQueue } from "./write-queue.ts";

/** Seasons that one request may open for its events. */
export const OPENINGS_PER_REQUEST = 100;
/** A request for more boards goes to this many at a time, since each may have to be created or loaded. */
const BOARDS_AT_ONCE = 2000;

export interface ListedWrite {
  /** A season id or a bare board name. */
  readonly target: string;
  readonly events: EventList;
}

type EventOptions = WriteOptions & { readonly sharedSegments?: readonly string[] };

/** A league has one partition, so its placements are never spread. */
type SpreadWork = Exclude<Work, { kind: "placements" }>;

const toLocalWriter: Dispatch = (board, season, partition, work) =>
  board.partitionWriter(partition).submit(season, work);

/** Takes commands to the partition writers that decide them. */
export class Writer {
  dispatch: Dispatch = toLocalWriter;
  /** In a cluster, has another node's partition writer stand still until it is given back: a busy one would win every race. */
  borrow: ((board: Board, season: SeasonEntry, partition: number) => Promise<() => void>) | undefined;
  /** While it is set, writes are refused with it. */
  refusal: Refusal | undefined;
  readonly bans: BanCopier;
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #ids: AdjustmentIds;
  readonly #queue: WriteQueue;

  constructor(context: Context, boards: Boards) {
    this.#context = context;
    this.#boards = boards;
    this.#queue = new WriteQueue(() => context.uptime());
    this.#ids = new AdjustmentIds(context);
    this.bans = new BanCopier(context, boards, (...work) => this.dispatch(...work));
  }

  get queued(): number {
    return this.#queue.waiting;
  }

  /** For events that the service makes itself. */
  async submit(target: string, events: readonly ScoreEvent[], options: WriteOptions): Promise<Outcome[]> {
    const [result] = await this.write([{ target, events: EventList.of(events) }], options);
    if (!Array.isArray(result)) throw result;
    return result;
  }

  /** Takes one request's writes to their results. It never rejects: a write's failure is its result. */
  async write(writes: readonly ListedWrite[], sent: WriteOptions): Promise<Result[]> {
    const demands = writes.map(({ target, events }) => ({ board: boardOf(target), count: events.length }));
    const ticket = this.refusal ?? this.#queue.join(demands);
    if (ticket instanceof Refusal) return writes.map(() => ticket);
    try {
      const mayShare = writes.length > 1 && writes.some(({ events }) => events.hasSegments);
      const options = mayShare ? { ...sent, sharedSegments: await this.#segmentsOf(demands) } : sent;
      const results: Result[] = [];
      while (results.length < writes.length)
        results.push(...(await this.#deliver(writes.slice(results.length, results.length + BOARDS_AT_ONCE), options)));
      if (!results.some(missedAnySeason)) return results;
      return await Promise.all(results.map((result, i) => this.#routeAgain(writes[i], options, result)));
    } catch (error) {
      return writes.map(() => error as Error);
    } finally {
      this.#queue.leave(ticket);
    }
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
    const ticket = this.#join(board.name, work.items.length);
    try {
      return await board.partitionWriter(partition).submit(season, work);
    } finally {
      this.#queue.leave(ticket);
    }
  }

  /** Runs something that appends, between two commits of a partition, whichever node writes it. */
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
    const ticket = this.#join(boardOf(target), adjustments.length);
    try {
      const board = await this.#boards.get(boardOf(target));
      const outcomes = await run(board, await board.resolve(labelOf(target), "write"));
      if (outcomes.some(wasReplaced)) throw refusalOf(SEASON_REPLACED);
      if (adjustments.some(mayBeAboutBans)) await this.bans.copyAfterBan(board);
      return outcomes;
    } finally {
      this.#queue.leave(ticket);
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

  #join(board: string, count: number): Ticket {
    const ticket = this.refusal ?? this.#queue.join([{ board, count }]);
    if (ticket instanceof Refusal) throw ticket;
    return ticket;
  }

  /** The segment names that these boards declare. A board that cannot be had fails later, in its own write. */
  async #segmentsOf(demands: readonly Demand[]): Promise<string[]> {
    const { entries } = this.#boards;
    const unknown = demands.filter(({ board }) => !entries.get(board));
    while (unknown.length > 0)
      await Promise.allSettled(unknown.splice(0, BOARDS_AT_ONCE).map(({ board }) => this.#boards.get(board, true)));
    const names = new Set<string>();
    for (const { board } of demands) {
      const entry = entries.get(board);
      for (const settings of [entry?.settings, entry?.next])
        for (const name of settings?.segments ?? []) names.add(name);
    }
    return [...names];
  }

  /** A season may have closed, or been replaced, between routing an event and deciding it. */
  async #routeAgain({ target, events }: ListedWrite, options: EventOptions, first: Result): Promise<Result> {
    if (!Array.isArray(first) || !missedAnySeason(first)) return first;
    await this.#context.catalog.refresh();
    const missed = [...first.keys()].filter((i) => options.atomic || missedSeason(first[i]));
    const [result] = await this.#deliver([{ target, events: events.pick(missed) }], options);
    if (!Array.isArray(result)) return result;
    return result.some(wasReplaced) ? refusalOf(SEASON_REPLACED) : scatter(first, missed, result);
  }

  /** One waiter serves all the writes: a chain of promises for each would take several times the room of its event. */
  #deliver(writes: readonly ListedWrite[], options: EventOptions): Promise<Result[]> {
    return new Promise((resolve) => {
      const results = Array<Result>(writes.length);
      let left = writes.length;
      const settle = (result: unknown, slot: number): void => {
        if (results[slot]) return;
        results[slot] = result as Result;
        if (--left === 0) resolve(results);
      };
      const waiter = { resolve: settle, reject: settle };
      const horizon = this.#context.clock() + FUTURE_MS;
      for (let slot = 0; slot < writes.length; slot++) this.#route(writes[slot], options, horizon, waiter, slot);
    });
  }

  /** Nearly always, one season that is already open takes all the events. */
  #route(write: ListedWrite, options: EventOptions, horizon: number, waiter: Waiter<Outcome[]>, slot: number): void {
    const { target, events } = write;
    const board = this.#boards.get(boardOf(target), true);
    const label = labelOf(target);
    const season = board instanceof Board && seasonOfAll(board, label, events, horizon);
    if (season && !isPartitioned(season) && this.dispatch === toLocalWriter) {
      board.partitionWriter(0).send(season, eventWork(events, options), waiter, slot);
      return;
    }
    const written = season
      ? this.#spread(board, season, eventWork(events, options))
      : this.#routeEach(board, label, events, options);
    written.then(
      (outcomes) => waiter.resolve(outcomes, slot),
      (error) => waiter.reject(error, slot),
    );
  }

  async #routeEach(
    found: Board | Promise<Board>,
    label: string | undefined,
    events: EventList,
    options: EventOptions,
  ): Promise<Outcome[]> {
    const board = await found;
    const named = label === undefined ? undefined : await board.resolve(label, "write");
    const horizon = this.#context.clock() + FUTURE_MS;
    let season = named;
    const outcomes: Outcome[] = [];
    const groups = new Map<number, { season: SeasonEntry; indexes: number[] }>();
    const limit = board.seasons.length + OPENINGS_PER_REQUEST;
    for (let i = 0; i < events.length; i++) {
      const time = events.completedAt(i);
      if (!named && !(season && holds(season, time)) && time <= horizon)
        season = board.holding(time) ?? (board.seasons.length < limit ? await board.openHolding(time) : undefined);
      if (time > horizon) outcomes[i] = datedAhead("invalid_event", "completed_at", time);
      else if (!season)
        outcomes[i] = reject("wrong_season", `no season of ${board.name} holds completed_at ${timeText(time)}`);
      else if (groups.has(season.stream)) groups.get(season.stream)?.indexes.push(i);
      else groups.set(season.stream, { season, indexes: [i] });
    }
    if (options.atomic && outcomes.length > 0)
      return Array.from({ length: events.length }, (_, i) => outcomes[i] ?? BATCH_ABORTED);
    if (options.atomic && groups.size > 1)
      throw new Refusal(
        "invalid_request",
        `an atomic batch is for one season, and these events fall in ${groups.size}`,
      );
    await Promise.all(
      [...groups.values()].map(({ season: to, indexes }) =>
        scatter(outcomes, indexes, this.#spread(board, to, eventWork(events.pick(indexes), options))),
      ),
    );
    return outcomes;
  }

  async #spread(board: Board, season: SeasonEntry, work: SpreadWork): Promise<Outcome[]> {
    const { partitions } = season.rules;
    if (partitions === 1) return this.dispatch(board, season, 0, work);
    if (work.atomic)
      throw new Refusal("invalid_request", `${season.seasonId} has partitions, which commit apart: no batch is atomic`);
    const outcomes: Outcome[] = [];
    const written = splitByPartition(playerIdsOf(work), board.entry.seed, partitions).map((indexes, partition) => {
      const share: Work =
        work.kind === "events"
          ? { ...work, items: work.items.pick(indexes) }
          : { ...work, items: indexes.map((i) => work.items[i]) };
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
  events: EventList,
  horizon: number,
): SeasonEntry | undefined {
  const season = label === undefined ? events.length > 0 && board.holding(events.completedAt(0)) : board.named(label);
  if (!season) return undefined;
  for (let i = 0; i < events.length; i++) {
    const completedAt = events.completedAt(i);
    if (!(completedAt <= horizon) || (label === undefined && !holds(season, completedAt))) return undefined;
  }
  return season;
}

function eventWork(items: EventList, options: EventOptions): SpreadWork {
  const { writer, rank, replay, atomic, dryRun, sharedSegments } = options;
  return { kind: "events", items, writer, rank, replay, atomic, dryRun, sharedSegments };
}

function missedAnySeason(result: Result): boolean {
  return Array.isArray(result) && result.some(missedSeason);
}

function missedSeason(outcome: Outcome): boolean {
  return outcome.status === "rejected" && (outcome.code === "wrong_season" || wasReplaced(outcome));
}

function wasReplaced(outcome: Outcome): boolean {
  return outcome.status === "rejected" && outcome.code === SEASON_REPLACED.code;
}

async function scatter<T>(all: T[], indexes: readonly number[], share: T[] | Promise<T[]>): Promise<T[]> {
  for (const [i, item] of (await share).entries()) all[indexes[i]] = item;
  return all;
}
