/** Freezing a season as a revision, and approving one. */
import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import { buildSeason } from "../engine/replay.ts";
import type { Season } from "../engine/season.ts";
import { positionAt, seasonCommits } from "../engine/season-log.ts";
import { isFrozen, type SeasonEntry, type Snapshot } from "../rules/lifecycle.ts";
import type { LedgerRecord } from "../rules/record.ts";
import { Refusal } from "../rules/refusal.ts";
import { Damage } from "../store/row-reader.ts";
import { announced } from "./announcements.ts";
import { auditCounts } from "./audit-counts.ts";
import { type Agreement, compareWithLive, Mismatch, refuseIfErasedSince } from "./comparison.ts";
import { snapshotOf } from "./past-versions.ts";

const ATTEMPTS = 5;
const YIELDING_TRIES = 2;

const freezeTries = new WeakMap<Season, number>();

/** Rebuilds a season from its ledger alone, and holds the live index against it. Throws a `Mismatch`. */
export async function proveStandings(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<Agreement> {
  const tick = (): void => {
    if (stopping.aborted) throw new Refusal("unavailable", "this node is stopping");
  };
  const live = await board.load(entry);
  await engine.writer.settle(board, live);
  const since = live.version;
  let copy: Season | undefined;
  try {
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

/**
 * Makes what was proved into the next revision, unless something that counts has come since. A steady flow of bans would
 * put off a big season's freeze for ever, so in the end adjustments are let pass: the revision then cannot be approved,
 * and the next one has them.
 */
export async function freeze(engine: Engine, board: Board, entry: SeasonEntry, proved: Agreement): Promise<Season> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  const live = await board.load(entry);
  await engine.writer.settle(board, live);
  const tries = freezeTries.get(live) ?? 0;
  freezeTries.set(live, tries + 1);
  const yields = isFrozen(entry.life) || tries < YIELDING_TRIES;
  const horizon = yields ? proved.version : await lastBeforeResult(engine, live, proved.version);
  return engine.writer.annotate(board, entry, (season) => {
    const { changed, adjusted, erased } = season.milestones;
    const { snapshots, discarded } = season.entry.life;
    if (Math.max(changed, adjusted) > horizon || erased > proved.version) return undefined;
    if (discarded || snapshots.length > entry.life.snapshots.length || currentSnapshot(season)) return undefined;
    return announced(engine, season, { type: "freeze", ...proved });
  });
}

/** The newest version up to which, from this one on, no result came in time to count. */
async function lastBeforeResult({ context }: Engine, season: Season, version: number): Promise<number> {
  const { ledger } = context.store;
  const counts = ({ kind, status }: LedgerRecord): boolean => kind === "event" && status !== "late";
  let last = version;
  const start = await positionAt(ledger, season.entry, version, season.position);
  for await (const { main, batches } of seasonCommits(ledger, season.entry, start)) {
    if (batches.some(({ commit }) => commit.records.some(counts))) break;
    last = main.version;
  }
  return last;
}

/** The newest revision, if no adjustment came after it. */
export function currentSnapshot({ entry, milestones }: Season): Snapshot | undefined {
  const newest = entry.life.snapshots.at(-1);
  return newest && newest.version >= milestones.adjusted ? newest : undefined;
}

/** Gathers the adjustments since the newest revision into another. If there are none, it gives that revision. */
export async function revise(engine: Engine, board: Board, loaded: Season, stopping: AbortSignal): Promise<Snapshot> {
  let season = loaded;
  refuseUnlessFrozen(season);
  for (let attempt = 0; attempt < ATTEMPTS && !currentSnapshot(season); attempt++) {
    const proved = await proveStandings(engine, board, season.entry, stopping).catch((error) => {
      if (!(error instanceof Mismatch)) throw error;
      throw new Refusal("conflict", `${season.seasonId} differs from its ledger: ${error.message}`);
    });
    season = await freeze(engine, board, season.entry, proved);
  }
  const snapshot = currentSnapshot(season);
  if (!snapshot) throw new Refusal("conflict", `${season.seasonId} is still being adjusted; try again afterwards`);
  return snapshot;
}

export function approve(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  revision: number,
  by: string,
): Promise<Season> {
  return engine.writer.annotate(board, entry, (season) => {
    refuseUnlessFrozen(season);
    const snapshot = snapshotOf(season, revision);
    if (snapshot !== currentSnapshot(season)) {
      const state = snapshot.approval ? "was approved, but an" : "cannot be approved: an";
      const detail = `revision ${revision} of ${season.seasonId} ${state} adjustment came after it, so a newer snapshot is needed`;
      throw new Refusal("conflict", detail);
    }
    if (snapshot.approval) return undefined;
    return announced(engine, season, { type: "approve", revision, by, brackets: board.entry.settings.brackets });
  });
}

function refuseUnlessFrozen({ seasonId, entry: { life } }: Season): void {
  if (!isFrozen(life))
    throw new Refusal("conflict", `${seasonId} is ${life.status}, and has no snapshot until it is FROZEN`);
}
