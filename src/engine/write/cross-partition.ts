/**
 * An atomic batch whose players are in several partitions. While every writer of the season stands still, this node
 * decides each partition's share, and appends those commits and the manifest that names them in one transaction.
 */
import { isRejection } from "../../rules/refusal.ts";
import type { Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { commitTogether, contentOf } from "../commit/commit.ts";
import { copyBans } from "../decide/decide-bans.ts";
import { decideEvents } from "../decide/decide-events.ts";
import { Draft } from "../decide/draft.ts";
import { LedgerReads } from "../decide/ledger-reads.ts";
import type { Board } from "../seasons/board.ts";
import type { Season } from "../seasons/season.ts";
import { addRanks, addRepeatVersions, unrecorded } from "./answers.ts";
import type { EventWork } from "./work.ts";

export interface PartitionShare {
  readonly partition: number;
  readonly work: EventWork;
}

export class CrossPartitionCommit {
  readonly #board: Board;
  readonly #entry: SeasonEntry;
  readonly #shares: readonly (PartitionShare & { readonly reads: LedgerReads })[];

  constructor(board: Board, entry: SeasonEntry, shares: readonly PartitionShare[]) {
    this.#board = board;
    this.#entry = entry;
    this.#shares = shares.map((share) => ({ ...share, reads: new LedgerReads() }));
  }

  /** Gives each share's outcomes. The caller holds the writers of all the season's partitions. */
  async run(): Promise<Outcome[][]> {
    for (;;) {
      const season = await this.#board.load(this.#entry);
      const outcomes = await this.#attempt(season);
      if (!outcomes) continue;
      for (const [i, { work, reads }] of this.#shares.entries()) {
        if (work.rank) addRanks(season, work, outcomes[i]);
        await addRepeatVersions(this.#board.context, reads);
      }
      return outcomes;
    }
  }

  /** Returns undefined if it had to read something first, or lost to another writer. */
  async #attempt(season: Season): Promise<Outcome[][] | undefined> {
    const { context } = this.#board;
    const decided = [];
    for (const { partition, work, reads } of this.#shares) {
      const partitionWriter = this.#board.partitionWriter(partition);
      const check = partitionWriter.checkIfReady(season);
      if (!check) return void (await partitionWriter.getReady(this.#entry));
      const draft = new Draft(context, season, season.partitions[partition], this.#board.settingsOf(season.entry));
      reads.repeats = undefined;
      copyBans(draft, reads);
      decided.push({ draft, check, reads, outcomes: decideEvents(draft, check, reads, work) });
    }
    const wanting = decided.filter(({ reads }) => reads.wanting);
    for (const { draft, reads } of wanting) await reads.fetch(context.ledger, season, draft.partition);
    if (wanting.length > 0) return undefined;

    const isAborted = decided.some(({ outcomes }) => outcomes.some(isRejection));
    const changed = decided.filter(({ draft }) => draft.records.length > 0);
    if (isAborted || changed.length === 0 || this.#shares[0].work.dryRun)
      return decided.map(({ draft, outcomes }) => unrecorded(draft, outcomes, isAborted));

    const contents = new Map(changed.map(({ draft }) => [draft.partition, contentOf(draft)]));
    const version = await commitTogether(context, season, contents);
    if (version === undefined) return void (await context.catalog.refresh());
    for (const { draft, check } of changed) {
      draft.land(version);
      check.duplicates.add(check.coverage, draft.records);
    }
    return decided.map(({ outcomes }) => outcomes);
  }
}
