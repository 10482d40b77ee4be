/** One version of a season whose partitions are on other nodes. Whatever has not been asked yet is a `Miss`. */
import type { Rules } from "../../rules/settings.ts";
import { mergeValuePages, refuseWithoutTeams, type ValueCount } from "../groups/group-views.ts";
import type { Seed } from "../players/id-batch.ts";
import { Miss, type Source } from "./miss.ts";
import type { Calls, Question, RankingName } from "./part-answers.ts";
import type { Rankings } from "./rankings.ts";
import { nameIndex, type Segment } from "./season-view.ts";
import { type KnownRanking, SpreadView } from "./spread-view.ts";
import type { Place } from "./view.ts";

/** A question as JSON, after the number of the partition that it is for, or a `*` if it is for all. */
export type QuestionText = string;

/** Gives, for each question, an answer from each partition that it is for. */
export type Ask = (questions: readonly QuestionText[]) => Promise<unknown[][]>;

/** What the reads of one version share, by ranking. */
export type KnownRankings = Map<string, KnownRanking>;

const MOST_KNOWN_RANKINGS = 32;
/** Long work asks without end. What one query still needs is supplied again before each try. */
const MOST_ANSWERS = 64;

/** Undefined if the question is for all partitions. */
export function partitionOf(text: QuestionText): number | undefined {
  return text[0] === "*" ? undefined : Number.parseInt(text, 10);
}

export function parseQuestion(text: QuestionText): Question {
  return JSON.parse(text.slice(text.indexOf("[")));
}

export function rankingKey(ranking: RankingName): string {
  return typeof ranking === "string" ? ranking : `${ranking.name}:${ranking.value}`;
}

export class SpreadRankings implements Rankings, Source<QuestionText> {
  readonly rules: Rules;
  readonly seed: Seed;
  readonly #ask: Ask;
  readonly #known: KnownRankings;
  readonly #answers = new Map<QuestionText, unknown[]>();
  readonly #views = new Map<string, SpreadView>();

  constructor(rules: Rules, seed: Seed, ask: Ask, known: KnownRankings = new Map()) {
    this.rules = rules;
    this.seed = seed;
    this.#ask = ask;
    this.#known = known;
  }

  view(segment?: Segment): SpreadView {
    if (segment) nameIndex(this.rules, segment.name);
    return this.#open(segment ? { name: segment.name, value: segment.value } : "players");
  }

  teams(): SpreadView {
    return this.rules.teams ? this.#open("teams") : refuseWithoutTeams();
  }

  values(name: string, after: string, limit: number): ValueCount[] {
    nameIndex(this.rules, name);
    return mergeValuePages(this.answers(undefined, "players", "values", name, after, limit), limit);
  }

  placeOf(player: number): Place | undefined {
    const { partitions } = this.rules;
    const [place] = this.answers(player % partitions, "players", "placeOf", Math.floor(player / partitions));
    return place ? { ...place, player } : undefined;
  }

  /** One partition's answer, or with no partition named, those of all in order. */
  answers<Name extends keyof Calls>(
    partition: number | undefined,
    ...question: [ranking: RankingName, call: Name, ...Parameters<Calls[Name]>]
  ): ReturnType<Calls[Name]>[] {
    const text = `${partition ?? "*"}${JSON.stringify(question)}`;
    const answers = this.#answers.get(text);
    if (!answers) throw new Miss([{ source: this, key: text }]);
    return answers as ReturnType<Calls[Name]>[];
  }

  async fetch(questions: QuestionText[]): Promise<() => void> {
    const answers = await this.#ask(questions);
    if (this.#answers.size > MOST_ANSWERS) this.#answers.clear();
    return () => {
      for (let i = 0; i < questions.length; i++) this.#answers.set(questions[i], answers[i]);
    };
  }

  #open(ranking: RankingName): SpreadView {
    const key = rankingKey(ranking);
    const open = this.#views.get(key);
    if (open) return open;
    const known = this.#known.get(key) ?? this.#count(ranking);
    if (this.#known.size < MOST_KNOWN_RANKINGS) this.#known.set(key, known);
    if (this.#views.size === MOST_KNOWN_RANKINGS) this.#views.clear();
    const view = new SpreadView(this, ranking, known);
    this.#views.set(key, view);
    return view;
  }

  #count(ranking: RankingName): KnownRanking {
    const answers = this.answers(undefined, ranking, "total");
    const [, tag, committedAt] = answers[0];
    return { totals: answers.map(([total]) => total), tag, committedAt, top: [] };
  }
}
