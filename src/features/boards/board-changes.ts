/** Changes a board's settings, and with them the seasons that have yet to end. */

import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { type Board, type Engine, noSuchBoard, streamsOf } from "../../engine/index.ts";
import { type Caller, mayTouch } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type BoardEntry, seasonBefore } from "../../rules/seasons/board.ts";
import { ranksAlike, type SettingsPlan } from "../../rules/seasons/board-settings.ts";
import { type Period, periodOfLabel } from "../../rules/seasons/calendar.ts";
import { endOf, hasEnded, type Note, type SeasonEntry, scheduledEndOf } from "../../rules/seasons/lifecycle.ts";
import { labelOf } from "../../rules/seasons/season-id.ts";
import { patternsIn, refuseCircle } from "../../rules/seasons/series.ts";
import { refuseAmbiguous, refuseLostCarry } from "../../rules/seasons/settings-changes.ts";
import { type BoardSettings, rulesOf } from "../../rules/settings.ts";
import { timeText } from "../../rules/time.ts";
import { type LiveSeason, liveSeason } from "../holders/live-season.ts";
import { seriesBoardsOf } from "../series/series-boards.ts";
import { isEmpty, type Replan, replan, runningSeason } from "./replan.ts";
import { trashBoard } from "./trash.ts";

export interface BoardChange {
  /** The settings of a new board, if the change may create one. */
  readonly create?: BoardSettings;
  readonly ifMatch: string | undefined;
  readonly caller: Caller;
  edit(plan: SettingsPlan, entry: BoardEntry): SettingsPlan;
}

export async function changeBoard(engine: Engine, name: string, change: BoardChange): Promise<void> {
  const { boards, context } = engine;
  if (context.store.shared) await context.catalog.refresh();
  for (;;) {
    if (!boards.entries.get(name)) {
      if (change.ifMatch !== undefined) throw new Refusal("precondition_failed", `board ${name} does not exist`);
      if (!change.create) throw noSuchBoard(name);
      refuseAmbiguous(change.create, []);
      refuseNewSources(engine, name, [change.create], change.caller);
      if (await boards.create(name, change.create)) return;
      continue;
    }
    const board = await boards.get(name);
    // The season that is running may not have been opened yet, and must not take settings that are meant for the next.
    await board.current();
    if (await tryChange(engine, board, change)) return;
  }
}

/** Makes one attempt at a change. False if the board changed meanwhile. */
async function tryChange(engine: Engine, board: Board, { ifMatch, edit, caller }: BoardChange): Promise<boolean> {
  const { entry, plan: before } = board;
  refuseIfChanged(board, ifMatch);
  const plan = edit(before, entry);
  if (isDeepStrictEqual(plan, before)) return true;
  const kept = [before.present, before.waiting ?? before.present];
  for (const settings of [plan.present, plan.waiting ?? plan.present]) refuseAmbiguous(settings, kept);
  refuseNewSources(engine, board.name, [plan.present, plan.waiting], caller);
  const now = engine.context.clock();
  refuseEndedWindows(board, plan.waiting ?? plan.present, kept, now);
  const running = runningSeason(board, now);
  const step = running && (await stepFor(board, running, before.present, plan.present, now));
  await refuseLostCarries(board, before, plan, step?.discards ? running : undefined, now);
  const keptNext = plan.waiting && before.waiting && !isDeepStrictEqual(plan.present, before.present);
  return replan(engine, board, { entry, plan, keptNext: keptNext || undefined, running: step });
}

/** A series shows who placed where in its sources, so a key that is limited to boards may add only those. */
function refuseNewSources(engine: Engine, name: string, settings: (BoardSettings | undefined)[], caller: Caller): void {
  const series = seriesBoardsOf(engine);
  const added = patternsIn(settings).filter((pattern) => !series.get(name)?.includes(pattern));
  const foreign = added.find((pattern) => !mayTouch(caller, pattern));
  if (foreign) throw new Refusal("forbidden", `series: this key does not cover the source ${foreign}`);
  if (added.length > 0) refuseCircle(series, name, added);
}

