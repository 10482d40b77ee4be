import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import type { Season } from "../engine/season.ts";
import { type CloseRequest, closingOf, refuseOtherClosing } from "../rules/closing.ts";
import type { SeasonEntry } from "../rules/lifecycle.ts";
import { Refusal } from "../rules/refusal.ts";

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
