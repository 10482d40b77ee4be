/** Replays a league's seats. Each must be the next of its division and never change, so no cohort can pass its size. */
import type { Season, StreamCommit } from "../../engine/index.ts";
import { cohortName, cohortOf, divisionOf } from "../../rules/leagues/seats.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { emptyStanding, listedScore, type Standing } from "../../rules/scores/standing.ts";
import { awaitsPlacing } from "../../rules/seasons/lifecycle.ts";
import type { LeagueRules } from "../../rules/settings.ts";
import { Damage } from "../../store/ledger/row-reader.ts";

/** Sees a commit before it is applied to the season. Throws a `Damage`. */
export function checkSeats(season: Season, league: LeagueRules, commit: StreamCommit): void {
  const { first, stream, records, note } = commit;
  const index = season.indexOf(0);
  const seats = league.divisions.map((_, i) => season.seating.seats[i] ?? 0);
  const touched = new Map<number, Standing>();
  for (const [i, record] of records.entries()) {
    const { player, after, kind } = record;
    if (!after) continue;
    const stored = (): Standing =>
      player < index.playerCount ? index.standingOf(index.handleOf(player)) : emptyStanding();
    const fault = kind !== "erasure" && faultOf(season, league, seats, record, touched.get(player) ?? stored(), after);
    if (fault) throw new Damage(`record ${first + i} of stream ${stream} ${fault}`);
    touched.set(player, after);
  }
  const counted = (note?.type === "seating" && note.seats) || season.seating.seats;
  if (seats.some((count, i) => count !== (counted[i] ?? 0)))
    throw new Damage(`version ${commit.version} counts the seats as [${counted}], but [${seats}] were given`);
}

/** Counts the seat in `seats`, if the record must give one. */
function faultOf(
  { rules, entry, seating }: Season,
  league: LeagueRules,
  seats: number[],
  { kind }: LedgerRecord,
  before: Standing,
  after: Standing,
): string | undefined {
  const [division, cohort] = [divisionOf(rules, after)?.value, cohortOf(rules, after)?.value];
  const [heldDivision, heldCohort] = [divisionOf(rules, before)?.value, cohortOf(rules, before)?.value];
  if (heldCohort)
    return cohort === heldCohort && division === heldDivision ? undefined : `moves a player out of ${heldCohort}`;
  const placed = kind === "placement" ? division : heldDivision;
  const isDue = listedScore(after) && (placed || !awaitsPlacing(entry, seating));
  const dueDivision = placed ?? (isDue ? league.divisions[0] : undefined);
  if (division !== dueDivision || (division && !league.divisions.includes(division)))
    return `puts a player in ${division ?? "no division"}, where the rule gives ${dueDivision ?? "none"}`;
  const dueCohort =
    isDue && division ? cohortName(league, division, seats[league.divisions.indexOf(division)]++) : undefined;
  return cohort === dueCohort
    ? undefined
    : `seats a player in ${cohort ?? "no cohort"}, where the rule gives ${dueCohort ?? "none"}`;
}
