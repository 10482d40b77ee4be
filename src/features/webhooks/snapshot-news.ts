import { lifecycleAfter } from "../../rules/seasons/lifecycle.ts";
import type { SnapshotNote } from "../closing/announcements.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import type { SnapshotNews } from "./delivery.ts";

/** What there will be to tell once the season has this note. */
export function snapshotNews({ seasonId, entry }: LiveSeason, note: SnapshotNote): SnapshotNews {
  const { snapshots } = lifecycleAfter(entry.life, note, 0);
  const approved = note.type === "approve";
  const { revision, version, totalPlayers, sha256 } = snapshots[(approved ? note.revision : snapshots.length) - 1];
  const type = approved ? "season.final" : revision === 1 ? "season.frozen" : "season.revised";
  return { type, seasonId, revision, version, totalPlayers, sha256 };
}
