import { type Board, catchUp, type Engine } from "../../../engine/index.ts";
import type { SeasonEntry } from "../../../rules/seasons/lifecycle.ts";
import { hashStandings } from "../../standings/standings.ts";

/** Notes the new hash of each snapshot that an erasure has changed. One that is made meanwhile has the erasure in it. */
export async function rehashSnapshots(engine: Engine, board: Board, entry: SeasonEntry): Promise<void> {
  const { store } = engine.context;
  const season = await board.load(entry);
  if (store.shared) await catchUp(store.ledger, season);
  const snapshots: { revision: number; sha256: string }[] = [];
  for (const { revision, version, sha256: before } of season.entry.life.snapshots) {
    const hold = await engine.holdAt(season, version);
    const sha256 = await hashStandings(hold).finally(hold.release);
    if (sha256 !== before) snapshots.push({ revision, sha256 });
  }
  if (snapshots.length > 0) await engine.writer.annotate(board, entry, () => ({ note: { type: "rehash", snapshots } }));
}
