/** Replays a league's seats. Each must be the next of its division and never change, so no cohort can pass its size. */
import type { StreamCommit } from "../../engine/index.ts";
import { cohortName, cohortOf, divisionOf, type PlacingSource } from "../../rules/leagues/seats.ts";
import { hasLeft } from "../../rules/scores/merging.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { listedScore, type Standing } from "../../rules/scores/standing.ts";
import { awaitsPlacing } from "../../rules/seasons/lifecycle.ts";
import type { LeagueRules, Rules } from "../../rules/settings.ts";
import { Damage } from "../../store/ledger/row-reader.ts";
import type { LedgerTrace } from "./rankings/ledger-trace.ts";
import { PlayerInts } from "./rankings/player-ints.ts";

/** One placing that ran to its end: what it was worked out from, and how many seats had been given by then. */
export interface PlacingRun {
  readonly source: PlacingSource | undefined;
  readonly seats: readonly number[];
}

export class SeatCheck {
  readonly runs: PlacingRun[] = [];
  readonly #rules: Rules;
  readonly #league: LeagueRules;
  /** For each player: their seat and their division as two digits, each counted from 1, with 0 for none. */
  readonly #places = new PlayerInts();
  readonly #base: number;
  readonly #seats: number[];

  constructor(rules: Rules, league: LeagueRules) {
    this.#rules = rules;
    this.#league = league;
    this.#base = league.divisions.length + 1;
    this.#seats = league.divisions.map(() => 0);
  }

  /** Sees a commit before it is applied. Throws a `Damage`. */
  inspect({ first, stream, records, note, version }: StreamCommit, { entry, seating }: LedgerTrace): void {
    const seatsNewcomers = !awaitsPlacing(entry, seating);
    // The place that the old id of a merge has just given up. The next change of standing is the new id's. An erasure
    // removes a record's adjustment, so a merge is known by its standings.
    let given = 0;
    for (const [i, record] of records.entries()) {
      if (!record.after) continue;
      const leaves = record.kind === "erasure" || hasLeft(record.after);
      if (given !== 0) this.#keepBetter(record.player, given);
      given = hasLeft(record.after) ? this.#places.get(record.player) : 0;
      if (leaves) this.#places.set(record.player, 0);
      const fault = !leaves && this.#take(record, record.after, seatsNewcomers);
      if (fault) throw new Damage(`record ${first + i} of stream ${stream} ${fault}`);
    }
    const changes = note?.type === "seating" ? note : undefined;
    const counted = changes?.seats ?? seating.seats;
    if (this.#seats.some((count, i) => count !== (counted[i] ?? 0)))
      throw new Damage(`version ${version} counts the seats as [${counted}], but [${this.#seats}] were given`);
    if (changes?.placings) this.runs.push({ source: changes.source, seats: [...this.#seats] });
  }

  /** Undefined until the player has been placed or seated. */
  divisionOf(player: number): string | undefined {
    return this.#league.divisions[this.#heightOf(player)];
  }

  /** How many runs had ended when the player was seated. For one who is not, all of them. */
  runsBeforeSeat(player: number): number {
    const [seat, height] = [this.#seatOf(player), this.#heightOf(player)];
    const later = seat < 0 ? -1 : this.runs.findIndex(({ seats }) => seat < seats[height]);
    return later < 0 ? this.runs.length : later;
  }

  /** Gives a player another's place, if that is in a higher division, or is a seat where they have none. */
  #keepBetter(player: number, other: number): void {
    const worth = (place: number): number => 2 * ((place >>> 0) % this.#base) + (place >>> 0 >= this.#base ? 1 : 0);
    if (worth(other) > worth(this.#places.get(player))) this.#places.set(player, other);
  }

  #heightOf(player: number): number {
    return ((this.#places.get(player) >>> 0) % this.#base) - 1;
  }

  #seatOf(player: number): number {
    return Math.floor((this.#places.get(player) >>> 0) / this.#base) - 1;
  }

  /** Gives the seat that the record must give, and describes how the record differs. */
  #take({ kind, player }: LedgerRecord, after: Standing, seatsNewcomers: boolean): string | undefined {
    const league = this.#league;
    const [division, cohort] = [divisionOf(this.#rules, after)?.value, cohortOf(this.#rules, after)?.value];
    const [heldDivision, heldSeat] = [this.divisionOf(player), this.#seatOf(player)];
    if (heldDivision && heldSeat >= 0) {
      const heldCohort = cohortName(league, heldDivision, heldSeat);
      return cohort === heldCohort && division === heldDivision ? undefined : `moves a player out of ${heldCohort}`;
    }
    const placed = kind === "placement" ? division : heldDivision;
    const isDue = listedScore(after) && (placed || seatsNewcomers);
    const dueDivision = placed ?? (isDue ? league.divisions[0] : undefined);
    const height = division ? league.divisions.indexOf(division) : -1;
    if (division !== dueDivision || (division && height < 0))
      return `puts a player in ${division ?? "no division"}, where the rule gives ${dueDivision ?? "none"}`;
    const seat = isDue && division ? this.#seats[height]++ : -1;
    this.#places.set(player, (seat + 1) * this.#base + height + 1);
    const dueCohort = division && seat >= 0 ? cohortName(league, division, seat) : undefined;
    return cohort === dueCohort
      ? undefined
      : `seats a player in ${cohort ?? "no cohort"}, where the rule gives ${dueCohort ?? "none"}`;
  }
}
