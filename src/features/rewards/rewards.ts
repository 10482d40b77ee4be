/** Who is in which bracket. Those in any bracket are the first of the standings, so nobody after them is read. */
import type { Hold } from "../../engine/index.ts";
import { bandFinder, countReaching } from "../../index/query/bands.ts";
import { rankedSlice, ranks } from "../../index/query/queries.ts";
import { SeasonView, type Segment } from "../../index/query/season-view.ts";
import type { Entry, View } from "../../index/query/view.ts";
import type { Band } from "../../rules/settings.ts";
import { locate } from "../standings/player-numbers.ts";

const ENTRIES_PER_PAGE = 1000;

export interface Reward {
  readonly entry: Entry;
  readonly bracket: string | undefined;
}

/** One player in two revisions; undefined where they are not ranked. */
export interface Difference {
  readonly playerId: string | null;
  readonly before: Reward | undefined;
  readonly after: Reward | undefined;
}

/** Brackets laid over one ranking of one revision. */
export class Rewards {
  readonly #hold: Hold;
  readonly #brackets: readonly Band[];
  readonly #segment: Segment | undefined;

  constructor(hold: Hold, brackets: readonly Band[], segment: Segment | undefined) {
    this.#hold = hold;
    this.#brackets = brackets;
    this.#segment = segment;
  }

  /** Everyone in a bracket, best first. */
  async *pages(): AsyncGenerator<Reward[]> {
    const view = this.#view();
    const count = Math.max(0, ...this.#brackets.map((bracket) => countReaching(view, bracket)));
    const pause = this.#hold.season.pacer.start();
    for (let from = 0; from < count; from += ENTRIES_PER_PAGE) {
      yield rankedSlice(this.#view(), from, Math.min(ENTRIES_PER_PAGE, count - from)).map(this.#rewarder());
      await pause();
    }
  }

  ofPlayer(playerId: string): Reward | undefined {
    const [entry] = ranks(this.#view(), [playerId]);
    return entry && this.#rewarder()(entry);
  }

  /** The rewards here of players who were read from another revision. */
  counterparts(others: readonly Reward[]): (Reward | undefined)[] {
    const view = this.#view();
    const reward = this.#rewarder();
    const named = ranks(
      view,
      others.map(({ entry }) => entry.playerId ?? ""),
    );
    return others.map(({ entry: { player } }, i) => {
      // The id finds nobody once the player is erased, but their number is the same in every revision.
      const entry = named[i]?.player === player ? named[i] : this.#numbered(view, player);
      return entry && reward(entry);
    });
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

  #rewarder(): (entry: Entry) => Reward {
    const find = bandFinder(this.#view(), this.#brackets);
    return (entry) => ({ entry, bracket: find(entry)?.name });
  }

  #view(): View {
    return this.#hold.view(this.#segment);
  }
}

/** First those whose bracket is new, in their new order. Then those who are left with none, in their old one. */
export async function* differences(before: Rewards, after: Rewards): AsyncGenerator<Difference[]> {
  for await (const page of after.pages()) {
    const earlier = before.counterparts(page);
    yield page.flatMap((reward, i) =>
      earlier[i]?.bracket === reward.bracket
        ? []
        : { playerId: reward.entry.playerId, before: earlier[i], after: reward },
    );
  }
  for await (const page of before.pages()) {
    const later = after.counterparts(page);
    yield page.flatMap((reward, i) =>
      later[i]?.bracket === undefined ? { playerId: reward.entry.playerId, before: reward, after: later[i] } : [],
    );
  }
}
