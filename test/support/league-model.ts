// A league's season, the slow and obvious way, on top of the model of its scores. It shares no code with the product.
import { isErased, type SeasonModel } from "./model.ts";
import { naiveRanking } from "./naive.ts";

type Placement = { division: string; previous: object | null };

export class LeagueModel {
  readonly scores: SeasonModel;
  readonly seats = new Map<string, { division: string; cohort: string }>();
  readonly placements = new Map<string, Placement>();
  /** Until then, a player with no placement waits for a seat. */
  seatsNewcomers: boolean;
  readonly #seasonId: string;
  readonly #league;
  /** The division of every seat that was ever given. */
  readonly #given: string[] = [];

  constructor(seasonId: string, scores: SeasonModel, seatsNewcomers: boolean) {
    this.scores = scores;
    this.seatsNewcomers = seatsNewcomers;
    this.#seasonId = seasonId;
    this.#league = scores.settings.league;
  }

  /** Seats a player who is ranked, if their turn has come. */
  seat(id: string) {
    const { score, banned } = this.scores.standing(id);
    if (this.seats.has(id) || !score || banned || !(this.seatsNewcomers || this.placements.has(id))) return;
    const { division } = this.placeOf(id);
    const taken = this.#given.filter((given) => given === division).length;
    this.#given.push(division);
    this.seats.set(id, { division, cohort: `${division}-${Math.floor(taken / this.#league.size) + 1}` });
  }

  placeOf(id: string): Placement {
    const { division = this.#league.divisions[0], previous = null } = this.placements.get(id) ?? {};
    return { division: this.seats.get(id)?.division ?? division, previous };
  }

  erase(id: string, { frozen }) {
    const standIn = `${id}\0${this.scores.records.length}`;
    this.scores.erase(id, { frozen });
    if (frozen && this.seats.has(id)) this.seats.set(standIn, this.seats.get(id)!);
    this.seats.delete(id);
    this.placements.delete(id);
  }

  /** The entries that `top` must give, with their seats among their segments. */
  entries(segment?) {
    const all = this.scores.entries().map((entry) => {
      const segments = { ...entry.segments, ...this.seats.get(entry.player_id) };
      return { ...entry, ...(Object.keys(segments).length > 0 && { segments }) };
    });
    const rows = all
      .filter(({ segments }) => !segment || segments?.[segment.name] === segment.value)
      .map((entry) => ({
        id: entry.player_id,
        score: [entry.score].flat(),
        reachedAt: Date.parse(entry.reached_at),
        entry,
      }));
    const rules = { columns: this.scores.columns, ties: this.scores.settings.ties };
    return naiveRanking(rules, rows).map(({ entry, rank }) => ({ ...entry, rank }));
  }

  cohort(cohort: string) {
    const { divisions, size, promote, demote } = this.#league;
    const entries = this.entries({ name: "cohort", value: cohort });
    const n = entries.length;
    return entries.map((entry) => {
      const goesUp = entry.rank <= Math.ceil((promote * n) / size);
      const goesDown = !goesUp && entry.rank > n - Math.floor((demote * n) / size);
      const height = divisions.indexOf(entry.segments.division);
      const zone = goesUp && height < divisions.length - 1 ? "promote" : goesDown && height > 0 ? "demote" : "stay";
      return { ...entry, zone };
    });
  }

  /** What a revision made now gives each ranked player. */
  results() {
    const { divisions } = this.#league;
    const cohorts = new Set([...this.seats.values()].map(({ cohort }) => cohort));
    const results = new Map<string, Placement>();
    for (const { player_id, segments, rank, zone } of [...cohorts].flatMap((cohort) => this.cohort(cohort))) {
      if (isErased(player_id)) continue;
      const division = divisions[divisions.indexOf(segments.division) + { promote: 1, stay: 0, demote: -1 }[zone]];
      results.set(player_id, {
        division,
        previous: { season_id: this.#seasonId, division: segments.division, rank, zone },
      });
    }
    return results;
  }
}
