import { type Board, type Engine, noteInTable, SeasonTable } from "../../../engine/index.ts";
import type { Note, SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { GatheredSeason } from "../../holders/gathered-season.ts";
import { annotate, caughtUp } from "../../holders/live-season.ts";
import { hashStandings } from "../../standings/standings.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";

/** Notes the new hash of each snapshot that an erasure has changed. One that is made meanwhile has the erasure in it. */
export async function rehashSnapshots(engine: Engine, board: Board, erased: ReadableSeason): Promise<void> {
  const { context } = engine;
  const { entry } = erased;
  if (entry.life.snapshots.length === 0) return;
  // A table has the newest standings only. A revision with other standings must be rebuilt from the ledger.
  if (
    erased instanceof SeasonTable &&
    entry.life.snapshots.every(({ version }) => version >= erased.milestones.changed)
  ) {
    const sha256 = await hashStandings(erased.hold());
    const note = await rehashNote(entry, async () => sha256);
    if (!note || (await noteInTable(context, erased, note))) return;
  }
  const season = await caughtUp(board, entry);
  const note = await rehashNote(season.entry, async (version) => {
    const hold = season instanceof GatheredSeason ? season.hold(version) : await engine.holdAt(season, version);
    return hashStandings(hold).finally(hold.release);
  });
  if (note) await annotate(engine, board, entry, () => ({ note }));
}

async function rehashNote(entry: SeasonEntry, hashAt: (version: number) => Promise<string>): Promise<Note | undefined> {
  const snapshots: { revision: number; sha256: string }[] = [];
  for (const { revision, version, sha256: before } of entry.life.snapshots) {
    const sha256 = await hashAt(version);
    if (sha256 !== before) snapshots.push({ revision, sha256 });
  }
  return snapshots.length > 0 ? { type: "rehash", snapshots } : undefined;
}
