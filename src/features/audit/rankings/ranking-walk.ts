/** Checks one ranking against itself: its order, and by samples its counts by score and its lookups by id. */
import { rankedSlice, ranks } from "../../../index/query/queries.ts";
import type { Entry, View } from "../../../index/query/view.ts";
import { compareScores, type Score, scoreJson } from "../../../rules/scores/score.ts";
import { RankCounter } from "../../standings/rank-counter.ts";
import { describeEntry, sameEntry } from "./entries.ts";

/** Few enough that their blocks stay in the processor's caches through every check. */
const ENTRIES_PER_PAGE = 256;
const MOST_SAMPLES = 500;
const PLAYERS_PER_SAMPLE = 16;

/** Goes through a ranking from the top, a page at a time, and ranks its entries by counting. */
export class RankingWalk {
  /** The page that was read last, and the position of its first entry. */
  page: Entry[] = [];
  from = 0;
  readonly #view: View;
  readonly #counter: RankCounter;

  constructor(view: View) {
    this.#view = view;
    this.#counter = new RankCounter(view.rules);
  }

  get isDone(): boolean {
    return this.from + this.page.length >= this.#view.total;
  }

  /** Reads the next page, and describes the first fault in it. */
  step(): string | undefined {
    const view = this.#view;
    let last = this.page.at(-1);
    const from = this.from + this.page.length;
    const page = view.slice(from, ENTRIES_PER_PAGE);
    [this.from, this.page] = [from, page];
    if (page.length !== Math.min(ENTRIES_PER_PAGE, view.total - from))
      return `${view.total} players are counted, but not that many listed`;
    for (let i = 0; i < page.length; last = page[i++]) {
      if (last && view.compare(last, page[i]) >= 0)
        return `place ${from + i + 1} gives ${describeEntry(view.rules, page[i])}, who is repeated or out of order`;
    }
    this.#counter.rank(page);
    return sampleFault(view, from, page.length, page);
  }
}

/** Checks the samples among `count` positions of a ranking whose order is right. `known` has their entries, if they are at hand. */
export function sampleFault(view: View, from: number, count: number, known: readonly Entry[] = []): string | undefined {
  const step = Math.max(PLAYERS_PER_SAMPLE, Math.ceil(view.total / MOST_SAMPLES));
  const scoreAt = (position: number): Score => (known[position - from] ?? view.slice(position, 1)[0]).score;
  const samples: Entry[] = [];
  for (let position = Math.ceil(from / step) * step; position < from + count; position += step) {
    const entry = known[position - from] ?? rankedSlice(view, position, 1)[0];
    const fault = countFault(view, entry, position, scoreAt);
    if (fault) return fault;
    if (entry.playerId !== null) samples.push(entry);
  }
  return lookupFault(view, samples);
}

function countFault(
  view: View,
  entry: Entry,
  position: number,
  scoreAt: (position: number) => Score,
): string | undefined {
  const { rules, total } = view;
  const { score, rank } = entry;
  const [better, atLeast] = [view.countBetter(score), view.countAtLeast(score)];
  const isTied = (at: number): boolean =>
    at === position || (at >= 0 && at < total && compareScores(rules.columns, scoreAt(at), score) === 0);
  if (!isTied(better) || isTied(better - 1) || !isTied(atLeast - 1) || isTied(atLeast)) {
    const counts = `${better} players above ${scoreJson(rules.columns, score)} and ${atLeast} on it or above`;
    return `the live index counts ${counts}, which is not what it lists`;
  }
  const due = { earliest: position, shared: better, dense: rank - 1 }[rules.ties] + 1;
  return rank === due ? undefined : `place ${position + 1} has the rank ${rank}, and should have ${due}`;
}

/** Looks listed entries up by id. Erased players have none, and must be left out. */
export function lookupFault(view: View, entries: readonly Entry[]): string | undefined {
  const { rules } = view;
  const found = ranks(
    view,
    entries.map((entry) => entry.playerId as string),
  );
  const lost = entries.findIndex((entry, i) => !sameEntry(rules, found[i], entry));
  if (lost < 0) return undefined;
  return `the order lists ${describeEntry(rules, entries[lost])}, but their id finds ${describeEntry(rules, found[lost])}`;
}
