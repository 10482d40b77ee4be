/** The last touches to outcomes, once it is known what became of their draft. */
import { ranks } from "../../index/query/queries.ts";
import type { Entry } from "../../index/query/view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { BATCH_ABORTED, type Outcome } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { recover } from "../commit/manifests.ts";
import type { Context } from "../context.ts";
import type { Draft } from "../decide/draft.ts";
import type { LedgerReads } from "../decide/ledger-reads.ts";
import { manifestOfRecord, partitionStream } from "../ledger/season-log.ts";
import { fetching } from "../publish/fetching.ts";
import type { Season } from "../seasons/season.ts";
import { playerIdsOf, type Work } from "./work.ts";
import type { WrittenBoard } from "./written-board.ts";

const RANK_TRIES = 3;

/** The outcomes of a draft that is thrown away. A dry run keeps its receipts; an aborted batch loses them. */
export function unrecorded(draft: Draft, outcomes: Outcome[], isAborted: boolean): Outcome[] {
  for (const receipt of draft.receipts) receipt.version = draft.season.version;
  if (!isAborted) return outcomes;
  const drafted = new Set<Outcome>(draft.receipts);
  return outcomes.map((outcome) => (drafted.has(outcome) ? BATCH_ABORTED : outcome));
}

export function addRanks(season: Season, work: Work, outcomes: readonly Outcome[]): void {
  setRanks(season.seasonId, ranks(season.view(), playerIdsOf(work)), outcomes);
}

/** Like `addRanks`, for a season whose other partitions may be on other nodes. */
export async function addSpreadRanks(
  board: WrittenBoard,
  entry: SeasonEntry,
  work: Work,
  outcomes: Outcome[],
): Promise<Outcome[]> {
  const { spread } = board.context;
  for (let tries = 1; ; tries++) {
    try {
      const season = await spread.open(board, entry, 0);
      await season.refresh();
      const rankings = spread.rankings(board, entry, season.version);
      setRanks(entry.seasonId, await fetching(() => ranks(rankings.view(), playerIdsOf(work))), outcomes);
      return outcomes;
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.code !== "version_expired" || tries === RANK_TRIES)
        throw new Refusal("unavailable", `the write was made, but has no ranks yet: ${error.message}`);
    }
  }
}

function setRanks(seasonId: string, entries: readonly (Entry | undefined)[], outcomes: readonly Outcome[]): void {
  for (const [i, outcome] of outcomes.entries()) {
    if (outcome.status !== "rejected" && outcome.season.seasonId === seasonId) outcome.rank = entries[i]?.rank;
  }
}

/** Gives each repeat of a partition's record the version whose manifest first named that record. */
export async function addRepeatVersions(context: Context, { repeats = [] }: LedgerReads): Promise<void> {
  // A batch that is sent again repeats whole commits, so in record order one manifest serves many.
  const found = new Map<number, { version: number; records: number }>();
  for (const { receipt, season, partition, record } of repeats.toSorted((a, b) => a.record - b.record)) {
    const stream = partitionStream(season, partition);
    let manifest = found.get(stream);
    if (!manifest || record >= manifest.records) {
      // The record may be in a tail that another writer left, which has no version until a manifest names it.
      const loaded = context.loadedSeasons.peekPart(season.stream);
      if (loaded?.holds([partition]) && record >= loaded.partitions[partition].records)
        await recover(context, loaded, loaded.partitions[partition]);
      manifest = await manifestOfRecord(context.ledger, season, partition, record, receipt.version);
      found.set(stream, manifest);
    }
    receipt.version = manifest.version;
  }
}
