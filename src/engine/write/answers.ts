/** The last touches to outcomes, once it is known what became of their draft. */
import { ranks } from "../../index/query/queries.ts";
import { BATCH_ABORTED, type Outcome } from "../../rules/scores/commands.ts";
import type { Context } from "../context.ts";
import type { Draft } from "../decide/draft.ts";
import type { LedgerReads } from "../decide/ledger-reads.ts";
import { versionOfRecord } from "../ledger/season-log.ts";
import type { Season } from "../seasons/season.ts";
import { recover } from "./commit.ts";
import { playerIdsOf, type Work } from "./work.ts";

/** The outcomes of a draft that is thrown away. A dry run keeps its receipts; an aborted batch loses them. */
export function unrecorded(draft: Draft, outcomes: Outcome[], isAborted: boolean): Outcome[] {
  for (const receipt of draft.receipts) receipt.version = draft.season.version;
  if (!isAborted) return outcomes;
  const drafted = new Set<Outcome>(draft.receipts);
  return outcomes.map((outcome) => (drafted.has(outcome) ? BATCH_ABORTED : outcome));
}

export function addRanks(season: Season, work: Work, outcomes: readonly Outcome[]): void {
  const entries = ranks(season.view(), playerIdsOf(work));
  for (const [i, outcome] of outcomes.entries()) {
    if (outcome.status !== "rejected" && outcome.season.seasonId === season.seasonId) outcome.rank = entries[i]?.rank;
  }
}

/** Gives each repeat of a partition's record the version whose manifest first named that record. */
export async function addRepeatVersions(context: Context, { repeats = [] }: LedgerReads): Promise<void> {
  for (const { receipt, season, partition, record } of repeats) {
    // The record may be in a tail that another writer left, which has no version until a manifest names it.
    const loaded = context.loadedSeasons.peek(season.stream);
    if (loaded && record >= loaded.partitions[partition].records)
      await recover(context, loaded, loaded.partitions[partition]);
    receipt.version = await versionOfRecord(context.ledger, season, partition, record, receipt.version);
  }
}
