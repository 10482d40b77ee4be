/**
 * A leaderboard in Redis. The sorted set is ordered by a sort key that is lowest for the best player, because Redis
 * lists equal keys by member in ascending order only. Under `earliest` ties the time is packed in below the score.
 */
import type { Workload } from "../model/workloads.ts";

type Ties = Workload["ties"];

export const [BOARD_KEY, LOG_KEY, VERSION_KEY] = ["board", "log", "version"];
export const SEATS_KEY = "seats";
export const DEDUPE_SECONDS = "86400";
export const LOG_LENGTH = "10000000";
/** Room for four and a half hours in milliseconds. */
const TIMES = 2 ** 24;

export function sortKey(ties: Ties, score: number, reachedMs: number): number {
  return ties === "shared" ? -score : reachedMs - score * TIMES;
}

export function scoreOf(ties: Ties, key: number): number {
  return 0 - (ties === "shared" ? key : Math.floor(key / TIMES));
}

export type Scripts = Record<"apply" | "ranks" | "page" | "neighbors", string>;

/** Scores stay strings throughout, since Lua is slow to format a number. */
export function scripts({ ties, operator }: Pick<Workload, "ties" | "operator">): Scripts {
  const countBefore = (member: string, key: string): string =>
    ties === "shared"
      ? `redis.call('ZCOUNT', KEYS[1], '-inf', '(' .. ${key})`
      : `redis.call('ZRANK', KEYS[1], ${member})`;
  const header = `redis.call('ZCARD', KEYS[1]), tonumber(redis.call('GET', '${VERSION_KEY}') or 0)`;
  const listing = `
    local rows = redis.call('ZRANGE', KEYS[1], first, last, 'WITHSCORES')
    return {${header}, first, ${ties === "shared" ? countBefore("rows[1]", "rows[2]") : "first"}, rows}`;
  const [applyOne, applyAll] =
    operator === "sum"
      ? ["redis.call('ZINCRBY', KEYS[1], ARGV[i + 1], ARGV[i + 2])", ""]
      : [
          "moves[2 * fresh - 1] = ARGV[i + 1]; moves[2 * fresh] = ARGV[i + 2]",
          "if fresh > 0 then redis.call('ZADD', KEYS[1], 'LT', unpack(moves)) end",
        ];
  return {
    // ARGV: the time, then for each event its dedupe key, sort key, player and extras.
    apply: `
      local moves, fresh = {}, 0
      for i = 2, #ARGV, 4 do
        if redis.call('SET', ARGV[i], '1', 'NX', 'EX', '${DEDUPE_SECONDS}') then
          fresh = fresh + 1
          redis.call('XADD', '${LOG_KEY}', 'MAXLEN', '~', '${LOG_LENGTH}', '*',
            'e', ARGV[i], 's', ARGV[i + 1], 't', ARGV[1], 'x', ARGV[i + 3])
          ${applyOne}
        end
      end
      ${applyAll}
      redis.call('INCR', '${VERSION_KEY}')
      return fresh`,
    ranks: `
      local keys, before = redis.call('ZMSCORE', KEYS[1], unpack(ARGV)), {}
      for i = 1, #ARGV do before[i] = keys[i] and ${countBefore("ARGV[i]", "keys[i]")} end
      return {${header}, keys, before}`,
    page: `local first, last = tonumber(ARGV[1]), ARGV[1] + ARGV[2] - 1 ${listing}`,
    neighbors: `
      local position = redis.call('ZRANK', KEYS[1], ARGV[1])
      if not position then return false end
      local first, last = math.max(0, position - ARGV[2]), position + ARGV[2] ${listing}`,
  };
}
