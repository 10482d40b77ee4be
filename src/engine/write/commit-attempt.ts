import { isRejection, Refusal } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { IndexEntry } from "../../store/store.ts";
import { commit, contentOf } from "../commit/commit.ts";
import { decideAdjustments } from "../decide/decide-adjustments.ts";
import { copyBans } from "../decide/decide-bans.ts";
import { type DuplicateCheck, decideEvents } from "../decide/decide-events.ts";
import { decidePlacements } from "../decide/decide-placements.ts";
import { Draft } from "../decide/draft.ts";
import { LedgerReads } from "../decide/ledger-reads.ts";
import type { Season } from "../seasons/season.ts";
import { addRanks, addRepeatVersions, unrecorded } from "./answers.ts";
import type { Waiter, Work } from "./work.ts";
import type { WrittenBoard } from "./written-board.ts";

export interface QueuedWork {
  readonly entry: SeasonEntry;
  readonly waiter: Waiter<Outcome[]>;
  readonly slot: number;
  readonly work: Work;
  readonly reads: LedgerReads;
  /** How often it has been set aside to read the ledger. */
  fetches: number;
}

/** What an attempt needs of the partition's writer that makes it. */
interface Owner {
  readonly board: WrittenBoard;
  readonly partition: number;
  checkIfReady(season: Season): DuplicateCheck | undefined;
  getReady(entry: SeasonEntry): Promise<void>;
  setAside(request: QueuedWork, read: Promise<void>): void;
  putBack(requests: readonly QueuedWork[]): void;
}

/** Takes some requests for one season to their answers, through one commit. */
export class CommitAttempt {
  answered = false;
  readonly #partitionWriter: Owner;
  readonly #entry: SeasonEntry;
  readonly #requests: QueuedWork[];
  readonly #wideBans = new LedgerReads();

  /** `requests` loses those that are set aside, so that a failure does not reach them. */
  constructor(partitionWriter: Owner, entry: SeasonEntry, requests: QueuedWork[]) {
    this.#partitionWriter = partitionWriter;
    this.#entry = entry;
    this.#requests = requests;
  }

