import type { Board, Engine, Hold, Season } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { auditCounts } from "../audit/audit-counts.ts";
import { type Agreement, compareWithLedger, refuseIfErasedSince, reserveForCheck } from "../audit/comparison.ts";
import { LedgerTrace, TRACE_BYTES_PER_PLAYER } from "../audit/ledger-trace.ts";
import { Mismatch } from "../audit/mismatch.ts";
import { recordLastExpiries } from "../expiry/expiry.ts";

/**
 * Reads a season's whole ledger, and compares the live index with it. Throws a `Mismatch`.
 *
 * `justLoaded` says that the season was not in memory when the caller began. Its load was then a replay of the
 * ledger, unless it used a checkpoint or a record has been applied since, and the ledger need not be read again.
 */
export async function proveStandings(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
  justLoaded = false,
): Promise<Agreement> {
  const tick = (): void => {
    if (stopping.aborted) throw new Refusal("unavailable", "this node is stopping");
  };
  const live = await board.load(entry);
  await engine.writer.bans.copyTo(board, live);
  const confirmExpiries = await recordLastExpiries(engine, live, stopping);
  const since = live.version;
  const { context } = engine;
  let hold: Hold | undefined;
  try {
    const trace = justLoaded && isPureReplay(live) ? undefined : new LedgerTrace(context, entry, tick);
    if (trace) await reserveForCheck(context, live, live.playerCount * TRACE_BYTES_PER_PLAYER);
    await trace?.readOn(since);
    hold = trace ? await trace.holdLevel(live) : live.hold();
    const agreement = await compareWithLedger(context, hold, trace, tick);
    await confirmExpiries();
    return agreement;
  } catch (error) {
    if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
    refuseIfErasedSince(live, since);
    auditCounts(engine).failures++;
    throw new Mismatch(error.message);
  } finally {
    hold?.release();
  }
}

function isPureReplay({ checkpointed, outcomes }: Season): boolean {
  return checkpointed === 0 && Object.keys(outcomes).length === 0;
}
