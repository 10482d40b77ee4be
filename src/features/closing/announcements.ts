import type { Content, Engine } from "../../engine/index.ts";
import type { Note } from "../../rules/seasons/lifecycle.ts";
import type { DocumentChange } from "../../store/store.ts";
import type { LiveSeason } from "../holders/live-season.ts";
import { perEngine } from "../per-engine.ts";

export type SnapshotNote = Extract<Note, { type: "freeze" | "approve" }>;

/** Gives documents to commit with a note. It sees the season before the note, and may be asked more than once. */
export type Announcer = (season: LiveSeason, note: SnapshotNote) => readonly DocumentChange[];

const announcersOf = perEngine((): Announcer[] => []);

export function addAnnouncer(engine: Engine, announcer: Announcer): void {
  announcersOf(engine).push(announcer);
}

export function announced(engine: Engine, season: LiveSeason, note: SnapshotNote): Pick<Content, "note" | "documents"> {
  return { note, documents: announcersOf(engine).flatMap((announcer) => announcer(season, note)) };
}
