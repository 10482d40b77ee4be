import { splitByPartition } from "../../index/query/merged-view.ts";
import { Refusal, refusalOf, reject } from "../../rules/refusal.ts";
import { BATCH_ABORTED, type Outcome } from "../../rules/scores/commands.ts";
import { redirectEvent } from "../../rules/scores/merging.ts";
import { FUTURE_MS } from "../../rules/seasons/board.ts";
import { holds, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { timeText } from "../../rules/time.ts";
import type { Context } from "../context.ts";
import type { WriteOptions } from "../gateway.ts";
import { isPartitioned } from "../ledger/season-log.ts";
import { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import { addSpreadRanks } from "./answers.ts";
import { BoardSweep } from "./board-sweep.ts";
import { CrossPartitionCommit } from "./cross-partition.ts";
import type { Dispatch } from "./dispatch.ts";
import { EventList } from "./event-batch.ts";
import type { Result } from "./outcome-batch.ts";
import { followMerges, wasMerged } from "./redirect.ts";
import { commitSpread, type Lend } from "./spread-commit.ts";
import { datedAhead, type EventWork, playerIdsOf, SEASON_REPLACED, type Waiter, type Work } from "./work.ts";

/** Seasons that one request may open for its events. */
export const OPENINGS_PER_REQUEST = 100;
/** A request's boards are looked up this many at a time, since each may have to be created or loaded. */
const BOARDS_AT_ONCE = 1000;
/** A request for more boards waits for the sweep. */
const FEW_BOARDS = 32;

export interface ListedWrite {
  /** A season id or a bare board name. */
  readonly target: string;
  readonly events: EventList;
}

/** A request's writes. `at` and `slice` may make them anew, so whoever waits keeps this and not what they give. */
export interface ListedWrites {
  readonly length: number;
  at(index: number): ListedWrite | undefined;
  slice(): ListedWrite[];
}

type EventOptions = WriteOptions & { readonly sharedSegments?: readonly string[] };

/** A league has one partition, so its placements are never spread. */
type SpreadWork = Exclude<Work, { kind: "placements" }>;

/** How the router reaches a partition's writer, whichever node has it. */
interface PartitionAccess {
  /** It is read at each use, since a cluster replaces it. */
  readonly dispatch: Dispatch;
  readonly lend: Lend;
  exclusively<T>(board: Board, entry: SeasonEntry, partition: number, run: () => Promise<T>): Promise<T>;
}

/** Takes each event to the season that holds its time, and to the partition that holds its player. */
export class WriteRouter {
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #via: PartitionAccess;
  readonly #sweep: BoardSweep;

  constructor(context: Context, boards: Boards, via: PartitionAccess) {
    this.#context = context;
    this.#boards = boards;
    this.#via = via;
    this.#sweep = new BoardSweep(context.committer);
  }

  /** Gives a result for each write. */
  async route(writes: ListedWrites, sent: WriteOptions): Promise<Result[]> {
    const options = mayShareSegments(writes) ? { ...sent, sharedSegments: await this.#segmentsOf(writes) } : sent;
    const results = await this.#deliver(writes, options);
    if (!results.some(hasStrays)) return results;
    const settle = async (write: ListedWrite, i: number): Promise<Result> =>
      this.#followMerges(write, options, await this.#routeAgain(write, options, results[i]));
    return Promise.all(writes.slice().map(settle));
  }

  /** Gives each partition its players' share of the work. */
  async spread(board: Board, season: SeasonEntry, work: SpreadWork): Promise<Outcome[]> {
    const { partitions } = season.rules;
    if (partitions === 1) return this.#via.dispatch(board, season, 0, work);
    if (work.rank && this.#context.spread.holders)
      return addSpreadRanks(board, season, work, await this.spread(board, season, { ...work, rank: false }));
    const shares = sharesOf(board, season, work);
    if (work.kind === "events" && work.atomic && shares.length > 1)
      return this.#via.dispatch(board, season, 0, { ...work, spansPartitions: true });
    const written = shares.map(({ partition, work }) => this.#via.dispatch(board, season, partition, work));
    return gather(shares, await Promise.all(written));
  }

  readonly dispatchHere: Dispatch = (board, season, partition, work) =>
    work.kind === "events" && work.spansPartitions
      ? this.#commitAcross(board, season, work)
      : board.partitionWriter(partition).submit(season, work);

  /** Takes the partitions' writers in the order of their numbers, so that two such batches cannot wait for each other. */
  async #commitAcross(board: Board, season: SeasonEntry, work: EventWork): Promise<Outcome[]> {
    const shares = sharesOf(board, season, work);
    if (this.#context.spread.holders) return gather(shares, await commitSpread(board, season, shares, this.#via.lend));
    const holdFrom = (partition: number): Promise<Outcome[][]> =>
      partition === season.rules.partitions
        ? new CrossPartitionCommit(board, season, shares).run()
        : this.#via.exclusively(board, season, partition, () => holdFrom(partition + 1));
    return gather(shares, await holdFrom(0));
  }

  /** The segment names that these boards declare. A board that cannot be had fails later, in its own write. */
  async #segmentsOf(writes: ListedWrites): Promise<string[]> {
    const { entries } = this.#boards;
    const boards = writes.slice().map(({ target }) => boardOf(target));
    const unknown = boards.filter((board) => !entries.get(board));
    while (unknown.length > 0)
      await Promise.allSettled(unknown.splice(0, BOARDS_AT_ONCE).map((board) => this.#boards.get(board, true)));
    const names = new Set<string>();
    for (const board of boards) {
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

  async #followMerges({ target, events }: ListedWrite, options: EventOptions, first: Result): Promise<Result> {
    if (!Array.isArray(first) || !first.some(wasMerged)) return first;
    return followMerges(this.#context.merges, first, {
      commands: [...events],
      whole: options.atomic || options.dryRun,
      redirect: redirectEvent,
      send: async (again) => {
        const [result] = await this.route([{ target, events: EventList.of(again) }], options);
        if (!Array.isArray(result)) throw result;
        return result;
      },
    }).catch((error: Error) => error);
  }

  /** One waiter serves all the writes: a chain of promises for each would take several times the room of its event. */
  #deliver(writes: ListedWrites, options: EventOptions): Promise<Result[]> {
    return new Promise((resolve) => {
      const results = Array<Result>(writes.length);
      let left = writes.length;
      const settle = (result: unknown, slot: number): void => {
        if (left === 0 || results[slot]) return;
        results[slot] = result as Result;
        if (--left === 0) resolve(results);
      };
      const waiter = { resolve: settle, reject: settle };
      const horizon = this.#context.clock() + FUTURE_MS;
      const deliver = (slot: number): void => {
        try {
          this.#routeWhole(writes.at(slot) as ListedWrite, options, horizon, waiter, slot);
        } catch (error) {
          settle(error, slot);
        }
      };
      const boardId = (slot: number): number | undefined =>
        this.#boards.entries.get(boardOf((writes.at(slot) as ListedWrite).target))?.id;
      if (left > FEW_BOARDS) this.#sweep.add({ writes: left, events: countEvents(writes), boardId, deliver });
      else if (left === 0) resolve(results);
      else for (let slot = 0; slot < writes.length; slot++) deliver(slot);
    });
  }

  /** Nearly always, one season that is already open takes all the events. */
  #routeWhole(
    write: ListedWrite,
    options: EventOptions,
    horizon: number,
    waiter: Waiter<Outcome[]>,
    slot: number,
  ): void {
    const { target, events } = write;
    const board = this.#boards.get(boardOf(target), true);
    const label = labelOf(target);
    const season = board instanceof Board && seasonOfAll(board, label, events, horizon);
    if (season && !isPartitioned(season) && this.#via.dispatch === this.dispatchHere) {
      board.partitionWriter(0).send(season, eventWork(events, options), waiter, slot);
      return;
    }
    const written = season
      ? this.spread(board, season, eventWork(events, options))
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
      [...groups.values()].map(async ({ season: to, indexes }) =>
        scatter(outcomes, indexes, await this.spread(board, to, eventWork(events.pick(indexes), options))),
      ),
    );
    return outcomes;
  }
}

function mayShareSegments(writes: ListedWrites): boolean {
  return writes.length > 1 && writes.slice().some(({ events }) => events.hasSegments);
}

function countEvents(writes: ListedWrites): number {
  return writes.slice().reduce((total, { events }) => total + events.length, 0);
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

/** Whether any event must go again: to another season, or for another player. */
function hasStrays(result: Result): boolean {
  return Array.isArray(result) && result.some((outcome) => missedSeason(outcome) || wasMerged(outcome));
}

function missedAnySeason(result: Result): boolean {
  return Array.isArray(result) && result.some(missedSeason);
}

function missedSeason(outcome: Outcome): boolean {
  return outcome.status === "rejected" && (outcome.code === "wrong_season" || wasReplaced(outcome));
}

export function wasReplaced(outcome: Outcome): boolean {
  return outcome.status === "rejected" && outcome.code === SEASON_REPLACED.code;
}

/** One partition's part of some work, and where its items stand in the whole. */
interface Share<W> {
  readonly partition: number;
  readonly indexes: readonly number[];
  readonly work: W;
}

function sharesOf<W extends SpreadWork>(board: Board, season: SeasonEntry, work: W): Share<W>[] {
  return splitByPartition(playerIdsOf(work), board.entry.seed, season.rules.partitions).flatMap((indexes, partition) =>
    indexes.length > 0 ? { partition, indexes, work: partOf(work, indexes) as W } : [],
  );
}

function gather(shares: readonly Share<unknown>[], answers: readonly Outcome[][]): Outcome[] {
  const outcomes: Outcome[] = [];
  for (const [i, { indexes }] of shares.entries()) scatter(outcomes, indexes, answers[i]);
  return outcomes;
}

function partOf(work: SpreadWork, indexes: readonly number[]): SpreadWork {
  return work.kind === "events"
    ? { ...work, items: work.items.pick(indexes) }
    : { ...work, items: indexes.map((i) => work.items[i]) };
}

function scatter<T>(all: T[], indexes: readonly number[], part: readonly T[]): T[] {
  for (const [i, item] of part.entries()) all[indexes[i]] = item;
  return all;
}
