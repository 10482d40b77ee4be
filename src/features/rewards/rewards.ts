/** Who is paid what in one revision. Those who are paid are the first of the standings, so nobody after them is read. */
import type { Hold } from "../../engine/index.ts";
import { bandFinder, countReaching } from "../../index/query/bands.ts";
import { rankedSlice, ranks } from "../../index/query/queries.ts";
import { SeasonView, type Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { type Split, splitPrizes, type Tie } from "../../rules/rewards/prizes.ts";
import { type RankingTerms, type Terms, termsIn } from "../../rules/rewards/terms.ts";
import { locate } from "../standings/player-numbers.ts";

const ENTRIES_PER_PAGE = 1000;

export interface Reward {
  readonly entry: Entry;
  readonly bracket: string | undefined;
  /** Undefined if the revision has no prizes. */
  readonly amount: number | undefined;
}

/** One player in two revisions; undefined where they are not ranked. */
export interface Difference {
  readonly playerId: string | null;
  readonly before: Reward | undefined;
  readonly after: Reward | undefined;
}

/** What a reward or a claim comes to. */
type Payment = Partial<Pick<Reward, "bracket" | "amount">>;

export function isOwed(payment: Payment | undefined): boolean {
  return !paysAlike(payment, undefined);
}

export function paysAlike(a: Payment | undefined, b: Payment | undefined): boolean {
  return a?.bracket === b?.bracket && (a?.amount ?? 0) === (b?.amount ?? 0);
}

/** Terms laid over one revision. Lists, claims and `verify` all ask it, so they cannot disagree. */
export class Rewards {
  readonly #hold: Hold;
  readonly #terms: Terms;
  readonly #segment: Segment | undefined;

  constructor(hold: Hold, terms: Terms, segment?: Segment) {
    this.#hold = hold;
    this.#terms = terms;
    this.#segment = segment;
  }

  /** How many entries must be read to find everyone who is owed something. */
  get reach(): number {
    const { view, terms } = this.#basis();
    const counts = terms.brackets.map((bracket) => countReaching(view, bracket));
    return Math.max(prizeReach(view, terms.prizes ?? []), ...counts);
  }

  /** Everyone who is owed something, best first. */
  async *pages(): AsyncGenerator<Reward[]> {
    const { reach } = this;
    const pause = this.#hold.season.pacer.start();
    for (let from = 0; from < reach; from += ENTRIES_PER_PAGE) {
      const basis = this.#basis();
      const entries = rankedSlice(basis.view, from, Math.min(ENTRIES_PER_PAGE, reach - from));
      const reward = rewarder(basis);
      const page = entries.map((entry, i) => reward(entry, from + i)).filter(isOwed);
      if (page.length > 0) yield page;
      await pause();
    }
  }

  ofPlayer(playerId: string): Reward | undefined {
    const basis = this.#basis();
    const [entry] = ranks(basis.view, [playerId]);
    return entry && rewarder(basis)(entry);
  }

  /** The rewards of players who were read elsewhere, such as in another revision. */
  ofPlayers(players: readonly Pick<Entry, "player" | "playerId">[]): (Reward | undefined)[] {
    const basis = this.#basis();
    const reward = rewarder(basis);
    const named = ranks(
      basis.view,
      players.map(({ playerId }) => playerId ?? ""),
    );
    return players.map(({ player }, i) => {
      // The id finds nobody once the player is erased, but their number is the same in every revision.
      const entry = named[i]?.player === player ? named[i] : this.#numbered(basis.view, player);
      return entry && reward(entry);
    });
  }

  /** The one place that says which ranking and which terms a player is paid by. Call it again after each await. */
  #basis(): Basis {
    return { view: this.#hold.view(this.#segment), terms: termsIn(this.#terms) };
  }

  #numbered(view: View, player: number): Entry | undefined {
    const [{ index, number: partition }, number] = locate(this.#hold.season, player);
    const part = new SeasonView(index.shape, this.#hold.version.addresses[partition]);
    const handle = part.handleOf(number);
    if (handle === 0) return undefined;
    const { score, reachedAt } = index.standingOf(index.shape.layout.cellAt(handle, part.records));
    const spot = score && view.around({ score, reachedAt, player });
    return spot && spot.through > spot.before ? rankedSlice(view, spot.before, 1)[0] : undefined;
  }
}

interface Basis {
  readonly view: View;
  readonly terms: RankingTerms;
}

/** Gives an entry's reward. Its position is looked up if it is needed and not given. */
function rewarder({ view, terms: { brackets, prizes } }: Basis): (entry: Entry, position?: number) => Reward {
  const bracketOf = bandFinder(view, brackets);
  const splitsByRank = new Map<number, Split>();
  const amountOf = (entry: Entry, position: number | undefined): number | undefined => {
    if (!prizes) return undefined;
    if (entry.rank > prizes.length) return 0;
    const split = splitsByRank.get(entry.rank) ?? splitPrizes(prizes, tieOf(view, entry));
    splitsByRank.set(entry.rank, split);
    return split.each + ((position ?? view.positionOf(entry)) < split.extraBefore ? 1 : 0);
  };
  return (entry, position) => ({ entry, bracket: bracketOf(entry)?.name, amount: amountOf(entry, position) });
}

function tieOf(view: View, { rank, score }: Entry): Tie {
  if (view.rules.ties === "earliest") return { from: rank - 1, to: rank };
  return { from: view.countBetter(score), to: view.countAtLeast(score) };
}

/** The position after the last player with a prize. In a tie that is larger than its pool, most get nothing. */
function prizeReach(view: View, prizes: readonly number[]): number {
  const places = Math.min(prizes.length, view.total);
  if (places === 0) return 0;
  const tie = tieOf(view, rankedSlice(view, places - 1, 1)[0]);
  const { each, extraBefore } = splitPrizes(prizes, tie);
  return each > 0 ? tie.to : extraBefore;
}

/** First those whose reward is new, in their new order. Then those who are left with none, in their old one. */
export async function* differences(before: Rewards, after: Rewards): AsyncGenerator<Difference[]> {
  for await (const page of after.pages()) {
    const earlier = before.ofPlayers(page.map(({ entry }) => entry));
    yield page.flatMap((reward, i) =>
      paysAlike(earlier[i], reward) ? [] : { playerId: reward.entry.playerId, before: earlier[i], after: reward },
    );
  }
  for await (const page of before.pages()) {
    const later = after.ofPlayers(page.map(({ entry }) => entry));
    yield page.flatMap((reward, i) =>
      isOwed(later[i]) ? [] : { playerId: reward.entry.playerId, before: reward, after: later[i] },
    );
  }
}
