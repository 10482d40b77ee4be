/** How far the player index has got in each stream. */
import { lookup, query, type SqlWork } from "../sql/database.ts";

/** The rows of a stream that start at or after record `from` are not in the index. */
export interface Tail {
  readonly stream: number;
  readonly from: number;
}

export interface TailPage {
  readonly tails: Tail[];
  /** The stream to go on after, unless these were the last. */
  readonly next: number | undefined;
}

const endsOf = (stream: string): string => `
  COALESCE((SELECT next_record FROM rankledger_player_index_progress WHERE stream = ${stream}), 0) AS next_record,
  (SELECT MAX(first_record) FROM rankledger_ledger WHERE stream = ${stream}) AS head`;

/** The streams after $1, at most $2 of them, with one probe of the ledger's key each. The last is always given. */
const TAILS = `WITH RECURSIVE streams (stream, place) AS (
    SELECT (SELECT MIN(stream) FROM rankledger_ledger WHERE stream > $1), 1
    UNION ALL
    SELECT (SELECT MIN(stream) FROM rankledger_ledger WHERE stream > streams.stream), place + 1
    FROM streams WHERE stream IS NOT NULL AND place < $2),
  ends AS MATERIALIZED (
    SELECT stream, place, ${endsOf("streams.stream")} FROM streams WHERE stream IS NOT NULL)
  SELECT stream, next_record, head, place FROM ends WHERE head >= next_record OR place = $2 ORDER BY stream`;

export function* readTails(after: number, limit: number): SqlWork<TailPage> {
  const rows = yield* query<[number, number, number, number]>(TAILS, after, limit);
  const tails = rows.filter(([, from, head]) => head >= from).map(([stream, from]) => ({ stream, from }));
  return { tails, next: rows.find(([, , , place]) => place === limit)?.[0] };
}

/** Undefined for a stream that has no tail. */
export function* readTailsOf(streams: readonly number[]): SqlWork<(Tail | undefined)[]> {
  const keys = streams.map((stream) => [stream]);
  const ends = yield* lookup<[number, number | null]>(`SELECT ${endsOf("$1")}`, keys);
  return ends.map(([[from, head]], i) => (head !== null && head >= from ? { stream: streams[i], from } : undefined));
}

export function* readIndexRevision(): SqlWork<number> {
  const [row] = yield* query<[number]>("SELECT value FROM rankledger_counters WHERE name = 'player index'");
  return row?.[0] ?? 0;
}

/** Every write to the index starts with this, which also keeps other writers out until the commit. */
export function* raiseIndexRevision(by: 0 | 1): SqlWork<number> {
  const sql = `INSERT INTO rankledger_counters VALUES ('player index', $1)
    ON CONFLICT (name) DO UPDATE SET value = rankledger_counters.value + $1 RETURNING value`;
  return (yield* query<[number]>(sql, by))[0][0];
}

export function* entryCounts(streams: readonly number[]): SqlWork<number[]> {
  const sql = "SELECT entries FROM rankledger_player_index_progress WHERE stream = $1 LIMIT 1";
  const keys = streams.map((stream) => [stream]);
  return (yield* lookup<[number]>(sql, keys)).map(([row]) => row?.[0] ?? 0);
}

/** Has a stream indexed again from its start, after its rows were mended. */
export function* reindex(stream: number): SqlWork<void> {
  yield* raiseIndexRevision(1);
  yield* query("UPDATE rankledger_player_index_progress SET next_record = 0 WHERE stream = $1", stream);
}

/** The streams that are in the index and no longer in the ledger, and their share of its entries. */
export function* droppedStreams(): SqlWork<{ streams: number[]; share: number }> {
  const sql = `SELECT stream, entries FROM rankledger_player_index_progress AS progress
    WHERE (SELECT MAX(first_record) FROM rankledger_ledger WHERE stream = progress.stream) IS NULL`;
  const dropped = yield* query<[number, number]>(sql);
  if (dropped.length === 0) return { streams: [], share: 0 };
  const [[all]] = yield* query<[number]>("SELECT CAST(SUM(entries) AS BIGINT) FROM rankledger_player_index_progress");
  const entries = dropped.reduce((total, [, count]) => total + count, 0);
  return { streams: dropped.map(([stream]) => stream), share: all ? entries / all : 1 };
}
