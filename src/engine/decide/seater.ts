import {
  cohortName,
  cohortOf,
  divisionOf,
  type Previous,
  packPrevious,
  type Seating,
  withSeat,
} from "../../rules/leagues/seats.ts";
import { listedScore, type Standing } from "../../rules/scores/standing.ts";
import { awaitsPlacing, type Note } from "../../rules/seasons/lifecycle.ts";
import type { LeagueRules, Rules } from "../../rules/settings.ts";
import type { Season } from "../seasons/season.ts";

/** Gives out a league's seats within one draft. The counts go into the same commit, so a writer that loses takes none. */
export class Seater {
  readonly #rules: Rules;
  readonly #league: LeagueRules;
  readonly #stored: Seating;
  readonly #seatsNewcomers: boolean;
  #seating: Seating;
  #seats: number[] | undefined;

  constructor({ rules, entry, seating }: Season, league: LeagueRules) {
    this.#rules = rules;
    this.#league = league;
    this.#stored = seating;
    this.#seating = seating;
    this.#seatsNewcomers = !awaitsPlacing(entry, seating);
  }

  /** What the draft has changed, if anything. */
  get note(): Note | undefined {
    const { pastSeasons, pastDivisions } = this.#seating;
    const names = this.#seating === this.#stored ? undefined : { pastSeasons, pastDivisions };
    return (this.#seats || names) && { type: "seating", ...(this.#seats && { seats: this.#seats }), ...names };
  }

  /** Seats a player who is ranked and has no seat, once their division is known. Any other standing is given back. */
  seat(standing: Standing): Standing {
    if (cohortOf(this.#rules, standing) || !listedScore(standing)) return standing;
    const { divisions } = this.#league;
    const placed = divisionOf(this.#rules, standing);
    if (!placed && !this.#seatsNewcomers) return standing;
    const division = placed ?? { value: divisions[0], namedAt: 0 };
    this.#seats ??= divisions.map((_, i) => this.#stored.seats[i] ?? 0);
    const value = cohortName(this.#league, division.value, this.#seats[divisions.indexOf(division.value)]++);
    // The index keeps a time of naming in the least room when it is near `reachedAt`.
    return withSeat(this.#rules, standing, division, { value, namedAt: standing.reachedAt });
  }

  /** Gives a player their division and previous result. One who is seated stays in their division. */
  place(standing: Standing, division: string, previous: Previous | undefined): Standing {
    const held = divisionOf(this.#rules, standing);
    const cohort = cohortOf(this.#rules, standing);
    const value = cohort && held ? held.value : division;
    const namedAt = previous ? this.#pack(previous) : 0;
    if (value === (held?.value ?? this.#league.divisions[0]) && namedAt === (held?.namedAt ?? 0)) return standing;
    return withSeat(this.#rules, standing, { value, namedAt }, cohort);
  }

  #pack(previous: Previous): number {
    const { pastSeasons, pastDivisions } = this.#seating;
    if (pastSeasons.lastIndexOf(previous.seasonId) < 0)
      this.#seating = { ...this.#seating, pastSeasons: [...pastSeasons, previous.seasonId] };
    if (!pastDivisions.includes(previous.division))
      this.#seating = { ...this.#seating, pastDivisions: [...pastDivisions, previous.division] };
    return packPrevious(this.#seating, previous);
  }
}
