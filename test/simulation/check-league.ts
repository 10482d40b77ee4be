// Follows one season of a league through its ledger, and then holds its placements against the season before.
import { isDeepStrictEqual } from "node:util";
import type { SeasonCommit } from "../../src/engine/ledger/season-log.ts";
import { NO_SEATING, previousOf } from "../../src/rules/leagues/seats.ts";
import type { LedgerRecord } from "../../src/rules/scores/record.ts";
import type { SeasonEntry } from "../../src/rules/seasons/lifecycle.ts";
import { LeagueModel } from "../support/league-model.ts";
import type { SeasonModel } from "../support/model.ts";
import { type History, insist } from "./history.ts";
import type { World } from "./world.ts";

export class LeagueCheck {
  readonly model: LeagueModel;
  readonly #world: World;
  readonly #seasonId: string;
  /** Each revision's results, by its version. */
  readonly #results = new Map<number, ReturnType<LeagueModel["results"]>>();
  /** Every division and previous result that a player has had here. */
  readonly #held: { id: string; division: string; previous: unknown; isEarly?: boolean }[] = [];
  #seating = NO_SEATING;

  constructor(world: World, { seasonId, follows }: SeasonEntry, scores: SeasonModel) {
    this.model = new LeagueModel(seasonId, scores, follows === undefined);
    this.#world = world;
    this.#seasonId = seasonId;
  }

  /** Comes before a commit's records, which may use the names that its note adds. */
  takeNote(note) {
    if (note?.type === "seating") this.#seating = { ...this.#seating, ...note };
    if (note?.placed) this.model.seatsNewcomers = true;
    if (note?.type !== "freeze" && !note?.placings) return;
    const waiting = this.model.entries().find(({ segments }) => !segments?.cohort);
    insist(!waiting, `a ranked player of ${this.#seasonId} was left without a seat`, waiting);
  }

  /** Comes after the model of scores has taken the record. */
  takeRecord({ kind, after }: LedgerRecord, id: string) {
    const { model } = this;
    const [division, cohort] = after?.memberships.slice(-2) ?? [];
    if (kind === "placement") {
      const last = previousOf(this.#seating, division);
      const previous = last
        ? { season_id: last.seasonId, division: last.division, rank: last.rank, zone: last.zone }
        : null;
      model.placements.set(id, { division: division!.value, previous });
      this.#world.count(cohort && !model.seats.has(id) ? "seated after waiting" : "placement");
    }
    model.seat(id);
    const seat = model.seats.get(id);
    const agrees = cohort?.value === seat?.cohort && (!seat || division?.value === seat.division);
    insist(!after || agrees, `${id} has another seat in ${this.#seasonId} than the model gives`, after, seat);
    if (!seat && kind !== "placement") return;
    // The lowest division's previous results are written last, so one may be missing until placing has ended.
    const place = model.placeOf(id);
    const isEarly =
      this.#seating.placings === 0 && !place.previous && place.division === model.placeOf("nobody").division;
    this.#held.push({ id, ...place, isEarly });
  }

  endVersion(version: number, commits: SeasonCommit[]) {
    if (commits.some(({ main: { note } }) => note?.type === "freeze" && note.version === version))
      this.#results.set(version, this.model.results());
  }

  /** Each division and each previous result here is one that some revision of the season before gave. */
  checkAfter(before: LeagueCheck, history: History) {
    for (const held of this.#held.filter(({ id }) => !history.erasures.has(id))) {
      const { id, division, previous } = held;
      const isFinal = this.#seating.placings > 0 && held === this.#held.findLast((other) => other.id === id);
      const kept = before.#held.filter((other) => other.id === id);
      const newcomer = kept.some((other) => other.previous) ? [] : [before.model.placeOf("nobody")];
      const given = [...before.#results.values()].flatMap((results) => results.get(id) ?? [...kept, ...newcomer]);
      const wasGiven =
        given.some((one) => one.division === division) &&
        ((held.isEarly && !isFinal) || given.some((one) => isDeepStrictEqual(one.previous, previous)));
      insist(wasGiven, `no revision put ${id} where they are in ${this.#seasonId}`, { division, previous }, given);
    }
    for (const id of history.erasures.keys()) {
      const isKnown = before.model.seats.has(id) || before.model.placements.has(id);
      const kept = this.model.placements.get(id)?.previous;
      insist(isKnown || !kept, `a placement in ${this.#seasonId} outlived its player's erasure`, id);
    }
  }
}
