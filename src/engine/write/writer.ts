import { Refusal, refusalOf } from "../../rules/refusal.ts";
import type { Adjustment, Outcome, ScoreEvent } from "../../rules/scores/commands.ts";
import { redirectAdjustment } from "../../rules/scores/merging.ts";
import { mayBeAboutBans } from "../../rules/scores/refold.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { type Annotation, annotate } from "../commit/annotate.ts";
import type { Context } from "../context.ts";
import type { WriteOptions } from "../gateway.ts";
import { adjustmentFingerprint, findAdjustments, revertTarget } from "../ledger/ledger-index.ts";
import { isPartitioned } from "../ledger/season-log.ts";
import type { Board } from "../seasons/board.ts";
import type { Boards } from "../seasons/boards.ts";
import type { Season } from "../seasons/season.ts";
import { AdjustmentIds, refusalsWithin } from "./adjustment-ids.ts";
import { BanCopier } from "./ban-copier.ts";
import type { Dispatch } from "./dispatch.ts";
import { EventList } from "./event-batch.ts";
import type { Result } from "./outcome-batch.ts";
import type { Extent } from "./partition-writer.ts";
import { followMerges } from "./redirect.ts";
import { type Lend, lendHere } from "./spread-commit.ts";
import { SEASON_REPLACED, type Work } from "./work.ts";
import { type Ticket, WriteQueue } from "./write-queue.ts";
import { type ListedWrites, WriteRouter, wasReplaced } from "./write-router.ts";

/** Where every write enters the engine. It admits requests to the queue, and hands them to the router. */
export class Writer {
  dispatch: Dispatch;
  /** Hands work to this node's own writers. */
  readonly dispatchHere: Dispatch;
  /** In a cluster, has another node's partition writer stand still until it is given back: a busy one would win every race. */
  borrow: ((board: Board, season: SeasonEntry, partition: number) => Promise<() => void>) | undefined;
  /** Like `borrow`, for this node's writers too, and with a share of an atomic batch to decide. A cluster replaces it. */
  lend: Lend = lendHere;
  /** While it is set, writes are refused with it. */
  refusal: Refusal | undefined;
  readonly bans: BanCopier;
  readonly #context: Context;
  readonly #boards: Boards;
  readonly #ids: AdjustmentIds;
  readonly #queue: WriteQueue;
  readonly #router: WriteRouter;

  constructor(context: Context, boards: Boards) {
    this.#context = context;
    this.#boards = boards;
    this.#queue = new WriteQueue(() => context.uptime());
    this.#router = new WriteRouter(context, boards, this);
    this.dispatchHere = this.#router.dispatchHere;
    this.dispatch = this.dispatchHere;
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
  async write(writes: ListedWrites, options: WriteOptions): Promise<Result[]> {
    const ticket = this.refusal ?? this.#joinAll(writes);
    if (ticket instanceof Refusal) return Array(writes.length).fill(ticket);
    try {
      return await this.#router.route(writes, options);
    } catch (error) {
      return Array(writes.length).fill(error);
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

  /** Takes work that another node has let in and routed. It counts against this node's own requests. */
  async accept(board: Board, season: SeasonEntry, partition: number, work: Work): Promise<Outcome[]> {
    const ticket = this.#join(board.name, work.items.length, true);
    try {
      return await this.dispatchHere(board, season, partition, work);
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
    extent: Extent = "whole",
  ): Promise<T> {
    // Loading the other partitions takes too long for a writer to stand still meanwhile.
    if (this.#context.spread.holders)
      await (extent === "whole" ? board.load(entry) : board.loadPart(entry, [partition]));
    const giveBack = await this.borrow?.(board, entry, partition);
    return board.partitionWriter(partition).exclusively(entry, run, extent).finally(giveBack);
  }

  /**
   * Appends the note that `decide` gives, if it gives one, with no write in between. It may be asked more than once. With
   * `look`, only the first partition is loaded, and `look` is awaited before each decision to learn of the others.
   */
  annotate(
    board: Board,
    entry: SeasonEntry,
    decide: (season: Season) => Annotation | undefined,
    look?: () => Promise<void>,
  ): Promise<Season> {
    const run = async (season: Season): Promise<Season> => {
      await annotate(this.#context, season, () => decide(season), look);
      return season;
    };
    return this.exclusively(board, entry, 0, run, look ? "part" : "whole");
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
    if (adjustments.some(({ kind }) => kind === "revert")) await this.#copyBansTo(board, season);
    const all = await this.#withPlayers(board, season, adjustments);
    const refusals = isPartitioned(season) ? refusalsWithin(all) : [];
    const items = all.filter((_, i) => !refusals[i]);
    const first = await this.#router.spread(board, season, { ...options, kind: "adjustments", items });
    const outcomes = await followMerges(this.#context.merges, first, {
      commands: items,
      whole: options.dryRun,
      redirect: redirectAdjustment,
      send: (again) => this.#record(board, season, again, options),
    });
    let next = 0;
    return all.map((_, i) => refusals[i] ?? outcomes[next++]);
  }

  async #copyBansTo(board: Board, season: SeasonEntry): Promise<void> {
    const { spread } = this.#context;
    await (spread.holders ? spread.copyBans(board, season) : this.bans.copyTo(board, await board.load(season)));
  }

  /** Apart from `write`, which would keep an object for each board alive while it waits. */
  #joinAll(writes: ListedWrites): Ticket | Refusal {
    return this.#queue.join(
      writes.slice().map(({ target, events }) => ({ board: boardOf(target), count: events.length })),
    );
  }

  #join(board: string, count: number, isForwarded = false): Ticket {
    const ticket = this.refusal ?? this.#queue.join([{ board, count }], isForwarded);
    if (ticket instanceof Refusal) throw ticket;
    return ticket;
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
