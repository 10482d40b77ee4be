import { query, type Work } from "./database.ts";

/** Takes the next `count` numbers of a counter, and gives the first. The counter stays locked until the commit. */
export function* reserve(counter: "id" | "revision", count: number): Work<number> {
  const sql = "UPDATE rankledger_counters SET value = value + $2 WHERE name = $1 RETURNING value";
  const [[last]] = yield* query<[number]>(sql, counter, count);
  return last - count + 1;
}
