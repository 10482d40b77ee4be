/** What the players of a league's ended season take into the next. */
import type { Hold, Season } from "../../engine/index.ts";
import { cohortsOf, divisionIndex, divisionOf, previousOf } from "../../rules/leagues/seats.ts";
import { divisionAfter, zoneOf } from "../../rules/leagues/zones.ts";
import type { Placing } from "../../rules/scores/commands.ts";
import { isListed } from "../../rules/scores/standing.ts";
import type { LeagueRules } from "../../rules/settings.ts";
import { RankCounter } from "../standings/rank-counter.ts";

/** A step is one commit, and so one sync. */
export const PLAYERS_PER_STEP = 5000;
/** After reading this many, an empty step lets the caller give way. */
const PLAYERS_PER_PAUSE = 2000;

/**
 * In steps: those whom a revision ranks, by their zones, and then the rest, who keep what they came with. Those who go to
 * the division `except` are left out.
 */
export function* placingsOf(season: Season, revision: Hold, next: LeagueRules, except?: string): Generator<Placing[]> {
  const { seasonId, rules, entry } = season;
  const league = rules.league as LeagueRules;
  const isRanked = new Uint8Array(season.playerCount);
  const step: Placing[] = [];
  let read = 0;
  for (const { division, cohort } of cohortsOf(league, season.seating)) {
    const view = revision.view({ name: "cohort", value: cohort });
    for (const { player, playerId, rank, reachedAt } of new RankCounter(rules).rank(view.slice(0, view.total))) {
      isRanked[player] = 1;
      const zone = zoneOf(league, division, rank, view.total);
      const after = divisionAfter(league, division, zone, next);
      if (playerId === null || after === except) continue;
      step.push({ playerId, division: after, previous: { seasonId, division, rank, zone }, asOf: reachedAt });
    }
    read += view.total;
    if (step.length >= PLAYERS_PER_STEP) yield step.splice(0);
    else if (read >= PLAYERS_PER_PAUSE) yield [];
    if (read >= PLAYERS_PER_PAUSE) read = 0;
  }
  yield step;
  yield* inSteps(season, (player) => {
    if (isRanked[player]) return undefined;
    const index = season.indexOf(0);
    const held = divisionOf(rules, index.standingOf(index.handleOf(player)));
    const playerId = season.playerId(0, player);
    if (!held || playerId === null) return undefined;
    const division = divisionAfter(league, held.value, "stay", next);
    if (division === except) return undefined;
    return { playerId, division, previous: previousOf(season.seating, held), asOf: entry.startsAt ?? 0 };
  });
}

/** In steps: the players who are ranked and have no seat. */
export function waitingPlayers(season: Season): Generator<Placing[]> {
  const cohort = divisionIndex(season.rules) + 1;
  return inSteps(season, (player) => {
    const index = season.indexOf(0);
    const { layout } = index.shape;
    const handle = index.handleOf(player);
    const waits = isListed(layout.flags(handle)) && layout.segment(handle, cohort) === 0 && !layout.isErased(handle);
    return waits ? { playerId: layout.id(handle) } : undefined;
  });
}

function* inSteps(season: Season, placingOf: (player: number) => Placing | undefined): Generator<Placing[]> {
  for (let player = 0; player < season.playerCount; ) {
    const step: Placing[] = [];
    for (const end = Math.min(player + PLAYERS_PER_STEP, season.playerCount); player < end; player++) {
      const placing = placingOf(player);
      if (placing) step.push(placing);
    }
    yield step;
  }
}
