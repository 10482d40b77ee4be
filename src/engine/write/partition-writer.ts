import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { awaitPause } from "../commit/annotate.ts";
import { recover } from "../commit/manifests.ts";
import type { Context } from "../context.ts";
import type { DuplicateCheck } from "../decide/decide-events.ts";
import { LedgerReads } from "../decide/ledger-reads.ts";
import { type Coverage, Duplicates } from "../duplicates/duplicates.ts";
import { refill, refillFromSeasons } from "../duplicates/refill.ts";
import { refillFromEarlier, splitOtherwise } from "../duplicates/repartitioning.ts";
import { isPartitioned, type StreamCommit } from "../ledger/season-log.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import { CommitAttempt, type QueuedWork } from "./commit-attempt.ts";
import { RECORDS_PER_TURN } from "./committer.ts";
import type { Waiter, Work } from "./work.ts";
import type { WrittenBoard } from "./written-board.ts";

/** How much of a season a task needs in memory: all of it, or only the writer's own partition. */
export type Extent = "whole" | "part";

interface Task {
  readonly entry: SeasonEntry;
  readonly waiter: Waiter<unknown>;
  readonly slot: number;
  run(season: Season): Promise<unknown>;
}

/**
 * The one writer of a partition of a board, through all its seasons. It takes whatever has queued up for a season,
 * decides it as one commit, and has one commit in flight.
 */
export class PartitionWriter {
  readonly board: WrittenBoard;
  readonly partition: number;
  /** Set while it is at work. */
  #queue: (QueuedWork | Task)[] | undefined;
  #duplicates: Duplicates | undefined;
  #setAside = 0;

  constructor(board: WrittenBoard, partition: number) {
    this.board = board;
    this.partition = partition;
  }

  get idle(): boolean {
    return !this.#queue && this.#setAside === 0;
  }

  queuedFor(stream: number): number {
    return (this.#queue ?? []).reduce(
      (sum, item) => sum + ("work" in item && item.entry.stream === stream ? item.work.items.length : 0),
      0,
    );
  }

  submit(entry: SeasonEntry, work: Work): Promise<Outcome[]> {
    return new Promise((resolve, reject) => this.send(entry, work, { resolve, reject }, 0));
  }

  /** Like `submit`, without the promise. */
  send(entry: SeasonEntry, work: Work, waiter: Waiter<Outcome[]>, slot: number): void {
    this.#enqueue({ entry, waiter, slot, work, reads: new LedgerReads(), fetches: 0 });
  }

