/**
 * Outcomes in columns, on their way back to a thread that serves requests, or to the node that forwarded the write.
 *
 *     numbers  | status | season | version | rank | banned | score length | score |  a rejection has the status alone
 *     texts    JSON: for each write its count of outcomes or its failure; the seasons; the rejections, in order
 */
import { type Failure, type Rejection, refusalOf } from "../../rules/refusal.ts";
import { type Outcome, RECORDED_STATUSES, type SeasonRef } from "../../rules/scores/commands.ts";

export interface PackedOutcomes {
  readonly numbers: Float64Array;
  readonly texts: string;
}

/** A write's outcomes, or why it has none. */
export type Result = Outcome[] | Error;

const STATUSES = [...RECORDED_STATUSES, "duplicate", "rejected"] as const;
const [SEASON, VERSION, RANK, BANNED, SCORE_LENGTH, SCORE] = [0, 1, 2, 3, 4, 5];

/** Seasons that follow each other and have the same columns. */
interface SeasonRun {
  readonly columns: SeasonRef["columns"];
  readonly ids: string[];
}

type Texts = [counts: (number | Failure)[], seasons: SeasonRun[], rejections: Rejection[]];

class SeasonList {
  readonly runs: SeasonRun[] = [];
  /** The outcomes of a partitioned season come from many nodes in turn, each with its own copy of the season. */
  readonly #places = new Map<SeasonRef, number>();
  #last: SeasonRef | undefined;
  #lastPlace = -1;

  /** Gives the season's place in the list. */
  add(season: SeasonRef): number {
    if (season === this.#last) return this.#lastPlace;
    this.#last = season;
    this.#lastPlace = this.#places.get(season) ?? this.#append(season);
    return this.#lastPlace;
  }

  #append(season: SeasonRef): number {
    const { seasonId, columns } = season;
    if (this.runs.at(-1)?.columns !== columns) this.runs.push({ columns, ids: [] });
    this.runs[this.runs.length - 1].ids.push(seasonId);
    return this.#places.set(season, this.#places.size).size - 1;
  }
}

export function packOutcomes(results: readonly (Outcome[] | Failure)[]): PackedOutcomes {
  let length = 0;
  for (const outcomes of results) {
    if (!Array.isArray(outcomes)) continue;
    for (const outcome of outcomes)
      length += outcome.status === "rejected" ? 1 : 1 + SCORE + (outcome.score?.length ?? 0);
  }
  const numbers = new Float64Array(length);
  const seasons = new SeasonList();
  const rejections: Rejection[] = [];
  let at = 0;
  for (const outcomes of results) {
    if (!Array.isArray(outcomes)) continue;
    for (const outcome of outcomes) {
      numbers[at++] = outcome.status === STATUSES[0] ? 0 : STATUSES.indexOf(outcome.status);
      if (outcome.status === "rejected") {
        rejections.push(outcome);
        continue;
      }
      const { season, version, rank = 0, banned, score } = outcome;
      numbers[at + SEASON] = seasons.add(season);
      numbers[at + VERSION] = version;
      numbers[at + RANK] = rank;
      numbers[at + BANNED] = banned ? 1 : 0;
      numbers[at + SCORE_LENGTH] = score ? score.length : 0;
      at += SCORE;
      if (score) for (let i = 0; i < score.length; i++) numbers[at++] = score[i];
    }
  }
  const counts = results.map((outcomes) => (Array.isArray(outcomes) ? outcomes.length : outcomes));
  return { numbers, texts: JSON.stringify([counts, seasons.runs, rejections] satisfies Texts) };
}

export function unpackOutcomes({ numbers, texts }: PackedOutcomes): Result[] {
  const [counts, runs, rejections] = JSON.parse(texts) as Texts;
  const seasons: SeasonRef[] = [];
  for (const { columns, ids } of runs) for (const seasonId of ids) seasons.push({ seasonId, columns });
  let [at, rejectionAt] = [0, 0];
  const next = (): Outcome => {
    const status = STATUSES[numbers[at++] | 0];
    if (status === "rejected") return rejections[rejectionAt++];
    const start = at;
    at += SCORE + (numbers[start + SCORE_LENGTH] | 0);
    const score = at > start + SCORE ? [numbers[start + SCORE]] : undefined;
    for (let i = start + SCORE + 1; i < at; i++) score?.push(numbers[i]);
    return {
      status,
      season: seasons[numbers[start + SEASON] | 0],
      version: numbers[start + VERSION],
      score,
      rank: numbers[start + RANK] || undefined,
      banned: numbers[start + BANNED] === 1,
    };
  };
  return counts.map((count) => {
    if (typeof count !== "number") return refusalOf(count);
    const outcomes: Outcome[] = [];
    while (outcomes.length < count) outcomes.push(next());
    return outcomes;
  });
}
