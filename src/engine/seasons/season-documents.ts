import { endOf, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { labelOf } from "../../rules/seasons/season-id.ts";
import type { DocumentChange } from "../../store/store.ts";

export const SEASON = "season";
/** Marks an open season that is big enough to be loaded before the node says it is ready. Its key is the season id. */
export const PRELOAD = "resident";
export const PRELOAD_RECORDS = 50_000;

export function seasonPrefix(boardId: number): string {
  return `${boardId}/`;
}

export function seasonKey(entry: Pick<SeasonEntry, "boardId" | "seasonId">): string {
  return seasonPrefix(entry.boardId) + labelOf(entry.seasonId);
}

/** The change that stores a season's entry. `dueAt` is when the closer next looks at it: by default, at its end. */
export function seasonChange(entry: SeasonEntry, dueAt: number | null = endOf(entry)): DocumentChange {
  return { kind: SEASON, key: seasonKey(entry), body: entry.life.discarded ? null : JSON.stringify(entry), dueAt };
}
