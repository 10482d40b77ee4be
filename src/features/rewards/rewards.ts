/**
 * Who is paid what in one revision. A player is paid for their place in one ranking, which in a league is their
 * cohort's, and for the place of their team. Those who are paid are the first of each ranking, so nobody after them is
 * read.
 */
import { fetching, type Held } from "../../engine/index.ts";
import { mapAll } from "../../index/query/miss.ts";
import { ownSegment, rankedSlice, ranks, setRanks } from "../../index/query/queries.ts";
import { nameIndex, type Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { cohortsOf } from "../../rules/leagues/seats.ts";
import { zoneOf } from "../../rules/leagues/zones.ts";
import { type Finish, isOwed, type Payment } from "../../rules/rewards/payment.ts";
import { type RankingTerms, type Terms, termsIn } from "../../rules/rewards/terms.ts";
import type { Rules } from "../../rules/settings.ts";
import { type Earnings, earningsFinder, reachOf } from "./ranking-terms.ts";

const ENTRIES_PER_PAGE = 1000;

export interface Reward extends Payment {
  /** Its rank is in the ranking that pays it. */
  readonly entry: Entry;
  /** Only in a league. */
  readonly finish?: Finish;
}

type Cohort = Omit<Finish, "zone">;

/** A ranking with the terms that it is paid by. It may be used until the next await. */
interface Basis {
  readonly view: View;
  readonly terms: RankingTerms;
  reward(entry: Entry, position?: number): Reward;
}

/**
 * Terms laid over one revision. Lists, claims and `verify` all ask it, so they cannot disagree. Over a table, the methods
 * that give an answer at once may miss.
 */
export class Rewards {
  readonly #hold: Held;
  readonly #rules: Rules;
  readonly #terms: Terms;
  readonly #segment: Segment | undefined;

  /** A `segment` is ranked by itself. In a league it only chooses players, who keep their ranks in their cohorts. */
  constructor(hold: Held, terms: Terms, segment?: Segment) {
    this.#hold = hold;
    this.#rules = hold.season.rules;
    this.#terms = terms;
    this.#segment = segment;
    if (segment) nameIndex(this.#rules, segment.name);
  }

  /** Everyone who is owed something: best first, cohort by cohort, and then those who are paid only for their team. */
  pages(): AsyncGenerator<Reward[]> {
    return this.#paged(this.#owed());
  }

  /** Everyone for whom the revision decides something: those who are owed, and in a league all, for their zones. */
  outcomes(): AsyncGenerator<Reward[]> {
    return this.#rules.league ? this.#paged(this.#leaders(({ view }) => view.total)) : this.pages();
  }

  ofPlayer(playerId: string): Reward | undefined {
    return this.#ofEntries(this.#hold.view(this.#segment).find([playerId]))[0];
  }

  /** One player's reward in a segment. Without a value, it is the player's own. */
  inSegment(playerId: string, { name, value }: { name: string; value?: string }): Reward | undefined {
    const segment = value === undefined ? ownSegment(this.#hold.view(), playerId, name) : { name, value };
    return segment && new Rewards(this.#hold, this.#terms, segment).ofPlayer(playerId);
  }

  /** The rewards of players who were read elsewhere, such as in another revision. */
  ofPlayers(players: readonly Pick<Entry, "player" | "playerId">[]): (Reward | undefined)[] {
    const view = this.#hold.view(this.#segment);
    const named = view.find(players.map(({ playerId }) => playerId ?? ""));
    // The id finds nobody once the player is erased, but their number is the same in every revision.
    return this.#ofEntries(
      mapAll(players, ({ player }, i) => (named[i]?.player === player ? named[i] : this.#numbered(view, player))),
    );
  }

  /** Gathers short runs into pages, and pauses between runs. */
  async *#paged(runs: AsyncIterable<Reward[]>): AsyncGenerator<Reward[]> {
    const pause = this.#hold.season.pacer.start();
    let page: Reward[] = [];
    for await (const run of runs) {
      page.push(...run);
      if (page.length >= ENTRIES_PER_PAGE) {
        yield page;
        page = [];
      }
      await pause();
    }
    if (page.length > 0) yield page;
  }

  async *#owed(): AsyncGenerator<Reward[]> {
    for await (const run of this.#leaders(({ view, terms }) => reachOf(view, terms))) yield run.filter(hasEarned);
    for await (const run of this.#membersOfPaidTeams()) yield run.filter((reward) => !hasEarned(reward));
  }

  /** The first so many of each ranking, in runs. */
  async *#leaders(countIn: (basis: Basis) => number): AsyncGenerator<Reward[]> {
    for (const cohort of this.#cohorts()) {
      for (let from = 0, count = 1; from < count; from += ENTRIES_PER_PAGE) {
        yield fetching(() => {
          const basis = this.#basis(cohort);
          if (from === 0) count = countIn(basis);
          const entries = rankedSlice(basis.view, from, Math.min(ENTRIES_PER_PAGE, count - from));
          const rewards = mapAll(entries, (entry, i) => basis.reward(entry, from + i));
          return this.#withTeamBrackets(rewards.filter(({ entry }) => this.#isChosen(entry)));
        });
      }
    }
  }

  /** A league's cohorts, lowest division first. Any other board has one ranking, which is no cohort. */
  *#cohorts(): Generator<Cohort | undefined> {
    const { league } = this.#rules;
    if (!league) return yield undefined;
    const { name, value } = this.#segment ?? {};
    for (const cohort of cohortsOf(league, this.#hold.season.seating))
      if ((name !== "division" && name !== "cohort") || cohort[name] === value) yield cohort;
  }

  async *#membersOfPaidTeams(): AsyncGenerator<Reward[]> {
    const [{ teams }, { team_brackets: brackets }] = [this.#rules, this.#terms];
    if (!teams || !brackets) return;
    const reach = await fetching(() => reachOf(this.#hold.teams(), { brackets }));
    for (let position = 0; position < reach; position++) {
      const [{ playerId: teamId }] = await fetching(() => this.#hold.teams().slice(position, 1));
      for (let from = 0, count = 1; from < count; from += ENTRIES_PER_PAGE) {
        yield fetching(() => {
          const view = this.#hold.view({ name: teams.segment, value: teamId as string });
          count = view.total;
          const members = view.slice(from, ENTRIES_PER_PAGE).filter((entry) => this.#isChosen(entry));
          return this.ofPlayers(members).filter((reward) => reward !== undefined);
        });
      }
    }
  }

  /** The one place that says which ranking and which terms a player is paid by. */
  #basis(cohort: Cohort | undefined): Basis {
    const { league } = this.#rules;
    const view = this.#hold.view(cohort ? { name: "cohort", value: cohort.cohort } : this.#segment);
    const terms = termsIn(this.#terms, cohort?.division);
    const earningsOf = earningsFinder(view, terms);
    const finishOf = ({ rank }: Entry): Finish | undefined =>
      league && cohort && { ...cohort, zone: zoneOf(league, cohort.division, rank, view.total) };
    return { view, terms, reward: (entry, at) => ({ entry, ...earningsOf(entry, at), finish: finishOf(entry) }) };
  }

  /** Ranks each entry in the ranking that pays it. In a league, a player with no seat is in none. */
  #ofEntries(entries: readonly (Entry | undefined)[]): (Reward | undefined)[] {
    const { league } = this.#rules;
    const byCohort = new Map<string | undefined, Entry[]>();
    for (const entry of entries) {
      const cohort = league && (entry?.segments?.cohort ?? undefined);
      if (!entry || (league && cohort === undefined)) continue;
      if (!byCohort.has(cohort)) byCohort.set(cohort, []);
      byCohort.get(cohort)?.push(entry);
    }
    const rewards = mapAll([...byCohort], ([cohort, members]) => {
      const division = members[0].segments?.division as string;
      const { view, reward } = this.#basis(cohort === undefined ? undefined : { division, cohort });
      setRanks(view, members);
      return members.map((entry) => reward(entry));
    }).flat();
    const byEntry = new Map(this.#withTeamBrackets(rewards).map((reward) => [reward.entry, reward]));
    return entries.map((entry) => entry && byEntry.get(entry));
  }

  #withTeamBrackets(rewards: Reward[]): Reward[] {
    const { teams } = this.#rules;
    if (!teams) return rewards;
    const view = this.#hold.teams();
    const earningsOf = earningsFinder(view, { brackets: this.#terms.team_brackets ?? [] });
    const teamIds = rewards.map(({ entry }) => entry.segments?.[teams.segment] ?? "");
    return ranks(view, teamIds).map((team, i) => ({
      ...rewards[i],
      teamBracket: (team && earningsOf(team).bracket) ?? null,
    }));
  }

  #isChosen({ segments }: Entry): boolean {
    return !this.#segment || segments?.[this.#segment.name] === this.#segment.value;
  }

  #numbered(view: View, player: number): Entry | undefined {
    const place = this.#hold.placeOf(player);
    const spot = place && view.around(place);
    return spot && spot.through > spot.before ? rankedSlice(view, spot.before, 1)[0] : undefined;
  }
}

/** Whether a player is owed something for their own place. */
function hasEarned({ bracket, amount }: Partial<Earnings>): boolean {
  return isOwed({ bracket, amount });
}
