/**
 * Polling every stream's head would cost too much with many seasons, and polling one global sequence skips a row that
 * commits late. So each source numbers its own transactions, under a row lock that puts them in commit order, and notes
 * which streams each reached. A number that falls also shows that the database has gone back in time.
 */
import { randomUUID } from "node:crypto";
import type { Beat } from "../cluster.ts";
import { failAsOutage } from "../failure.ts";
import { type Database, lookup, query, type SqlWork } from "../sql/database.ts";

const KEPT_BEATS = 1024;
/** Well within the hour after which a silent source may be forgotten. */
const LONGEST_SILENCE_MS = 10 * 60_000;

const BEAT = `WITH pulse AS (
    INSERT INTO rankledger_pulses AS pulse VALUES ($1, 1, clock_timestamp())
    ON CONFLICT (source) DO UPDATE SET beat = pulse.beat + 1, at = excluded.at RETURNING beat),
  noted AS (INSERT INTO rankledger_beats SELECT $1, beat, $2 FROM pulse),
  dropped AS (DELETE FROM rankledger_beats WHERE source = $1 AND beat = (SELECT beat FROM pulse) - ${KEPT_BEATS})
  SELECT beat FROM pulse`;

export class CommitFeed {
  /** It changes after a failure, so that this node follows a write that did commit as it would another node's. */
  source: string = randomUUID();
  /** The last beat that was confirmed. */
  last: Beat | undefined;
  readonly #write: Database["write"];
  #usedAt = Date.now();

  constructor(write: Database["write"]) {
    this.#write = write;
  }

  /** One transaction that ends with a beat. */
  async write<Result>(start: () => SqlWork<Result>, reached: (result: Result) => number[] = () => []): Promise<Result> {
    if (Math.abs(Date.now() - this.#usedAt) > LONGEST_SILENCE_MS) this.source = randomUUID();
    this.#usedAt = Date.now();
    const { source } = this;
    const confirmed = this.#confirmedOf(source);
    try {
      const [result, number] = await this.#write(function* (): SqlWork<[Result, number]> {
        const result = yield* start();
        const [[number]] = yield* query<[number]>(BEAT, source, JSON.stringify(reached(result)));
        // Committing would count up again, and hide the fall from other nodes.
        if (number <= confirmed) throw new Error("The database has lost a commit that it had confirmed.");
        return [result, number];
      });
      if (number > this.#confirmedOf(source)) this.last = { source, number };
      return result;
    } catch (error) {
      this.source = randomUUID();
      return failAsOutage(error as Error);
    }
  }

  #confirmedOf(source: string): number {
    return this.last?.source === source ? this.last.number : 0;
  }
}

/** The streams that these spans of beats reached, or undefined if some of the beats are no longer kept. */
export function* streamsBetween(
  spans: readonly (readonly [source: string, after: number, last: number])[],
): SqlWork<number[] | undefined> {
  const sql = "SELECT streams FROM rankledger_beats WHERE source = $1 AND beat > $2 AND beat <= $3";
  const found = yield* lookup<[string]>(sql, spans);
  if (spans.some(([, after, last], i) => found[i].length !== last - after)) return undefined;
  return [...new Set(found.flat().flatMap(([streams]) => JSON.parse(streams) as number[]))];
}

/** The newest stay whatever their age, so that a long outage does not look like a restore. */
export function* forgetSilentSources(): SqlWork<void> {
  yield* query(`WITH silent AS (
      DELETE FROM rankledger_pulses WHERE at < clock_timestamp() - interval '1 hour'
        AND source NOT IN (SELECT source FROM rankledger_pulses ORDER BY at DESC LIMIT 64) RETURNING source)
    DELETE FROM rankledger_beats WHERE source IN (SELECT source FROM silent)`);
}