  /** Call it until it is `answered`: it may have to load or read something first, or lose to another writer. */
  attempt(): Promise<void> | undefined {
    const [partitionWriter, requests] = [this.#partitionWriter, this.#requests];
    const { context } = partitionWriter.board;
    const season = context.loadedSeasons.use(this.#entry.stream);
    const check = season && partitionWriter.checkIfReady(season);
    if (!season || !check) return partitionWriter.getReady(this.#entry);
    this.#refuseOldTokens();
    const draft = new Draft(
      context,
      season,
      season.partitions[partitionWriter.partition],
      partitionWriter.board.settingsOf(season.entry),
    );
    copyBans(draft, this.#wideBans);
    const spent: IndexEntry[] = [];
    const outcomes: Outcome[][] = [];
    let isDiscarded = false;
    while (outcomes.length < requests.length && !isDiscarded) {
      const request = requests[outcomes.length];
      const decided = decide(draft, check, request, spent);
      isDiscarded = mustDiscard(request, decided);
      outcomes.push(decided);
    }
    if (this.#wideBans.wanting || requests.some(isWanting)) return this.#fetch(draft);
    if (isDiscarded) return this.#discard(draft, outcomes);

    const { partition, records, wideBans } = draft;
    if (records.length === 0) {
      partition.wideBans = Math.max(partition.wideBans, wideBans);
      return this.#answer(season, outcomes);
    }
    return commit(context, season, partition, contentOf(draft, spent)).then((version) => {
      if (version === undefined) return context.catalog.refresh();
      draft.land(version);
      check.duplicates.add(check.coverage, records);
      return this.#answer(season, outcomes);
    });
  }

  /** Another node has taken over the board's adjustments, or this one has after a failure. */
  #refuseOldTokens(): void {
    const { board } = this.#partitionWriter;
    const { adjusters, store } = board.context;
    if (!store.shared) return;
    const isOld = ({ work }: QueuedWork): boolean =>
      work.kind === "adjustments" && work.token !== undefined && work.token !== adjusters.revisionOf(`${board.id}`);
    for (const request of this.#requests.filter(isOld)) {
      this.#requests.splice(this.#requests.indexOf(request), 1);
      request.waiter.reject(new Refusal("unavailable", `the writer of ${board.name} has just changed`), request.slot);
    }
  }

  /**
   * The last request that was decided must leave no records, and a draft cannot take any back. So the requests before it
   * are decided again without it. Once it comes first, it is answered from a draft that is thrown away.
   */
  #discard(draft: Draft, outcomes: readonly Outcome[][]): Promise<void> | undefined {
    const place = outcomes.length - 1;
    this.#partitionWriter.putBack(this.#requests.splice(Math.max(place, 1)));
    if (place > 0) return undefined;
    const [{ work }] = this.#requests;
    const isAborted = work.atomic === true && outcomes[0].some(isRejection);
    return this.#answer(draft.season, [unrecorded(draft, outcomes[0], isAborted)]);
  }

  #answer(season: Season, outcomes: readonly Outcome[][]): Promise<void> | undefined {
    this.answered = true;
    const requests = this.#requests;
    for (let i = 0; i < requests.length; i++) {
      const { work, reads, waiter, slot } = requests[i];
      if (work.rank) addRanks(season, work, outcomes[i]);
      if (!reads.repeats) waiter.resolve(outcomes[i], slot);
    }
    return requests.some(({ reads }) => reads.repeats) ? this.#answerRepeats(outcomes) : undefined;
  }

  async #answerRepeats(outcomes: readonly Outcome[][]): Promise<void> {
    const { context } = this.#partitionWriter.board;
    for (const [i, { reads, waiter, slot }] of this.#requests.entries()) {
      if (!reads.repeats) continue;
      await addRepeatVersions(context, reads);
      waiter.resolve(outcomes[i], slot);
    }
  }

  /** A request reads the ledger while other commits go on. One that keeps being overtaken by them holds them up instead. */
  async #fetch({ context, season, partition }: Draft): Promise<void> {
    const requests = this.#requests;
    const fetch = (reads: LedgerReads): Promise<void> => reads.fetch(context.ledger, season, partition);
    for (const request of requests.filter((request) => isWanting(request) && request.fetches < 2)) {
      requests.splice(requests.indexOf(request), 1);
      request.fetches++;
      this.#partitionWriter.setAside(request, fetch(request.reads));
    }
    for (const reads of [this.#wideBans, ...requests.map((request) => request.reads)])
      if (reads.wanting) await fetch(reads);
  }
}

function mustDiscard({ work }: QueuedWork, outcomes: readonly Outcome[]): boolean {
  return work.dryRun === true || (work.atomic === true && outcomes.some(isRejection));
}

function isWanting({ reads }: QueuedWork): boolean {
  return reads.wanting;
}

/** Adds to `spent` the index entries that file a caller's adjustment ids under the board. */
function decide(draft: Draft, check: DuplicateCheck, { work, reads }: QueuedWork, spent: IndexEntry[]): Outcome[] {
  reads.repeats = undefined;
  if (work.kind === "events") return decideEvents(draft, check, reads, work);
  if (work.kind === "placements") return decidePlacements(draft, reads, work.items);
  const first = draft.records.length;
  const outcomes = decideAdjustments(draft, reads, work.items, work.writer);
  if (work.token === undefined) return outcomes;
  const { boardId, stream } = draft.season.entry;
  for (const { adjustment, fingerprint } of draft.records.slice(first))
    if (!adjustment?.inheritedFrom && !adjustment?.copiedThrough)
      spent.push({ stream: boardId, tag: fingerprint, record: stream });
  if (work.token > 0) draft.documents.push(draft.context.adjusters.check(`${boardId}`));
  return outcomes;
}
