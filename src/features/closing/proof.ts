import { type Board, buildSeason, type Engine, type Season } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { auditCounts } from "../audit/audit-counts.ts";
import { type Agreement, compareWithItself, compareWithLive, refuseIfErasedSince } from "../audit/comparison.ts";
import { Mismatch } from "../audit/mismatch.ts";
import { recordExpiries } from "../expiry/expiry.ts";

/**
 * Rebuilds a season from its ledger alone, and compares the live index with it. Throws a `Mismatch`.
 *
 * `justLoaded` says that the season was not in memory when the caller began. Its load was then that rebuild, unless it
 * used a checkpoint or a record has been applied since, and a second one would only repeat it.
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
  await recordExpiries(engine, live, stopping);
  const since = live.version;
  let copy: Season | undefined;
  try {
    if (justLoaded && isPureReplay(live)) return await compareWithItself(live, tick);
    copy = await buildSeason(engine.context, entry, live.seed, { fromCheckpoint: false, inspect: tick });
    return await compareWithLive(engine, live, copy, tick);
  } catch (error) {
    if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
    refuseIfErasedSince(live, since);
    auditCounts(engine).failures++;
    throw new Mismatch(error.message);
  } finally {
    await copy?.dispose();
  }
}

function isPureReplay({ checkpointed, outcomes }: Season): boolean {
  return checkpointed === 0 && Object.keys(outcomes).length === 0;
}