/** A season's rules never change. An empty one opens again under the new ones, and a window's end can move. */
async function stepFor(
  board: Board,
  season: SeasonEntry,
  before: BoardSettings,
  after: BoardSettings,
  now: number,
): Promise<Replan["running"]> {
  const sameRules = ranksAlike(before, after);
  if (sameRules && isDeepStrictEqual(before.schedule, after.schedule)) return undefined;
  const [was, is] = [before, after].map((settings) => windowOf(settings, season));
  if (sameRules && was && is && was.startsAt === is.startsAt) {
    if (is.endsAt === was.endsAt) return undefined;
    return { season, endsAt: is.endsAt, note: (loaded) => movedEnd(loaded, is.endsAt, now) };
  }
  // An admin has given it a cutoff, so the change is for the season after.
  if (season.life.closing) return undefined;
  if (isEmpty(await liveSeason(board, season))) return { season, discards: true };
  const held = season.follows ? "scores, or divisions from the season before" : "scores";
  throw new Refusal(
    "rules_locked",
    `${season.seasonId} has ${held}, so how it is ranked cannot change; ?from=next waits for the next season`,
  );
}

function windowOf({ schedule }: BoardSettings, { seasonId }: SeasonEntry): Period | undefined {
  return schedule && "windows" in schedule ? periodOfLabel(schedule, labelOf(seasonId) as string) : undefined;
}

function movedEnd({ seasonId, entry, newestEventAt }: LiveSeason, endsAt: number, now: number): Note {
  if (entry.life.closing) throw new Refusal("conflict", `${seasonId} has been closed; give it another cutoff instead`);
  if (endsAt > Math.max(now, newestEventAt)) return { type: "reschedule", endsAt };
  throw new Refusal("conflict", `${seasonId} cannot end at ${timeText(endsAt)}, which has passed; close it instead`);
}

/** A label names one season for good, so a window that has ended would never open again. */
function refuseEndedWindows(board: Board, settings: BoardSettings, kept: readonly BoardSettings[], now: number): void {
  for (const season of board.seasons) {
    const window = hasEnded(season, now) ? windowOf(settings, season) : undefined;
    if (!window || window.endsAt <= Math.max(now, scheduledEndOf(season) ?? now)) continue;
    if (kept.some((old) => isDeepStrictEqual(windowOf(old, season), window))) continue;
    const ended = timeText(endOf(season) as number);
    throw new Refusal("conflict", `${season.seasonId} ended at ${ended}; give the new window another label`);
  }
}

/** Each season that will open under the plan must be able to take the standings of the one before it. */
async function refuseLostCarries(
  board: Board,
  before: SettingsPlan,
  { present, waiting = present }: SettingsPlan,
  discarded: SeasonEntry | undefined,
  now: number,
): Promise<void> {
  const carrying = (settings: BoardSettings): unknown => settings.carry_over && rulesOf(settings).columns;
  const unchanged = isDeepStrictEqual(
    [before.present, before.waiting ?? before.present].map(carrying),
    [present, waiting].map(carrying),
  );
  const newest = runningSeason(board, now) ?? board.seasons.find((season) => hasEnded(season, now));
  if (unchanged && !discarded) return;
  const previous = discarded && seasonBefore(board.seasons, discarded);
  if (previous) refuseLostCarry(previous.rules.columns, present);
  refuseLostCarry(discarded || !newest ? rulesOf(present).columns : newest.rules.columns, waiting);
}

/** Changes with anything that a read of the board's settings shows. */
export function etagOf({ id, plan }: Board): string {
  return `"${hash("sha256", JSON.stringify([id, plan]), "base64url").slice(0, 22)}"`;
}

/** Enforces `If-Match`. A `W/` prefix is ignored, since a proxy that compresses an answer adds one. */
function refuseIfChanged(board: Board, ifMatch: string | undefined): void {
  if (ifMatch === undefined || ifMatch.trim() === "*" || ifMatch.includes(etagOf(board))) return;
  throw new Refusal("precondition_failed", `board ${board.name} has changed since it was read; read it again`);
}

export async function deleteBoard(engine: Engine, name: string, confirmed: boolean, ifMatch?: string): Promise<void> {
  const { boards, context } = engine;
  for (;;) {
    const board = await boards.get(name);
    if (!confirmed && (await context.ledger.heads(board.seasons.flatMap(streamsOf))).some(Boolean)) {
      throw new Refusal(
        "confirmation_required",
        `board ${name} has scores; to delete them for good, add ?confirm=${name}`,
      );
    }
    refuseIfChanged(board, ifMatch);
    if (await context.catalog.write([boards.entries.swap(board.entry.name, undefined), trashBoard(board.id)])) return;
  }
}
