/**
 * Polling every stream's head would cost too much with many seasons, and polling one global sequence skips a row that
 * commits late. So each source numbers its own transactions, under a row lock that puts them in commit order, and notes
 * which streams each reached. A number that falls also shows that the database has gone back in time.
 */
import { randomUUID } from "node:crypto";
import type { FeedPosition } from "../cluster.ts";
import { failAsOutage } from "../failure.ts";
import { type Database, lookup, query, type SqlWork } from "../sql/database.ts";

const KEPT_COMMITS = 1024;
/** A feed that is idle for this long takes a new source id, well before the hour after which the old may be deleted. */
const LONGEST_SILENCE_MS = 10 * 60_000;

const RECORD_COMMIT = `WITH pulse AS (
    INSERT INTO rankledger_pulses AS pulse VALUES ($1, 1, clock_timestamp())
    ON CONFLICT (source) DO UPDATE SET beat = pulse.beat + 1, at = excluded.at RETURNING beat),
  noted AS (INSERT INTO rankledger_beats SELECT $1, beat, $2 FROM pulse),
  dropped AS (DELETE FROM rankledger_beats WHERE source = $1 AND beat = (SELECT beat FROM pulse) - ${KEPT_COMMITS})
  SELECT beat FROM pulse`;

export class CommitFeed {
  /** This feed's id. It changes after a failure, so that a write that did commit is followed like another node's. */
  source: string = randomUUID();
  /** The position of the last commit that the database confirmed. */
  last: FeedPosition | undefined;
  readonly #write: Database["write"];
  #usedAt = Date.now();

  constructor(write: Database["write"]) {
    this.#write = write;
  }

  /** Runs one transaction, and records it in the feed with the streams that it `reached`. */
  async write<Result>(start: () => SqlWork<Result>, reached: (result: Result) => number[] = () => []): Promise<Result> {
    if (Math.abs(Date.now() - this.#usedAt) > LONGEST_SILENCE_MS) this.source = randomUUID();
    this.#usedAt = Date.now();
    const { source } = this;
    const confirmed = this.#confirmedOf(source);
    try {
      const [result, number] = await this.#write(function* (): SqlWork<[Result, number]> {
        const result = yield* start();
        const [[number]] = yield* query<[number]>(RECORD_COMMIT, source, JSON.stringify(reached(result)));
        // The database has gone back in time. Committing would raise the number again, and hide that from other nodes.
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

/** The streams that these ranges of commits appended to, or undefined if the feed no longer keeps them all. */
export function* streamsBetween(
  spans: readonly (readonly [source: string, after: number, last: number])[],
): SqlWork<number[] | undefined> {
  const sql = "SELECT streams FROM rankledger_beats WHERE source = $1 AND beat > $2 AND beat <= $3";
  const found = yield* lookup<[string]>(sql, spans);
  if (spans.some(([, after, last], i) => found[i].length !== last - after)) return undefined;
  return [...new Set(found.flat().flatMap(([streams]) => JSON.parse(streams) as number[]))];
}

/**
 * Deletes the sources that have been idle for an hour. The newest 64 stay, so a long outage does not look like a
 * restore.
 */
export function* forgetSilentSources(): SqlWork<void> {
  yield* query(`WITH silent AS (
      DELETE FROM rankledger_pulses WHERE at < clock_timestamp() - interval '1 hour'
        AND source NOT IN (SELECT source FROM rankledger_pulses ORDER BY at DESC LIMIT 64) RETURNING source)
    DELETE FROM rankledger_beats WHERE source IN (SELECT source FROM silent)`);
}
