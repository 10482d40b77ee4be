import type { Board, Engine } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { seasonBefore, takesOverAt } from "../../rules/seasons/board.ts";
import { type CloseRequest, closingOf, refuseOtherClosing } from "../../rules/seasons/closing.ts";
import { endOf, hasEnded, type Note, type SeasonEntry, scheduledEndOf } from "../../rules/seasons/lifecycle.ts";
import { replan } from "../boards/replan.ts";
import { annotate, type LiveSeason } from "../holders/live-season.ts";
import { isApprovedByPerson } from "./snapshots.ts";

/** For this long after a board's name has moved on, a close or an approval by that name means the season before. */
const RETRY_WINDOW_MS = 5 * 60_000;

/** Ends a season at its cutoff. The cutoff can be changed until it has passed. */
export async function closeSeason(
  engine: Engine,
  board: Board,
  { stream, seasonId }: SeasonEntry,
  request: CloseRequest,
  by: string,
): Promise<void> {
  const { clock } = engine.context;
  const note = (season: LiveSeason): Note => {
    const { closing, discarded } = season.entry.life;
    if (discarded) throw new Refusal("conflict", `${seasonId} has just been replaced`);
    if (closing && hasEnded(season.entry, clock())) refuseOtherClosing(seasonId, closing, request);
    const { graceSeconds = closing?.graceSeconds ?? board.settingsOf(season.entry).grace_seconds } = request;
    return {
      type: "close",
      by,
      ...closingOf(season.entry, season.newestEventAt, request.cutoff, clock()),
      graceSeconds,
    };
  };
  for (;;) {
    const season = board.seasonOfStream(stream);
    if (!season) throw new Refusal("conflict", `${seasonId} has just been replaced`);
    const { cutoff: endsAt } = request;
    if (endsAt === undefined || hasEnded(season, clock()) || !movesEnd(season, endsAt)) {
      await annotate(engine, board, season, (loaded) => {
        const { closing } = loaded.entry.life;
        return closing ? void refuseOtherClosing(seasonId, closing, request) : { note: note(loaded) };
      });
      return;
    }
    if (
      await replan(engine, board, {
        entry: board.entry,
        keptNext: board.entry.keptNext,
        plan: board.plan,
        running: { season, endsAt, note },
      })
    )
      return;
  }
}

/** Whether the next season would have to start at another time. */
function movesEnd(season: SeasonEntry, cutoff: number): boolean {
  return season.life.closing ? cutoff !== endOf(season) : cutoff > (endOf(season) ?? Infinity);
}

/** Closes a season whose scheduled end has come, unless that has just been moved. */
export async function closeOnSchedule(engine: Engine, board: Board, entry: SeasonEntry): Promise<void> {
  await annotate(engine, board, entry, (season) => {
    const cutoff = scheduledEndOf(season.entry) ?? Infinity;
    const { closing, discarded } = season.entry.life;
    if (closing || discarded || cutoff > engine.context.clock()) return undefined;
    const graceSeconds = board.settingsOf(entry).grace_seconds;
    return { note: { type: "close", by: "schedule", cutoff, switchAt: cutoff, graceSeconds, scheduled: true } };
  });
}

/** The season that a close by the board's name means, so that a retry does not end the season that its first try opened. */
export async function seasonToClose(board: Board, { cutoff }: CloseRequest): Promise<SeasonEntry> {
  const current = await board.resolve(undefined);
  const previous = seasonBefore(board.seasons, current);
  if (!previous || hasEnded(current, board.context.clock())) return current;
  // Whoever has approved a season has seen it closed.
  const seenClosed = previous.life.snapshots.some(isApprovedByPerson);
  const justMoved = board.context.clock() - takesOverAt(current, previous) < RETRY_WINDOW_MS;
  const isRetry = cutoff === endOf(previous) || (justMoved && !seenClosed);
  return isRetry && endOf(previous) === current.startsAt ? previous : current;
}

/** The season that an approval by the board's name means. Under `switch_on: approval`, its first try moved the name on. */
export async function seasonToApprove(board: Board): Promise<SeasonEntry> {
  const current = await board.resolve(undefined);
  const previous = seasonBefore(board.seasons, current);
  const approvedAt = previous?.life.snapshots.find(({ approval }) => approval)?.approval?.at ?? -Infinity;
  const isRetry = board.plan.present.switch_on === "approval" && board.context.clock() - approvedAt < RETRY_WINDOW_MS;
  return isRetry && previous ? previous : current;
}
