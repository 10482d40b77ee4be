/**
 * Stores a change to a board's plan, or to the end of its running season. A season that was opened ahead took its rules
 * and its start from the old ones, so it is discarded, and opens again when it is next needed. Every step is a
 * compare-and-swap on the board's entry, which opening a season changes too.
 */

import { isDeepStrictEqual } from "node:util";
import type { Board, Engine } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type BoardEntry, isUpcoming, seasonBefore, takesOverAt } from "../../rules/seasons/board.ts";
import { promoted, type SettingsPlan, withPlan } from "../../rules/seasons/board-settings.ts";
import { endOf, hasEnded, type Note, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { rulesOf } from "../../rules/settings.ts";
import type { DocumentChange } from "../../store/store.ts";
import { annotate, type LiveSeason, liveSeason } from "../holders/live-season.ts";
import { trashSeason } from "./trash.ts";

/** An empty season keeps its last note this long. A write that was routed to it would otherwise start its stream anew. */
const DISCARD_NOTE_MS = 3_600_000;

export interface Replan {
  /** The entry that the change was decided on. */
  readonly entry: BoardEntry;
  readonly plan: SettingsPlan;
  readonly keptNext?: true;
  readonly running?: RunningChange;
}

/** The running season is discarded, or gets a note that gives it another end. */
interface RunningChange {
  readonly season: SeasonEntry;
  readonly discards?: true;
  readonly endsAt?: number;
  note?(season: LiveSeason): Note;
}

/** The season that has the present settings. On a new board, that may be one that has yet to start. */
export function runningSeason(board: Board, now: number): SeasonEntry | undefined {
  return board.seasons.find((season) => !hasEnded(season, now) && !isOpenedAhead(board, season, now));
}

export function isOpenedAhead({ seasons }: Board, season: SeasonEntry, now: number): boolean {
  return isUpcoming(seasons, season, now) && seasonBefore(seasons, season) !== undefined;
}

export function isEmpty(season: LiveSeason): boolean {
  return season.playerCount === 0;
}

/** False if the board changed meanwhile. `isUnused` says which seasons may be discarded. */
export function replan(engine: Engine, board: Board, change: Replan, isUnused = isEmpty): Promise<boolean> {
  return board.withoutOpening(async () => {
    const { boards, context } = engine;
    const { entry, running } = change;
    const now = context.clock();
    const ahead = board.seasons.filter((season) => isOpenedAhead(board, season, now));
    const unused: SeasonEntry[] = [];
    for (const season of ahead) if (isUnused(await liveSeason(board, season))) unused.push(season);
    const stored = replanned(
      board,
      change,
      ahead.findLast((season) => !unused.includes(season)),
      now,
    );
    const steps: RunningChange[] = [
      ...unused.map((season) => ({ season, discards: true as const })),
      running ?? [],
    ].flat();
    if (board.entry !== entry) return false;
    if (steps.length === 0) return context.catalog.write([boards.entries.swap(board.name, stored)]);

    for (const step of steps) {
      let decided = false;
      await annotate(engine, board, step.season, (season) => {
        decided = board.entry === entry && (!step.discards || isUnused(season));
        if (!decided) return undefined;
        const documents: DocumentChange[] = [
          step === steps.at(-1) ? boards.entries.swap(board.name, stored) : boards.entries.check(board.name),
        ];
        if (step.note) return { note: step.note(season), documents };
        const sweepAt = isEmpty(season) ? now + DISCARD_NOTE_MS : 0;
        return { note: { type: "discard" }, documents: [...documents, trashSeason(step.season, sweepAt)] };
      });
      if (!decided) return false;
    }
    return true;
  });
}

/** The board's new entry. `used` is the first season opened ahead that must stay, since it has scores already. */
function replanned(board: Board, change: Replan, used: SeasonEntry | undefined, now: number): BoardEntry {
  const { entry, plan, keptNext, running } = change;
  const lastEnded = board.seasons.find((season) => hasEnded(season, now) && !isUpcoming(board.seasons, season, now));
  const stored = { ...withPlan(entry, plan, lastEnded, now), keptNext };
  if (!used) return stored;
  const previous = seasonBefore(board.seasons, used) as SeasonEntry;
  const startsAt = used.startsAt as number;
  const endsAt = running?.endsAt;
  if (endsAt !== undefined && (endsAt > startsAt || endOf(running?.season as SeasonEntry) === startsAt))
    throw new Refusal(
      "conflict",
      `${used.seasonId} has scores already, so the season before it cannot end at another time`,
    );
  if (!isDeepStrictEqual(rulesOf(plan.waiting ?? plan.present), used.rules))
    throw new Refusal("rules_locked", `${used.seasonId} has scores already, so how it is ranked cannot change`);
  const last = runningSeason(board, now) ?? lastEnded ?? previous;
  return promoted(stored, last.startsAt, takesOverAt(used, previous));
}
