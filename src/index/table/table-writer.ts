/** Turns a version into a table, a few blocks at a time. Beside those it needs eight bytes a player. */

import { compareScores, type Score } from "../../rules/scores/score.ts";
import type { Rules } from "../../rules/settings.ts";
import type { ValueCount } from "../groups/group-views.ts";
import { idOfValue } from "../groups/value-names.ts";
import type { BlockRow } from "./block.ts";
import { type KeyedBlock, ListWriter } from "./block-list.ts";
import {
  LIST_COUNT,
  type ListKind,
  MEMBERS,
  type RankingLists,
  rankingLists,
  type TableContents,
  VALUES,
} from "./table-layout.ts";
import type { Answer, RankingSource, TableEntry, TableSource } from "./table-source.ts";

const ROWS_PER_STEP = 1024;

/** A step that waits for its source gives the promise, which must be awaited before the next. */
type Steps<T = void> = Generator<Promise<unknown> | undefined, T>;

/** Goes down a ranking, and counts the players and the different scores that are better than the last one seen. */
class Ladder {
  better = 0;
  betterScores = -1;
  readonly #rules: Rules;
  #seen = 0;
  #score: Score | undefined;

  constructor(rules: Rules) {
    this.#rules = rules;
  }

  step(score: Score): void {
    if (!this.#score || compareScores(this.#rules.columns, this.#score, score) !== 0) {
      this.better = this.#seen;
      this.betterScores++;
    }
    this.#score = score;
    this.#seen++;
  }
}

export class TableWriter {
  /** The blocks that are finished. Whoever runs the steps takes them out. */
  readonly blocks: KeyedBlock[] = [];
  /** Whole once the steps have ended. */
  readonly contents: TableContents;
  readonly #counts = Array<number>(LIST_COUNT).fill(0);
  readonly #source: TableSource;

  constructor(source: TableSource, blockBits: number) {
    this.#source = source;
    this.contents = { blockBits, counts: this.#counts };
  }

  /** The version must still be held at each step. */
  *steps(): Steps {
    const { players, teams } = this.#source;
    const { rules } = players;
    yield* this.#segments(rules, yield* this.#ranking(players, rankingLists(rules, "players")));
    if (teams) yield* this.#ranking(teams, rankingLists(rules, "teams"));
  }

  /** Gives the positions, by number. */
  *#ranking(source: RankingSource, lists: RankingLists): Steps<Int32Array> {
    const { counts, rules } = source;
    const positions = new Int32Array(Math.max(...counts) * counts.length).fill(-1);
    const listed = this.#list(lists.listed);
    const ladder = new Ladder(rules);
    for (let isDone = false; !isDone; ) {
      const page = yield* answered(source.listed(listed.count, ROWS_PER_STEP));
      for (const entry of page) {
        positions[entry.player] = listed.count;
        ladder.step(entry.score);
        listed.add(rowOf(rules, entry, ladder));
      }
      isDone = page.length === 0;
    }
    listed.finish(this.#counts);

    const [unlisted, numbers] = [this.#list(lists.unlisted), this.#list(lists.numbers)];
    // Teams that are not listed are left out. Which of them the index knows depends on how it was loaded.
    const ofTeams = source === this.#source.teams;
    const end = ofTeams ? positions.findLastIndex((position) => position >= 0) + 1 : positions.length;
    const isUnlisted = (number: number): boolean =>
      !ofTeams && positions[number] < 0 && number < counts[number % counts.length] * counts.length;
    for (let from = 0; from < end; from += ROWS_PER_STEP) {
      const run = Array.from({ length: Math.min(ROWS_PER_STEP, end - from) }, (_, i) => from + i);
      for (const entry of yield* answered(source.unlisted(run.filter(isUnlisted)))) {
        positions[entry.player] = listed.count + unlisted.count;
        unlisted.add(rowOf(rules, entry, ladder));
      }
      for (const number of run) numbers.add({ numbers: [positions[number]], texts: [] });
    }
    unlisted.finish(this.#counts);
    numbers.finish(this.#counts);

    const ids = this.#list(lists.ids);
    for (const page of source.ids(ROWS_PER_STEP))
      for (const [player, id] of yield* answered(page))
        if (positions[player] >= 0) ids.add({ numbers: [positions[player]], texts: [id] });
    ids.finish(this.#counts);
    return positions;
  }

  *#segments(rules: Rules, positions: Int32Array): Steps {
    const [members, values] = [this.#list(MEMBERS), this.#list(VALUES)];
    for (const [index, name] of rules.segments.entries()) {
      for (let after: string | undefined = ""; after !== undefined; ) {
        const page: ValueCount[] = yield* answered(this.#source.values(name, after, ROWS_PER_STEP));
        for (const { value, players } of page) {
          const [group, ladder] = [members.count, new Ladder(rules)];
          values.add({ numbers: [group, players], texts: [idOfValue([index, value])] });
          for (let from = 0; from < players; from += ROWS_PER_STEP) {
            for (const { player, score } of yield* answered(
              this.#source.members({ name, value }, from, ROWS_PER_STEP),
            )) {
              ladder.step(score);
              members.add({ numbers: [group, positions[player], ladder.betterScores], texts: [] });
            }
          }
        }
        after = page.at(-1)?.value;
      }
    }
    members.finish(this.#counts);
    values.finish(this.#counts);
  }

  #list(kind: ListKind): ListWriter {
    return new ListWriter(kind, this.contents.blockBits, this.blocks);
  }
}

/** Ends a step, and gives the answer at the start of the next. */
function* answered<T>(answer: Answer<T>): Steps<T> {
  let value = answer;
  yield answer instanceof Promise
    ? answer.then((given) => {
        value = given;
      })
    : undefined;
  return value as T;
}

/** Its numbers are in the order of `FIELD`, and its texts in that of `TEXT`. */
function rowOf(rules: Rules, entry: TableEntry, ladder: Ladder): BlockRow {
  const {
    score,
    reachedAt,
    player,
    id,
    erased,
    last,
    seatedAt,
    members,
    scoreVersion = -1,
    metadata = "",
    segments,
  } = entry;
  const numbers = score.slice();
  numbers.push(reachedAt, player, last, +erased, scoreVersion, ladder.better, ladder.betterScores, seatedAt, members);
  const texts = [id, metadata];
  for (const name of rules.segments) texts.push((segments && Object.hasOwn(segments, name) && segments[name]) || "");
  return { numbers, texts };
}
