/** One thread's reads of seasons that other nodes hold. The questions of all its waiting reads travel together. */
import type { Seed } from "../../index/players/id-batch.ts";
import {
  type KnownRankings,
  type QuestionText,
  rankingKey,
  SpreadRankings,
} from "../../index/query/spread-rankings.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import type { Rules } from "../../rules/settings.ts";
import { type Reading, type ReadTarget, STALE_SECONDS } from "../gateway.ts";
import { nextTurn } from "../pacer.ts";
import { neededBy, notReached } from "./asked-version.ts";
import { asMiss, fetching } from "./fetching.ts";

export type AskHolders = (
  board: string,
  stream: number,
  version: number,
  questions: readonly QuestionText[],
) => Promise<unknown[][]>;

/** The part of a reading that comes from the holders. `staleSeconds` is 0 unless they could not answer. */
export type SpreadReading = Pick<Reading, "version" | "tag" | "asOf" | "view" | "rankings"> & {
  readonly staleSeconds: number;
};

/** A read that starts again, because the holders no longer had its version. */
interface RetriedTarget extends ReadTarget {
  readonly retries?: number;
}

/** What a reading thread is told of a spread season. */
export interface Spread {
  readonly stream: number;
  readonly seasonId: string;
  readonly rules: Rules;
  readonly seed: Seed;
  /** The newest version. */
  readonly version: number;
}

/** The last version at which a ranking's top could be read, and when it was. */
interface LastTop {
  readonly version: number;
  readonly known: KnownRankings;
  readonly at: number;
}

interface Round {
  /** Each question's place in the answers. */
  readonly places: Map<QuestionText, number>;
  readonly answers: Promise<unknown[][]>;
}

const MOST_RETRIES = 3;
const MOST_VERSIONS = 512;
const MOST_TOPS = 2048;
/** A round of more text than this would keep a holder from its writes for too long. */
const ROUND_CHARACTERS = 256 * 1024;

export class SpreadReads {
  readonly #ask: AskHolders;
  readonly #clock: () => number;
  /** By season and version. */
  readonly #known = new Map<string, KnownRankings>();
  readonly #lastTops = new Map<string, LastTop>();
  readonly #gathering = new Map<string, Round & { characters: number }>();

  constructor(ask: AskHolders, clock: () => number) {
    this.#ask = ask;
    this.#clock = clock;
  }

  /** Runs a query at one version, through all its rounds. `again` starts it anew, for a later version. */
  read<T>(
    spread: Spread,
    target: RetriedTarget,
    run: (reading: SpreadReading) => T,
    again: (target: RetriedTarget) => T | Promise<T>,
  ): T | Promise<T> {
    const needed = neededBy(target);
    if (needed > spread.version && !target.orCurrent) throw notReached(spread.seasonId, spread.version, needed);
    const version = needed > spread.version ? spread.version : (target.version ?? spread.version);
    const key = `${spread.stream} ${version}`;
    const known = this.#known.get(key) ?? put(this.#known, key, new Map(), MOST_VERSIONS);
    const rankings = this.#rankings(spread, version, known);
    const answer = fetching(() => {
      const reading = readingOf(rankings, target, version, 0);
      if (target.orCurrent && target.orCurrent.tag !== reading.tag && version < spread.version)
        return again({ ...target, version: undefined, orCurrent: undefined }) as T;
      const result = run(reading);
      if (isForNewestTop(target) && this.#known.get(key) === known) this.#keepTop(spread, target, version, known);
      return result;
    });
    if (!(answer instanceof Promise)) return answer;
    return answer.catch((error) => {
      if (!(error instanceof Refusal)) throw error;
      if (error.code === "unavailable") return this.#readLastTop(spread, target, run, error);
      if (error.code !== "version_expired" || (target.version !== undefined && !target.orCurrent)) throw error;
      const { retries = 0, minVersion = 0 } = target;
      if (retries === MOST_RETRIES) throw new Refusal("unavailable", `${spread.seasonId} is moving between nodes`);
      const newer = Math.max(minVersion, error.facts?.leaderboard_version as number);
      return again({ ...target, version: undefined, orCurrent: undefined, minVersion: newer, retries: retries + 1 });
    });
  }

  /** After an erasure, which changes what every version shows. */
  forget(): void {
    this.#known.clear();
    this.#lastTops.clear();
  }

  #rankings(spread: Spread, version: number, known: KnownRankings): SpreadRankings {
    return new SpreadRankings(spread.rules, spread.seed, (questions) => this.#join(spread, version, questions), known);
  }

  #keepTop(spread: Spread, target: ReadTarget, version: number, known: KnownRankings): void {
    const key = topKey(spread, target);
    const hasTop = known.get(listOf(target));
    if (!hasTop || (hasTop.top.length === 0 && hasTop.totals.some(Boolean))) return;
    if ((this.#lastTops.get(key)?.version ?? 0) <= version)
      put(this.#lastTops, key, { version, known, at: this.#clock() }, MOST_TOPS);
  }

  /** Throws `refusal` unless the last top that was read has all that the query needs. */
  #readLastTop<T>(spread: Spread, target: ReadTarget, run: (reading: SpreadReading) => T, refusal: Refusal): T {
    const last = isForNewestTop(target) && this.#lastTops.get(topKey(spread, target));
    if (!last || last.version < neededBy(target)) throw refusal;
    const staleSeconds = Math.max((this.#clock() - last.at) / 1000, STALE_SECONDS + 0.01);
    try {
      return run(readingOf(this.#rankings(spread, last.version, last.known), target, last.version, staleSeconds));
    } catch (thrown) {
      asMiss(thrown);
      throw refusal;
    }
  }

  async #join({ seasonId, stream }: Spread, version: number, questions: readonly QuestionText[]): Promise<unknown[][]> {
    const key = `${stream} ${version}`;
    let round = this.#gathering.get(key);
    if (!round || round.characters > ROUND_CHARACTERS) {
      const places = new Map<QuestionText, number>();
      const send = (): Promise<unknown[][]> => {
        if (this.#gathering.get(key)?.places === places) this.#gathering.delete(key);
        return this.#ask(boardOf(seasonId), stream, version, [...places.keys()]);
      };
      round = { places, answers: nextTurn().then(send), characters: 0 };
      this.#gathering.set(key, round);
    }
    const { places } = round;
    for (const question of questions) {
      if (places.has(question)) continue;
      places.set(question, places.size);
      round.characters += question.length;
    }
    const answers = await round.answers;
    return questions.map((question) => answers[places.get(question) as number]);
  }
}

function readingOf(rankings: SpreadRankings, target: ReadTarget, version: number, staleSeconds: number): SpreadReading {
  const view = rankings.view(target.segment);
  return { version, tag: view.known.tag, asOf: view.known.committedAt, view, rankings, staleSeconds };
}

function isForNewestTop({ orLastTop, version }: ReadTarget): boolean {
  return orLastTop !== undefined && version === undefined;
}

function listOf({ orLastTop, segment }: ReadTarget): string {
  return rankingKey(orLastTop === "teams" ? "teams" : (segment ?? "players"));
}

function topKey({ stream }: Spread, target: ReadTarget): string {
  return `${stream} ${listOf(target)}`;
}

/** Sets a key as the newest, and drops the oldest if there are too many. */
function put<Value>(map: Map<string, Value>, key: string, value: Value, most: number): Value {
  map.delete(key);
  map.set(key, value);
  if (map.size > most) map.delete(map.keys().next().value as string);
  return value;
}
