import type { Board, Engine, Hold, Season } from "../../engine/index.ts";
import { fetching } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import { auditCounts } from "../audit/audit-counts.ts";
import { Mismatch } from "../audit/mismatch.ts";
import { nodeChecksOf } from "../audit/nodes/node-checks.ts";
import {
  type Agreement,
  compareWithLedger,
  refuseIfErasedSince,
  reserveForCheck,
} from "../audit/rankings/comparison.ts";
import { LedgerTrace, TRACE_BYTES_PER_PLAYER } from "../audit/rankings/ledger-trace.ts";
import { recordLastExpiries } from "../expiry/expiry.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import { isDivided, withBans } from "../holders/live-season.ts";
import { hashStandings } from "../standings/standings.ts";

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
  if (isDivided(engine, entry)) return proveDivided(engine, board, entry, stopping, tick);
  const live = await board.load(entry);
  await engine.writer.bans.copyTo(board, live);
  const confirmExpiries = await recordLastExpiries(engine, board, live, stopping);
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

/** Every holder compares its partitions with the ledger, so whichever copies are then merged give the proved hash. */
async function proveDivided(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
  tick: () => void,
): Promise<Agreement> {
  const confirmExpiries = await recordLastExpiries(engine, board, await withBans(engine, board, entry), stopping);
  const season = await GatheredSeason.of(board, entry);
  const hold = season.hold();
  const totalPlayers = await fetching(() => hold.view().total);
  const { differences } = await nodeChecksOf(engine).run(board, entry, "prove", tick, true);
  if (differences.length > 0) throw new Mismatch(differences[0]);
  const sha256 = await hashStandings(hold);
  await confirmExpiries();
  return { version: season.version, totalPlayers, sha256 };
}

function isPureReplay({ checkpointed, outcomes }: Season): boolean {
  return checkpointed === 0 && Object.keys(outcomes).length === 0;
}
