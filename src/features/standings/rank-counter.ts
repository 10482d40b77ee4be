import type { Entry } from "../../index/query/view.ts";
import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";

/** Ranks a whole ranking's entries as they go by from the top. It asks no index. */
export class RankCounter {
  readonly #rules: Rules;
  #place = 0;
  #rank = 0;
  #score: Score | undefined;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  /** Sets the ranks of the next entries. */
  rank(entries: Entry[]): Entry[] {
    const { ties, columns } = this.#rules;
    for (const entry of entries) {
      this.#place++;
      if (ties === "earliest" || !this.#score || compareScores(columns, this.#score, entry.score) !== 0)
        this.#rank = ties === "dense" ? this.#rank + 1 : this.#place;
      this.#score = entry.score;
      entry.rank = this.#rank;
    }
    return entries;
  }
}
