/**
 * An atomic batch for several partitions, where no node holds them all. Each partition's writer stands still, decides its
 * share, and hands over the rows without appending them. The writer of the first partition then appends all of them and
 * their manifest in one transaction. Each names its parent, so if any writer has gone on meanwhile, none is recorded.
 */
import { isRejection } from "../../rules/refusal.ts";
import { BATCH_ABORTED, type Outcome, type Receipt } from "../../rules/scores/commands.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { Append } from "../../store/store.ts";
import { contentOf } from "../commit/commit.ts";
import { recover } from "../commit/manifests.ts";
import { prepare } from "../commit/prepare.ts";
import { copyBans } from "../decide/decide-bans.ts";
import { decideEvents } from "../decide/decide-events.ts";
import { Draft } from "../decide/draft.ts";
import { LedgerReads } from "../decide/ledger-reads.ts";
import { catchUp } from "../ledger/replay.ts";
import { manifestItem, partitionsOf } from "../ledger/season-log.ts";
import type { Board } from "../seasons/board.ts";
import type { Season } from "../seasons/season.ts";
import { addRepeatVersions, unrecorded } from "./answers.ts";
import type { PartitionShare } from "./cross-partition.ts";
import type { EventWork } from "./work.ts";

/** One partition's share, decided and not yet recorded. */
export interface DecidedShare {
  readonly outcomes: Outcome[];
  /** The places of the outcomes that hold only if the rows are appended. */
  readonly drafted: readonly number[];
  /** Undefined if there is nothing to record. `head` is as a manifest names it. */
  readonly commit?: { readonly append: Append; readonly head: [records: number, hash: string] };
}

/** A partition's writer that stands still. */
export interface Loan {
  readonly share?: DecidedShare;
  giveBack(): void;
  /** On the writer's own node: resolves once it goes on. */
  readonly ended?: Promise<void>;
}

/** Has a partition's writer stand still, whichever node it is on, and decide `work` if there is any. */
export type Lend = (board: Board, entry: SeasonEntry, partition: number, work?: EventWork) => Promise<Loan>;

/** A borrower that takes longer, or has died, must race the partition's writer like any second writer. */
const LONGEST_LOAN_MS = 2000;

export const lendHere: Lend = (board, entry, partition, work) =>
  new Promise((lent, failed) => {
    const standStill = async (season: Season): Promise<void> => {
      const share = work && (await decideShare(board, season, partition, work));
      await new Promise<void>((giveBack) => {
        setTimeout(giveBack, LONGEST_LOAN_MS);
        lent({ share, giveBack, ended });
      });
    };
    const ended = board.partitionWriter(partition).exclusively(entry, standStill, "part").catch(failed);
  });

/** Gives each share's outcomes. The writers are taken in the order of their numbers, as by every task that takes several. */
export async function commitSpread(
  board: Board,
  entry: SeasonEntry,
  shares: readonly PartitionShare[],
  lend: Lend,
): Promise<Outcome[][]> {
  for (;;) {
    const loans: Loan[] = [];
    try {
      for (const number of partitionsOf(entry))
        loans.push(await lend(board, entry, number, shares.find(({ partition }) => partition === number)?.work));
      const decided = shares.map(({ partition }) => loans[partition].share as DecidedShare);
      const isAborted = decided.some(({ outcomes }) => outcomes.some(isRejection));
      if (isAborted) return decided.map((share) => withDrafted(share, () => BATCH_ABORTED));
      if (shares[0].work.dryRun || !decided.some(({ commit }) => commit))
        return decided.map(({ outcomes }) => outcomes);
      const version = await appendAll(board, await board.loadPart(entry, [0]), loans);
      if (version !== undefined)
        return decided.map((share) => withDrafted(share, (receipt) => ({ ...receipt, version })));
    } finally {
      for (const { giveBack } of loans) giveBack();
    }
    await board.context.catalog.refresh();
  }
}

function withDrafted({ outcomes, drafted }: DecidedShare, change: (receipt: Receipt) => Outcome): Outcome[] {
  for (const place of drafted) outcomes[place] = change(outcomes[place] as Receipt);
  return outcomes;
}

/** Gives the new version, or undefined if another writer came first. `loans` has one for each partition. */
async function appendAll({ context }: Board, season: Season, loans: readonly Loan[]): Promise<number | undefined> {
  await catchUp(context.ledger, season);
  const heads = season.partitions.map(({ number, head }) => loans[number].share?.commit?.head ?? manifestItem(head));
  const manifest = prepare(context, season, season.main, { note: { type: "manifest", heads } });
  const appends = [...loans.flatMap(({ share }) => share?.commit?.append ?? []), manifest.append];
  const [won] = await context.store.ledger.append(appends.map((append) => ({ ...append, together: true })));
  await catchUp(context.ledger, season);
  return won ? manifest.made.version : undefined;
}

async function decideShare(board: Board, loaded: Season, number: number, work: EventWork): Promise<DecidedShare> {
  const { context } = board;
  const writer = board.partitionWriter(number);
  const reads = new LedgerReads();
  // The last batch was appended by another node, and this writer will not be the one to lose against a tail.
  await recover(context, loaded, loaded.partitions[number]);
  for (;;) {
    const season = await board.loadPart(loaded.entry, [number]);
    const check = writer.checkIfReady(season);
    if (!check) {
      await writer.getReady(loaded.entry);
      continue;
    }
    const partition = season.partitions[number];
    const draft = new Draft(context, season, partition, board.settingsOf(season.entry));
    reads.repeats = undefined;
    copyBans(draft, reads);
    const outcomes = decideEvents(draft, check, reads, work);
    if (reads.wanting) {
      await reads.fetch(context.ledger, season, partition);
      continue;
    }
    const prepared = draft.records.length > 0 ? prepare(context, season, partition, contentOf(draft)) : undefined;
    const receipts = new Set<Outcome>(draft.receipts);
    const drafted = [...outcomes.keys()].filter((place) => receipts.has(outcomes[place]));
    unrecorded(draft, outcomes, false);
    await addRepeatVersions(context, reads);
    return {
      outcomes,
      drafted,
      commit: prepared && { append: prepared.append, head: manifestItem(prepared.made.head) },
    };
  }
}
