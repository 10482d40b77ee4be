import { ranks } from "../../index/query/queries.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { IndexEntry } from "../../store/store.ts";
import { decideAdjustments } from "../decide/decide-adjustments.ts";
import { copyBans } from "../decide/decide-bans.ts";
import { decideEvents, type Memory } from "../decide/decide-events.ts";
import { Draft } from "../decide/draft.ts";
import { indexEntriesOf } from "../ledger/ledger-index.ts";
import { versionOfRecord } from "../ledger/season-log.ts";
import type { Season } from "../seasons/season.ts";
import { commit } from "./commit.ts";
import type { PartitionWriter } from "./partition-writer.ts";
import { Case, type Waiter, type Work } from "./work.ts";

export interface Request {
  readonly entry: SeasonEntry;
  readonly waiter: Waiter<Outcome[]>;
  readonly work: Work;
  readonly inquiry: Case;
  /** How often it has been set aside to read the ledger. */
  fetches: number;
}

/** Takes some requests for one season to their answers, through one commit. */
export class CommitAttempt {
  answered = false;
  readonly #partitionWriter: PartitionWriter;
  readonly #entry: SeasonEntry;
  readonly #requests: Request[];
  readonly #wideBans = new Case();

  /** `requests` loses those that are set aside, so that a failure does not reach them. */
  constructor(partitionWriter: PartitionWriter, entry: SeasonEntry, requests: Request[]) {
    this.#partitionWriter = partitionWriter;
    this.#entry = entry;
    this.#requests = requests;
  }

  /** Call it until the round is answered: it may have to load or read something first, or lose to another writer. */
  attempt(): Promise<void> | undefined {
    const [partitionWriter, requests] = [this.#partitionWriter, this.#requests];
    const { context } = partitionWriter.board;
    const season = context.loadedSeasons.use(this.#entry.stream);
    const memory = season && partitionWriter.memoryIfReady(season);
    if (!season || !memory) return partitionWriter.getReady(this.#entry);
    this.#refuseOldTokens();
    const draft = new Draft(
      context,
      season,
      season.partitions[partitionWriter.partition],
      partitionWriter.board.settingsOf(season.entry),
    );
    copyBans(draft, this.#wideBans);
    const spent: IndexEntry[] = [];
    const outcomes = requests.map((request) => decide(draft, memory, request, spent));
    if (this.#wideBans.wanting || requests.some(isWanting)) return this.#fetch(draft);

    const { partition, records, documents, wideBans } = draft;
    if (records.length === 0) return this.#answer(draft, outcomes);
    const indexEntries = draft.marked ? indexEntriesOf(records, partition.records).concat(spent) : undefined;
    const revision = context.players.erasedRevision;
    return commit(context, season, partition, { records, documents, wideBans, indexEntries, revision }).then(
      (version) => {
        if (version === undefined) return context.catalog.refresh();
        draft.land(version);
        memory.duplicates.add(memory.coverage, records);
        return this.#answer(draft, outcomes);
      },
    );
  }

  /** Another node has taken over the board's adjustments, or this one has after a failure. */
  #refuseOldTokens(): void {
    const { board } = this.#partitionWriter;
    const { adjusters, store } = board.context;
    if (!store.shared) return;
    const isOld = ({ work }: Request): boolean =>
      work.kind === "adjustments" && work.token !== undefined && work.token !== adjusters.revisionOf(`${board.id}`);
    for (const request of this.#requests.filter(isOld)) {
      this.#requests.splice(this.#requests.indexOf(request), 1);
      request.waiter.reject(new Refusal("unavailable", `the writer of ${board.name} has just changed`));
    }
  }

  #answer({ season, partition, wideBans }: Draft, outcomes: readonly Outcome[][]): Promise<void> | undefined {
    this.answered = true;
    partition.wideBans = Math.max(partition.wideBans, wideBans);
    const requests = this.#requests;
    for (let i = 0; i < requests.length; i++) {
      const { work, inquiry, waiter } = requests[i];
      if (work.rank) addRanks(season, work, outcomes[i]);
      if (!inquiry.repeats) waiter.resolve(outcomes[i]);
    }
    return requests.some(({ inquiry }) => inquiry.repeats) ? this.#answerRepeats(outcomes) : undefined;
  }

  async #answerRepeats(outcomes: readonly Outcome[][]): Promise<void> {
    const { ledger } = this.#partitionWriter.board.context;
    for (const [i, { inquiry, waiter }] of this.#requests.entries()) {
      if (!inquiry.repeats) continue;
      for (const { receipt, season, partition, record } of inquiry.repeats)
        receipt.version = await versionOfRecord(ledger, season, partition, record, receipt.version);
      waiter.resolve(outcomes[i]);
    }
  }

  /** A request reads the ledger outside the lane. One that keeps being overtaken reads the little that is new inside it. */
  async #fetch({ context, season, partition }: Draft): Promise<void> {
    const requests = this.#requests;
    const fetch = ({ dossier }: Case): Promise<void> => dossier.fetch(context.ledger, season, partition);
    for (const request of requests.filter((request) => isWanting(request) && request.fetches < 2)) {
      requests.splice(requests.indexOf(request), 1);
      request.fetches++;
      this.#partitionWriter.setAside(request, fetch(request.inquiry));
    }
    for (const inquiry of [this.#wideBans, ...requests.map((request) => request.inquiry)])
      if (inquiry.wanting) await fetch(inquiry);
  }
}

function isWanting({ inquiry }: Request): boolean {
  return inquiry.wanting;
}

/** Adds to `spent` the marks that file a caller's adjustment ids under the board. */
function decide(draft: Draft, memory: Memory, { work, inquiry }: Request, spent: IndexEntry[]): Outcome[] {
  inquiry.repeats = undefined;
  if (work.kind === "events") return decideEvents(draft, memory, inquiry, work.items, work);
  const first = draft.records.length;
  const outcomes = decideAdjustments(draft, inquiry, work.items, work.writer);
  if (work.token === undefined) return outcomes;
  const { boardId, stream } = draft.season.entry;
  for (const { adjustment, fingerprint } of draft.records.slice(first))
    if (!adjustment?.inheritedFrom) spent.push({ stream: boardId, tag: fingerprint, record: stream });
  if (work.token > 0) draft.documents.push(draft.context.adjusters.check(`${boardId}`));
  return outcomes;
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
