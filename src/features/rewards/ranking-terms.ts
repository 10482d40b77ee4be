/** Brackets and prizes laid over one ranking: a whole board's, a segment's, a cohort's or the teams'. */
import { bandFinder, countReaching } from "../../index/query/bands.ts";
import { rankedSlice } from "../../index/query/queries.ts";
import type { Entry, View } from "../../index/query/view.ts";
import { type Split, splitPrizes, type Tie } from "../../rules/rewards/prizes.ts";
import type { RankingTerms } from "../../rules/rewards/terms.ts";

/** What an entry gets for its own place. */
export interface Earnings {
  readonly bracket: string | undefined;
  /** Undefined if the revision has no prizes. */
  readonly amount: number | undefined;
}

/** How many entries must be read to find all that earn something. They are the first of the ranking. */
export function reachOf(view: View, { brackets, prizes = [] }: RankingTerms): number {
  return Math.max(prizeReach(view, prizes), ...brackets.map((bracket) => countReaching(view, bracket)));
}

/** Gives a ranked entry's earnings. Its position is looked up if it is needed and not given. */
export function earningsFinder(
  view: View,
  { brackets, prizes }: RankingTerms,
): (entry: Entry, position?: number) => Earnings {
  const bracketOf = bandFinder(view, brackets);
  const splitsByRank = new Map<number, Split>();
  const amountOf = (entry: Entry, position: number | undefined): number | undefined => {
    if (!prizes) return undefined;
    if (entry.rank > prizes.length) return 0;
    const split = splitsByRank.get(entry.rank) ?? splitPrizes(prizes, tieOf(view, entry));
    splitsByRank.set(entry.rank, split);
    return split.each + ((position ?? view.positionOf(entry)) < split.extraBefore ? 1 : 0);
  };
  return (entry, position) => ({ bracket: bracketOf(entry)?.name, amount: amountOf(entry, position) });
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
