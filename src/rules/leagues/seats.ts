/**
 * A player's place in a league is the last two segments of their standing. A placement gives them a division, and
 * being ranked gives them a cohort: seat 0 to 29 of silver are `silver-1`, seat 30 to 59 `silver-2`, and so on.
 *
 * No event can name these segments, so the division needs no time of naming. That number holds the player's previous
 * result instead, which so costs no memory. It is 0 for none, and its names are places in the lists of `Seating`:
 *
 *     | season, 21 bits | division, 12 bits | zone, 2 bits | rank, 12 bits |
 */

import { SEAT_SEGMENTS } from "../../contract/setting-clashes.ts";
import type { Membership, Standing } from "../scores/standing.ts";
import type { LeagueRules, Rules } from "../settings.ts";
import { ZONES, type Zone } from "./zones.ts";

/** The last season in which a player was ranked. */
export interface Previous {
  readonly seasonId: string;
  readonly division: string;
  readonly rank: number;
  readonly zone: Zone;
}

/** The state of an ended season from which placements were worked out. */
export interface PlacingSource {
  readonly stream: number;
  readonly startsAt: number | null;
  readonly revision: number;
  /** Its own `Seating.placings`, since those who missed it take their placements on. */
  readonly placings: number;
}

/** What a league's season knows beyond its players. Each `seating` note replaces the fields that it has. */
export interface Seating {
  /** For each division, how many seats have been given. A seat that falls empty is not given again. */
  readonly seats: readonly number[];
  /** Everyone who has a division from the season before has been placed, so the rest are newcomers. */
  readonly placed: boolean;
  /** How many times placing has run to its end, and from what it last did. */
  readonly placings: number;
  readonly source?: PlacingSource;
  /** The names in players' previous results. They are only added to. */
  readonly pastSeasons: readonly string[];
  readonly pastDivisions: readonly string[];
}

export type PastNames = Pick<Seating, "pastSeasons" | "pastDivisions">;

/** What a reader needs of a league's season, beyond its index. */
export interface LeagueDescription {
  readonly names: PastNames;
  /** The season whose placements have yet to arrive. */
  readonly awaits: string | undefined;
  /** The season whose players have their divisions here, while those in the lowest may still lack their result. */
  readonly awaitsResults?: string;
}

export const NO_SEATING: Seating = { seats: [], placed: false, placings: 0, pastSeasons: [], pastDivisions: [] };

const [RANKS, ZONE_CODES, DIVISIONS] = [2 ** 12, 4, 2 ** 12];

/** Where the division is among a league's segments. The cohort comes next. */
export function divisionIndex(rules: Rules): number {
  return rules.segments.length - SEAT_SEGMENTS.length;
}

export function divisionOf(rules: Rules, { memberships }: Standing): Membership | undefined {
  return memberships[divisionIndex(rules)];
}

export function cohortOf(rules: Rules, { memberships }: Standing): Membership | undefined {
  return memberships[divisionIndex(rules) + 1];
}

/** Whether events and adjustments may name a segment. */
export function isOwnSegment(rules: Rules, name: string): boolean {
  const index = rules.segments.indexOf(name);
  return index >= 0 && !(rules.league && index >= divisionIndex(rules));
}

export function cohortName({ size }: LeagueRules, division: string, seat: number): string {
  return `${division}-${Math.floor(seat / size) + 1}`;
}

/** Every cohort in which a seat has been given, lowest division first. */
export function* cohortsOf(league: LeagueRules, { seats }: Seating): Generator<{ division: string; cohort: string }> {
  for (const [i, division] of league.divisions.entries())
    for (let seat = 0; seat < (seats[i] ?? 0); seat += league.size)
      yield { division, cohort: cohortName(league, division, seat) };
}

export function withSeat(
  rules: Rules,
  standing: Standing,
  division: Membership | undefined,
  cohort: Membership | undefined,
): Standing {
  const memberships: (Membership | undefined)[] = [];
  for (let i = 0; i < divisionIndex(rules); i++) memberships.push(standing.memberships[i]);
  memberships.push(division, cohort);
  return { ...standing, memberships };
}

/** A standing that was folded afresh from a history, with the seat that no event or adjustment gave. */
export function withSeatOf(rules: Rules, refolded: Standing, before: Standing): Standing {
  const kept = (held: Membership | undefined): Membership | undefined => held && { ...held, source: null };
  return withSeat(rules, refolded, kept(divisionOf(rules, before)), kept(cohortOf(rules, before)));
}

/** Of two ids that merge, the one whose place is kept: the higher division, then a seat before none, then their own. */
export function seatHolder(rules: Rules, own: Standing, old: Standing): Standing {
  const worth = (standing: Standing): number =>
    2 * (rules.league as LeagueRules).divisions.indexOf(divisionOf(rules, standing)?.value ?? "") +
    (cohortOf(rules, standing) ? 1 : 0);
  return worth(old) > worth(own) ? old : own;
}

/** The seating must list the result's season and division. */
export function packPrevious(seating: Seating, { seasonId, division, zone, rank }: Previous): number {
  const names = seating.pastSeasons.lastIndexOf(seasonId) * DIVISIONS + seating.pastDivisions.indexOf(division);
  return (names * ZONE_CODES + ZONES.indexOf(zone)) * RANKS + rank;
}

export function previousOf(seating: PastNames, division: Membership | undefined): Previous | undefined {
  if (!division?.namedAt) return undefined;
  const names = Math.floor(division.namedAt / RANKS / ZONE_CODES);
  return {
    seasonId: seating.pastSeasons[Math.floor(names / DIVISIONS)],
    division: seating.pastDivisions[names % DIVISIONS],
    rank: division.namedAt % RANKS,
    zone: ZONES[Math.floor(division.namedAt / RANKS) % ZONE_CODES],
  };
}
