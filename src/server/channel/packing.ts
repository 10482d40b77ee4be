/** Events and outcomes cross between threads as a few long columns: cloning them one by one would cost more than writing them. */
import type { Write } from "../../engine/gateway.ts";
import type { Rejection } from "../../rules/refusal.ts";
import { type Failure, refusalOf } from "../../rules/refusal.ts";
import {
  type EventExtras,
  type Outcome,
  RECORDED_STATUSES,
  type ScoreEvent,
  type SeasonRef,
} from "../../rules/scores/commands.ts";
import type { SentScore } from "../../rules/scores/score.ts";

export interface PackedWrites {
  readonly targets: readonly string[];
  /** Every player id and event id, joined. */
  readonly ids: string;
  /** For each write, its count; then for each event, the lengths of its two ids, its time and its score. */
  readonly numbers: Float64Array;
  /** JSON: for each event that has extras or whose score is not a number, its index and both. */
  readonly rest: string;
}

type Rest = [index: number, score: SentScore, extras?: EventExtras];

export function packWrites(writes: readonly Write[]): PackedWrites {
  const total = writes.reduce((sum, write) => sum + write.events.length, 0);
  const numbers = new Float64Array(writes.length + total * 4);
  const ids: string[] = [];
  const rest: Rest[] = [];
  let at = writes.length;
  for (const [i, { events }] of writes.entries()) {
    numbers[i] = events.length;
    for (const { playerId, eventId, completedAt, score, extras } of events) {
      if (extras || typeof score !== "number") rest.push(extras ? [at, score, extras] : [at, score]);
      ids.push(playerId, eventId);
      numbers[at++] = playerId.length;
      numbers[at++] = eventId.length;
      numbers[at++] = completedAt;
      numbers[at++] = typeof score === "number" ? score : 0;
    }
  }
  return { targets: writes.map((write) => write.target), ids: ids.join(""), numbers, rest: JSON.stringify(rest) };
}

export function eventsIn({ targets, numbers }: PackedWrites): number {
  return (numbers.length - targets.length) / 4;
}

export function unpackWrites({ targets, ids, numbers, rest: restJson }: PackedWrites): Write[] {
  const rest = JSON.parse(restJson) as Rest[];
  let [at, idAt, restAt] = [targets.length, 0, 0];
  return targets.map((target, i) => {
    const events = Array<ScoreEvent>(numbers[i]);
    for (let index = 0; index < events.length; index++, at += 4) {
      const more = restAt < rest.length && rest[restAt][0] === at ? rest[restAt++] : undefined;
      const eventIdAt = idAt + (numbers[at] | 0);
      const playerId = ids.slice(idAt, eventIdAt);
      idAt = eventIdAt + (numbers[at + 1] | 0);
      const score = more ? more[1] : numbers[at + 3];
      events[index] = {
        playerId,
        eventId: ids.slice(eventIdAt, idAt),
        score,
        completedAt: numbers[at + 2],
        extras: more?.[2],
      };
    }
    return { target, events };
  });
}

export interface PackedOutcomes {
  /** For each write, how many outcomes it has, or why it has none. */
  readonly counts: readonly (number | Failure)[];
  /** For each outcome, its status; then unless it is rejected, its season, version, rank, score length and score. */
  readonly numbers: Float64Array;
  /** JSON: the seasons that the numbers point at, and the rejections in order. */
  readonly texts: string;
}

/** At most: with a score of five columns. */
const OUTCOME_NUMBERS = 10;
const STATUSES = [...RECORDED_STATUSES, "duplicate", "rejected"] as const;

/** Seasons that follow each other and have the same columns. */
interface SeasonRun {
  readonly columns: SeasonRef["columns"];
  readonly ids: string[];
}

class SeasonList {
  readonly runs: SeasonRun[] = [];
  #last: SeasonRef | undefined;
  #count = 0;

  /** Gives the season's place in the list. */
  add(season: SeasonRef): number {
    const { seasonId, columns } = season;
    if (this.#last?.columns !== columns) this.runs.push({ columns, ids: [] });
    else if (this.#last.seasonId === seasonId) return this.#count - 1;
    this.runs[this.runs.length - 1].ids.push(seasonId);
    this.#last = season;
    return this.#count++;
  }
}

export function packOutcomes(results: readonly (readonly Outcome[] | Failure)[]): PackedOutcomes {
  const counts = results.map((outcomes) => ("code" in outcomes ? outcomes : outcomes.length));
  const total = counts.reduce((sum: number, count) => sum + (typeof count === "number" ? count : 0), 0);
  const numbers = new Float64Array(total * OUTCOME_NUMBERS);
  let at = 0;
  const seasons = new SeasonList();
  const rejections: Rejection[] = [];
  for (const outcomes of results) {
    for (const outcome of "code" in outcomes ? [] : outcomes) {
      numbers[at++] = STATUSES.indexOf(outcome.status);
      if (outcome.status === "rejected") {
        rejections.push(outcome);
        continue;
      }
      const { season, version, rank = 0, score } = outcome;
      numbers[at++] = seasons.add(season);
      numbers[at++] = version;
      numbers[at++] = rank;
      numbers[at++] = score ? score.length : 0;
      if (score) for (let i = 0; i < score.length; i++) numbers[at++] = score[i];
    }
  }
  return { counts, numbers: numbers.slice(0, at), texts: JSON.stringify([seasons.runs, rejections]) };
}

export function unpackOutcomes({ counts, numbers, texts }: PackedOutcomes): (Outcome[] | Error)[] {
  const [runs, rejections] = JSON.parse(texts) as [SeasonRun[], Rejection[]];
  const seasons: SeasonRef[] = [];
  for (const { columns, ids } of runs) for (const seasonId of ids) seasons.push({ seasonId, columns });
  let [at, rejectionAt] = [0, 0];
  const next = (): Outcome => {
    const status = STATUSES[numbers[at++] | 0];
    if (status === "rejected") return rejections[rejectionAt++];
    const start = at;
    at += 4 + (numbers[start + 3] | 0);
    const score = at > start + 4 ? [numbers[start + 4]] : undefined;
    for (let i = start + 5; i < at; i++) score?.push(numbers[i]);
    return {
      status,
      season: seasons[numbers[start] | 0],
      version: numbers[start + 1],
      score,
      rank: numbers[start + 2] || undefined,
    };
  };
  return counts.map((count) => {
    if (typeof count !== "number") return refusalOf(count);
    const outcomes: Outcome[] = [];
    while (outcomes.length < count) outcomes.push(next());
    return outcomes;
  });
}
