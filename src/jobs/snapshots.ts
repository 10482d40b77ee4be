/** Freezing a season as a revision, and approving one. */
import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import { buildSeason } from "../engine/replay.ts";
import type { Season } from "../engine/season.ts";
import { isFrozen, type SeasonEntry, type Snapshot } from "../rules/lifecycle.ts";
import { Refusal } from "../rules/refusal.ts";
import { Damage } from "../store/row-reader.ts";
import { announced } from "./announcements.ts";
import { auditCounts } from "./audit-counts.ts";
import { type Agreement, compareWithLive, Mismatch } from "./comparison.ts";
import { snapshotOf } from "./past-versions.ts";

const ATTEMPTS = 5;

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
  let copy: Season | undefined;
  try {
    copy = await buildSeason(engine.context, entry, live.seed, { fromCheckpoint: false, inspect: tick });
    return await compareWithLive(engine, live, copy, tick);
  } catch (error) {
    if (!(error instanceof Damage || error instanceof Mismatch)) throw error;
    auditCounts(engine).failures++;
    throw new Mismatch(error.message);
  } finally {
    await copy?.dispose();
  }
}

/** Makes what was proved into the next revision, unless something that counts has come since, or a revision has it. */
export async function freeze(engine: Engine, board: Board, entry: SeasonEntry, proved: Agreement): Promise<Season> {
  const { store, catalog } = engine.context;
  if (store.shared) await catalog.refresh();
  await engine.writer.settle(board, await board.load(entry));
  return engine.writer.annotate(board, entry, (season) => {
    const { changed, adjusted, erased } = season.milestones;
    const overtaken = Math.max(changed, adjusted, erased) > proved.version;
    if (overtaken || currentSnapshot(season) || season.entry.life.discarded) return undefined;
    return announced(engine, season, { type: "freeze", ...proved });
  });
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
