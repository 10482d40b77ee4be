import { query, type SqlWork } from "./database.ts";

/** Takes the next `count` numbers of a counter, and gives the first. The counter stays locked until the commit. */
export function* reserve(counter: "id" | "revision", count: number): SqlWork<number> {
  const sql = "UPDATE rankledger_counters SET value = value + $2 WHERE name = $1 RETURNING value";
  const [[last]] = yield* query<[number]>(sql, counter, count);
  return last - count + 1;
}

export const FENCE = "COALESCE((SELECT value FROM rankledger_counters WHERE name = 'fence'), 0)";

export function* raiseFence(revision: number): SqlWork<void> {
  const sql = `INSERT INTO rankledger_counters VALUES ('fence', $1)
    ON CONFLICT (name) DO UPDATE SET value = $1 WHERE rankledger_counters.value < $1`;
  yield* query(sql, revision);
}
