import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import type { Season } from "../engine/season.ts";
import { type CloseRequest, closingOf, refuseOtherClosing } from "../rules/closing.ts";
import type { SeasonEntry } from "../rules/lifecycle.ts";
import { Refusal } from "../rules/refusal.ts";

/** For this long after a close, and through its grace, another of the board's name may be a retry. */
const RETRY_MS = 60_000;

/** Ends a season at its cutoff. One that is closed already stays as it is. */
export function closeSeason(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  request: CloseRequest,
  by: string,
): Promise<Season> {
  return engine.writer.annotate(board, entry, (season) => {
    const { closing, discarded } = season.entry.life;
    if (discarded) throw new Refusal("conflict", `${season.seasonId} has just been replaced`);
    if (closing) return void refuseOtherClosing(season.seasonId, closing, request);
    const { cutoff, graceSeconds = board.entry.settings.grace_seconds } = request;
    const times = closingOf(season.entry, season.newestEventAt, cutoff, engine.context.clock());
    return { note: { type: "close", by, ...times, graceSeconds } };
  });
}

/** The season that a close of the board's name means. The first close moved the name on, and a retry must not follow it. */
export async function seasonToClose(engine: Engine, board: Board, { cutoff }: CloseRequest): Promise<SeasonEntry> {
  const current = await board.resolve(undefined);
  const previous = board.seasons.at(board.seasons.findIndex(({ stream }) => stream === current.stream) + 1);
  const closing = previous?.life.closing;
  if (current.life.closing || !previous || !closing) return current;
  if (cutoff !== undefined) return cutoff === closing.cutoff ? previous : current;
  const recent = previous.life.status === "CLOSING" || engine.context.clock() < closing.switchAt + RETRY_MS;
  if (!recent || closing.cutoff === previous.endsAt) return current;
  if ((await board.load(current)).playerCount === 0) return previous;
  throw new Refusal(
    "conflict",
    `${previous.seasonId} has just been closed; to close ${current.seasonId} as well, give its full id`,
  );
}