  /** Runs something between two commits. */
  exclusively<T>(entry: SeasonEntry, task: (season: Season) => Promise<T>, extent: Extent = "whole"): Promise<T> {
    const run = extent === "part" ? task : async () => task(await this.board.load(entry));
    return new Promise<T>((resolve, reject) => this.#enqueue({ entry, run, waiter: { resolve, reject }, slot: 0 }));
  }

  /** Fills the duplicate table ahead of time, so that taking over from another node need not. */
  async prepare(entry: SeasonEntry): Promise<void> {
    await this.exclusively(entry, (season) => this.#refill(season.partitions[this.partition]), "part");
  }

  /** Keeps a prepared table up to date with a commit of another node's. */
  addCommit({ stream, first, records }: StreamCommit): void {
    const coverage = this.idle ? this.#duplicates?.coverageOf(stream) : undefined;
    if (coverage?.end === first) this.#duplicates?.add(coverage, records);
  }

  /** Frees the duplicate table. A busy writer defers this until its queue is empty. */
  dispose(): void {
    if (this.#queue) return;
    this.#duplicates?.dispose();
    this.#duplicates = undefined;
    for (const entry of this.board.seasons) this.#markUnsynced(entry);
  }

  /** Undefined if anything must be read or waited for before a commit can be decided. */
  checkIfReady(season: Season): DuplicateCheck | undefined {
    if (!season.partitions[this.partition].isHeld) return undefined;
    const { caughtUp, stream, records, index } = season.partitions[this.partition];
    const duplicates = this.#duplicates;
    const coverage = duplicates?.coverageOf(stream);
    if (!caughtUp || season.milestones.paused || !duplicates || coverage?.end !== records) return undefined;
    duplicates.fit(index.playerCount);
    return { duplicates, coverage, board: this.board };
  }

  async getReady(entry: SeasonEntry): Promise<void> {
    const season = await this.#season(entry);
    if (season.milestones.paused) await awaitPause(this.#context, season);
    const partition = season.partitions[this.partition];
    const { end } = await this.#refill(partition);
    if (end > partition.records) partition.caughtUp = false;
  }

  /** Queues a request again once what it waits for has been read. */
  setAside(request: QueuedWork, read: Promise<void>): void {
    this.#setAside++;
    read
      .then(() => this.#enqueue(request))
      .catch((error) => request.waiter.reject(error, request.slot))
      .finally(() => this.#setAside--);
  }

  /** Returns requests that were taken for a commit to the head of the queue. */
  putBack(requests: readonly QueuedWork[]): void {
    this.#queue?.unshift(...requests);
  }

  get #context(): Context {
    return this.board.context;
  }

  #enqueue(item: QueuedWork | Task): void {
    if (this.#queue) this.#queue.push(item);
    else void this.#run([item]);
  }

  async #run(queue: (QueuedWork | Task)[]): Promise<void> {
    this.#queue = queue;
    while (queue.length > 0) {
      await this.#context.committer.turn(recordsAhead(queue));
      const taken = take(queue);
      const [first] = taken;
      try {
        const earlier = "work" in first && splitOtherwise(this.board.seasons, first.entry);
        if (earlier) await this.#refillFrom(earlier, first.entry);
        if ("run" in first) first.waiter.resolve(await first.run(await this.#season(first.entry)), first.slot);
        else
          for (const commit = new CommitAttempt(this, first.entry, taken as QueuedWork[]); !commit.answered; )
            await commit.attempt();
      } catch (error) {
        this.#markUnsynced(first.entry);
        for (const item of taken) item.waiter.reject(error, item.slot);
      }
    }
    this.#queue = undefined;
    if (!this.board.latest) this.dispose();
  }

  /** Has the season's next use look for a tail in the ledger. */
  #markUnsynced({ stream }: SeasonEntry): void {
    const partition = this.#context.loadedSeasons.peekPart(stream)?.partitions.at(this.partition);
    if (partition) partition.caughtUp = false;
  }

  async #season(entry: SeasonEntry): Promise<Season> {
    const context = this.#context;
    const loaded = context.loadedSeasons.peekPart(entry.stream);
    const season = await this.board.loadPart(entry, [this.partition]);
    const partition = season.partitions[this.partition];
    // A season that was only just read from the ledger can lack nothing but a partition's tail.
    if (!partition.caughtUp && (loaded?.main.records || isPartitioned(entry) || this.#duplicates)) {
      await recover(context, season, partition);
    }
    partition.caughtUp = true;
    return season;
  }

  async #refillFrom(earlier: SeasonEntry, entry: SeasonEntry): Promise<void> {
    if (!this.#duplicates) await this.getReady(entry);
    await refillFromEarlier(this.#context.ledger, this.#duplicates as Duplicates, earlier, entry, this.partition);
  }

  /** Brings the duplicate table up to a partition's head. */
  async #refill({ stream, records, newestEventAt, index }: Partition): Promise<Coverage> {
    const { ledger, home, duplicateBudget } = this.#context;
    const duplicates = this.#duplicates ?? new Duplicates(home.pool, duplicateBudget);
    duplicates.fit(index.playerCount);
    if (!this.#duplicates) {
      await refillFromSeasons(ledger, duplicates, this.board.seasons, this.partition).catch((error) => {
        duplicates.dispose();
        throw error;
      });
      this.#duplicates = duplicates;
    }
    const coverage =
      duplicates.coverageOf(stream) ?? duplicates.cover(stream, records < 1000 ? 0 : records, newestEventAt);
    if (coverage.end < records) await refill(ledger, duplicates, coverage, { records, newestEventAt });
    return coverage;
  }
}

/** About how many records the next commit will have. */
function recordsAhead(queue: readonly (QueuedWork | Task)[]): number {
  let records = 0;
  for (let i = 0; i < queue.length && records < RECORDS_PER_TURN; i++) {
    const item = queue[i];
    if ("work" in item) records += item.work.items.length;
  }
  return records;
}

/** Takes out one task, or else the requests for one season that come before the next task. */
function take(queue: (QueuedWork | Task)[]): (QueuedWork | Task)[] {
  if (queue.length === 1) return [queue.pop() as QueuedWork | Task];
  const [first] = queue;
  const taken: (QueuedWork | Task)[] = [];
  // A record with segments has twice the objects.
  let room = first.entry.rules.segments.length > 0 ? RECORDS_PER_TURN / 2 : RECORDS_PER_TURN;
  for (const item of queue.splice(0)) {
    const isSameSeason = item.entry.stream === first.entry.stream;
    if ("run" in item) room = -1;
    else if (isSameSeason) room -= Math.max(1, item.work.items.length);
    (item === first || (isSameSeason && room >= 0) ? taken : queue).push(item);
  }
  return taken;
}
