import { ranks } from "../ranking/queries.ts";
import type { Outcome } from "../rules/commands.ts";
import type { SeasonEntry } from "../rules/lifecycle.ts";
import type { Board } from "./board.ts";
import { awaitPause, commit, recover } from "./commit.ts";
import type { Context } from "./context.ts";
import { decideAdjustments } from "./decide-adjustments.ts";
import { decideEvents, type Memory } from "./decide-events.ts";
import { copySanctions } from "./decide-sanctions.ts";
import { Draft } from "./draft.ts";
import { Duplicates } from "./duplicates.ts";
import { marksOf } from "./marks.ts";
import { nextTurn } from "./pacer.ts";
import { recall, recallSeasons } from "./recall.ts";
import type { Season } from "./season.ts";
import { isPartitioned, type StreamCommit, versionOfRecord } from "./season-log.ts";
import { Case, type Work } from "./work.ts";

/** More would save little on the sync, and their objects would outlive the young generation. */
const RECORDS_A_COMMIT = 6000;

interface Waiter<T> {
  readonly entry: SeasonEntry;
  resolve(value: T): void;
  reject(error: unknown): void;
}

interface Request extends Waiter<Outcome[]> {
  readonly work: Work;
  inquiry: Case;
  /** How often it has been set aside to read the ledger. */
  fetches: number;
}

interface Task extends Waiter<unknown> {
  run(season: Season): Promise<unknown>;
}

/**
 * The one writer of a partition of a board, through all its seasons. It takes whatever has queued up for a season,
 * decides it as one commit, and has one commit in flight.
 */
export class Lane {
  readonly #context: Context;
  readonly #board: Board;
  readonly #partition: number;
  #queue: (Request | Task)[] = [];
  #duplicates: Duplicates | undefined;
  #running = false;
  #setAside = 0;
  /** The streams for which this lane knows that it has seen the ledger's tail. */
  readonly #level = new Set<number>();

  constructor(context: Context, board: Board, partition: number) {
    this.#context = context;
    this.#board = board;
    this.#partition = partition;
  }

  get idle(): boolean {
    return !this.#running && this.#setAside === 0;
  }

