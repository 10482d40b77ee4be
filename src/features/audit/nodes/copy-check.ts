/** Compares the partitions that this node has of a season with their ledger. It reads no other partition's rows. */
import {
  type Board,
  buildSeason,
  type Context,
  catchUp,
  type Engine,
  type Hold,
  type Season,
} from "../../../engine/index.ts";
import { Damage } from "../../../store/ledger/row-reader.ts";
import { auditCounts } from "../audit-counts.ts";
import { checkInvariants } from "../invariants.ts";
import { INSPECTION_BYTES_PER_PLAYER, LedgerInspector } from "../ledger-inspector.ts";
import { Mismatch, type Tick } from "../mismatch.ts";
import { compareWithLedger, refuseIfErasedSince, reserveForCheck } from "../rankings/comparison.ts";
import { LedgerTrace, TRACE_BYTES_PER_PLAYER } from "../rankings/ledger-trace.ts";
import { PartitionCheck } from "../rankings/partition-check.ts";
import { swapIn } from "../swap.ts";

/** A freeze needs the standings proved. `verify` also inspects the ledger itself, and looks every player up. */
export type Depth = "prove" | "verify" | "rebuild";

export interface CopyFindings {
  readonly differences: readonly string[];
  /** After a rebuild: whether the node now serves a copy that agrees with the ledger. */
  readonly isSound: boolean;
}

export async function checkCopy(
  engine: Engine,
  board: Board,
  live: Season,
  depth: Depth,
  tick: Tick,
): Promise<CopyFindings> {
  const { context } = engine;
  const differences = await differencesIn(context, live, depth, tick);
  if (differences.length > 0) auditCounts(engine).failures++;
  if (depth !== "rebuild") return { differences, isSound: differences.length === 0 };
  const partitions = live.held.map(({ number }) => number);
  let copy: Season | undefined;
  try {
    copy = await buildSeason(context, live.entry, live.seed, { fromCheckpoint: false, inspect: tick, partitions });
    const left = await differencesIn(context, copy, depth, tick);
    if (left.length === 0) await swapIn(context, board, copy, true);
    return { differences: [...new Set([...differences, ...left])], isSound: left.length === 0 };
  } catch (error) {
    if (!(error instanceof Damage)) throw error;
    return { differences: [...new Set([...differences, error.message])], isSound: false };
  } finally {
    if (!copy?.serving) await copy?.dispose();
  }
}

async function differencesIn(context: Context, season: Season, depth: Depth, tick: Tick): Promise<string[]> {
  const since = season.version;
  try {
    await compare(context, season, depth, tick);
    return [];
  } catch (error) {
    if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
    await catchUp(context.ledger, season).catch(() => {});
    refuseIfErasedSince(season, since);
    return [error.message];
  }
}

async function compare(context: Context, season: Season, depth: Depth, tick: Tick): Promise<void> {
  const { entry, isWhole, held } = season;
  const numbers = held.map(({ number }) => number);
  const players = held.reduce((total, { index }) => total + index.playerCount, 0);
  await reserveForCheck(context, season, players * (TRACE_BYTES_PER_PLAYER + INSPECTION_BYTES_PER_PLAYER));
  const records = season.partitions.map((partition) => (partition.isHeld ? partition.records : 0));
  const inspector = depth === "prove" ? undefined : new LedgerInspector(entry, records);
  const inspect: ConstructorParameters<typeof LedgerTrace>[2] = (commit, trace) => {
    inspector?.inspect(commit, trace);
    return tick();
  };
  const trace = new LedgerTrace(context, entry, inspect, numbers);
  await trace.readOn(season.version);
  await inspector?.conclude(context.ledger, trace, tick);
  const hold: Hold = await trace.holdLevel(season);
  try {
    if (isWhole) await compareWithLedger(context, hold, trace, tick);
    for (const number of isWhole ? [] : numbers)
      for await (const _ of new PartitionCheck(context, hold, number, trace.partitions[number], tick).pages());
    for (const number of inspector ? numbers : []) await checkInvariants(hold, tick, number);
  } finally {
    hold.release();
  }
}
