/** Hands the placements of ids that were merged to the id that plays on. */
import type { Context, Season } from "../../engine/index.ts";
import type { Placing } from "../../rules/scores/commands.ts";
import { hasLeft } from "../../rules/scores/merging.ts";
import { isFrozen } from "../../rules/seasons/lifecycle.ts";
import type { LeagueRules } from "../../rules/settings.ts";
import { findMembers } from "../players/lookup/members.ts";
import { PLAYERS_PER_STEP } from "./placings.ts";

/** Merged players come last. One who was placed under several ids gets the highest division, and in a tie their own. */
export async function* underNewIds(
  context: Context,
  next: Season,
  steps: Iterable<Placing[]>,
): AsyncGenerator<Placing[]> {
  const { merges } = context;
  const { divisions } = next.rules.league as LeagueRules;
  const best = new Map<string, { placing: Placing; worth: number }>();
  for (const step of steps) {
    const linked = new Set(step.filter(({ playerId }) => merges.mayBeLinked(playerId)));
    const resolving = Array.from(linked, async (placing) => ({
      ...placing,
      playerId: await idIn(context, next, placing.playerId),
      sentFor: placing.playerId,
    }));
    for (const { sentFor, ...placing } of await Promise.all(resolving)) {
      const worth = 2 * divisions.indexOf(placing.division as string) + (sentFor === placing.playerId ? 1 : 0);
      if (worth > (best.get(placing.playerId)?.worth ?? -Infinity)) best.set(placing.playerId, { placing, worth });
    }
    yield linked.size === 0 ? step : step.filter((placing) => !linked.has(placing));
  }
  for (const left = Array.from(best.values(), ({ placing }) => placing); left.length > 0; )
    yield left.splice(0, PLAYERS_PER_STEP);
}

/** An id that a season froze with stays there. */
async function idIn(context: Context, season: Season, playerId: string): Promise<string> {
  const { merge } = await context.merges.read(playerId);
  const found = isFrozen(season.entry.life) && (await findMembers(season, [playerId])).at(0);
  const index = season.indexOf(0);
  const stays = found && !hasLeft(index.standingOf(index.handleOf(found.player)));
  return merge && !stays ? idIn(context, season, merge.into) : playerId;
}