  queuedFor(stream: number): number {
    return this.#queue.reduce(
      (sum, item) => sum + ("work" in item && item.entry.stream === stream ? item.work.items.length : 0),
      0,
    );
  }

  submit(entry: SeasonEntry, work: Work): Promise<Outcome[]> {
    return new Promise((resolve, reject) =>
      this.#enqueue({ entry, work, inquiry: new Case(), fetches: 0, resolve, reject }),
    );
  }

  /** Runs something between two commits. */
  exclusively<T>(entry: SeasonEntry, run: (season: Season) => Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => this.#enqueue({ entry, run, resolve, reject }));
  }

  /** Fills the duplicate table ahead of time, so that taking over from another node need not. */
  async prepare(entry: SeasonEntry): Promise<void> {
    await this.exclusively(entry, (season) => this.#memory(season));
  }

  /** Keeps a prepared table level with a commit of another node's. */
  overhear({ stream, first, records, head }: StreamCommit): void {
    const coverage = this.idle ? this.#duplicates?.coverageOf(stream) : undefined;
    if (!this.#duplicates || coverage?.end !== first) return;
    this.#duplicates.addAll(coverage, first, records);
    coverage.end = head.records;
  }

  dispose(): void {
    this.#duplicates?.dispose();
    this.#duplicates = undefined;
    this.#level.clear();
  }

  #enqueue(item: Request | Task): void {
    this.#queue.push(item);
    if (!this.#running) void this.#run();
  }

  async #run(): Promise<void> {
    this.#running = true;
    for (await nextTurn(); this.#queue.length > 0; this.#queue.length > 0 && (await nextTurn())) {
      const [first] = this.#queue;
      const taken = "run" in first ? this.#queue.splice(0, 1) : this.#takeRequests(first.entry.stream);
      try {
        if ("run" in first) first.resolve(await first.run(await this.#season(first.entry)));
        else await this.#write(first.entry, taken as Request[]);
      } catch (error) {
        this.#level.delete(first.entry.stream);
        for (const item of taken) item.reject(error);
      }
    }
    this.#running = false;
  }

  /** The requests for one season that come before the next task. */
  #takeRequests(stream: number): Request[] {
    const taken: Request[] = [];
    let room = RECORDS_A_COMMIT;
    this.#queue = this.#queue.filter((item) => {
      if ("run" in item) room = 0;
      if ("run" in item || room <= 0 || item.entry.stream !== stream) return true;
      room -= Math.max(1, item.work.items.length);
      taken.push(item);
      return false;
    });
    return taken;
  }

  async #season(entry: SeasonEntry): Promise<Season> {
    const context = this.#context;
    const loaded = context.residents.peek(entry.stream);
    const season = await this.#board.load(entry);
    // A season that was only just read from the ledger can lack nothing but a partition's tail.
    if (!this.#level.has(entry.stream) && (loaded?.head.row || isPartitioned(entry) || this.#duplicates)) {
      await recover(context, season, season.partitions[this.#partition]);
    }
    this.#level.add(entry.stream);
    return season;
  }

  /** `requests` loses those that are set aside, so that a failure does not reach them. */
  async #write(entry: SeasonEntry, requests: Request[]): Promise<void> {
    const context = this.#context;
    const sanctions = new Case();
    for (;;) {
      const season = await this.#season(entry);
      if (season.milestones.paused) await awaitPause(context, season);
      const partition = season.partitions[this.#partition];
      const memory = await this.#memory(season);
      if (season.disposed || season.milestones.paused || memory.coverage.end < partition.head.records) continue;
      if (memory.coverage.end > partition.head.records) {
        this.#level.delete(entry.stream);
        continue;
      }

      const draft = new Draft(context, season, partition, this.#board.entry.settings);
      copySanctions(draft, sanctions);
      const outcomes = requests.map((request) => decide(draft, memory, request));
      if (sanctions.wanting || requests.some((request) => request.inquiry.wanting)) {
        await this.#fetch(season, sanctions, requests);
        continue;
      }
      if (!(await this.#commit(draft, memory))) continue;
      for (const [i, request] of requests.entries()) {
        if (request.work.rank) addRanks(season, request.work, outcomes[i]);
        if (request.inquiry.repeats) await this.#findVersions(request.inquiry);
        request.resolve(outcomes[i]);
      }
      return;
    }
  }

  async #commit(draft: Draft, { duplicates, coverage }: Memory): Promise<boolean> {
    const { season, partition, records, documents, sanctions } = draft;
    const first = partition.head.records;
    if (records.length > 0) {
      const version = await commit(this.#context, season, partition, {
        records,
        documents,
        sanctions,
        marks: marksOf(records, first),
      });
      if (version === undefined) return false;
      for (const receipt of draft.receipts) receipt.version = version;
      draft.keepTraced();
      duplicates.addAll(coverage, first, records);
      coverage.end = first + records.length;
    }
    partition.sanctions = Math.max(partition.sanctions, sanctions);
    return true;
  }

  /** A request reads the ledger outside the lane. One that keeps being overtaken reads the little that is new inside it. */
  async #fetch(season: Season, sanctions: Case, requests: Request[]): Promise<void> {
    const fetch = ({ dossier }: Case): Promise<void> =>
      dossier.fetch(this.#context.store.ledger, season, season.partitions[this.#partition]);
    for (const request of requests.filter(({ inquiry, fetches }) => inquiry.wanting && fetches < 2)) {
      requests.splice(requests.indexOf(request), 1);
      request.fetches++;
      this.#setAside++;
      fetch(request.inquiry)
        .then(() => this.#enqueue(request), request.reject)
        .finally(() => this.#setAside--);
    }
    for (const inquiry of [sanctions, ...requests.map((request) => request.inquiry)])
      if (inquiry.wanting) await fetch(inquiry);
  }

  async #memory(season: Season): Promise<Memory> {
    const { store, duplicateBudget } = this.#context;
    const { stream, head, newestEventAt } = season.partitions[this.#partition];
    const duplicates = this.#duplicates ?? new Duplicates(duplicateBudget);
    if (!this.#duplicates) {
      await recallSeasons(
        store.ledger,
        duplicates,
        this.#board.seasons,
        this.#partition,
        duplicateBudget.eventsABoard,
      ).catch((error) => {
        duplicates.dispose();
        throw error;
      });
      this.#duplicates = duplicates;
    }
    const coverage =
      duplicates.coverageOf(stream) ?? duplicates.cover(stream, head.records < 1000 ? 0 : head.records, newestEventAt);
    if (coverage.end < head.records) await recall(store.ledger, duplicates, coverage, head.records);
    return { duplicates, coverage, seasonOf: (other) => this.#board.seasonOfStream(other) };
  }

  async #findVersions({ repeats = [] }: Case): Promise<void> {
    for (const { receipt, season, partition, record } of repeats) {
      receipt.version = await versionOfRecord(this.#context.store.ledger, season, partition, record, receipt.version);
    }
  }
}

function decide(draft: Draft, memory: Memory, { work, inquiry }: Request): Outcome[] {
  inquiry.repeats = undefined;
  if (work.kind === "events") return decideEvents(draft, memory, inquiry, work.items, work);
  return decideAdjustments(draft, inquiry, work.items, work.writer);
}

function addRanks(season: Season, { items }: Work, outcomes: readonly Outcome[]): void {
  const entries = ranks(
    season.view(),
    items.map((item) => item.playerId ?? ""),
  );
  for (const [i, outcome] of outcomes.entries()) {
    if (outcome.status !== "rejected" && outcome.season.seasonId === season.seasonId) outcome.rank = entries[i]?.rank;
  }
}
