import { isUtf8 } from "node:buffer";
import type { Client, Result as Outcome } from "../../client/index.ts";
import type { BoardShape } from "../../files/columns.ts";
import { quoted } from "../../files/formats/table.ts";
import { baselineSender } from "../../files/importing/baseline-sender.ts";
import { Import } from "../../files/importing/import.ts";
import type { Fault, ResultBlock, ResultRow } from "../../files/results.ts";
import type { ImportValues } from "../importing/import-values.ts";
import { TERMINAL } from "../importing/terminal-reporter.ts";
import { tell } from "../terminal/terminal.ts";
import { explained, mayReadClock, openRedis, readStillSet, type ScannedPage, scanSortedSet } from "./redis.ts";

/** Sets each member's standing from a sorted set that may be in use. */
export async function redisImport(client: Client, board: BoardShape, values: ImportValues): Promise<Import> {
  const { board: season, redis: url = "", key, baseline, label = "" } = values;
  if (key === undefined || baseline === undefined) throw new Error("--redis needs --key and --baseline");
  if (board.columns.length > 1) throw new Error("a sorted set has one score a member, and this board has several");
  // On other boards a score that is newer than the baseline does no harm. In a sum, its newest part would count twice.
  const mustBeStill = board.operator === "sum" && baseline !== "now";
  let size = 0;
  let scanned = 0;
  let scannedAt = 0;

  async function* blocks(key: string): AsyncGenerator<ResultBlock> {
    const redis = await openRedis(url);
    try {
      size = await redis.zcard(key);
      if (size === 0) throw new Error(`Redis has no key ${quoted(key)}`);
      const byRedisClock = baseline === "now" && (await mayReadClock(redis));
      if (baseline === "now" && !byRedisClock)
        tell("the Redis user may not run TIME, so the baseline is by this machine's clock");
      const pages = mustBeStill ? readStillSet(redis, key, refuseMovingSum) : scanSortedSet(redis, key, byRedisClock);
      for await (const page of pages) {
        const block = blockOf(page, scanned);
        scanned += page.members.length;
        scannedAt = page.time;
        yield block;
      }
    } catch (error) {
      throw explained(error);
    } finally {
      redis.disconnect();
    }
  }

  const name = `${baseline} ${label} ${key}`;
  const sender = baselineSender(client, season, name, () => (baseline === "now" ? scannedAt : baseline));
  return new Import(
    { blocks: blocks(key), share: () => scanned / size },
    { ...sender, send: async (results) => (await sender.send(results)).map(conflictAsDuplicate) },
    TERMINAL,
  );
}

function refuseMovingSum(): never {
  throw new Error(
    "the sorted set is being written to, so on a sum board points scored after the baseline would count twice; " +
      "use --baseline now, or import a copy that was taken at the baseline",
  );
}

function blockOf(page: ScannedPage, before: number): ResultBlock {
  const results: ResultRow[] = [];
  const faults: Fault[] = [];
  for (const [i, [member, text]] of page.members.entries()) {
    const place = before + i + 1;
    const playerId = member.toString();
    const score = Number(text);
    if (!isUtf8(member)) faults.push({ place, message: `${quoted(playerId)} is not UTF-8 text` });
    else if (!Number.isFinite(score)) faults.push({ place, message: `${quoted(playerId)} has the score ${text}` });
    else results.push({ place, playerId, score });
  }
  return { unit: "member", results, faults };
}

/** Counts a member that the scan returned twice, with another score, as a duplicate. The change arrives as an event. */
function conflictAsDuplicate(outcome: Outcome): Outcome {
  const isRepeat = outcome.status === "rejected" && outcome.code === "adjustment_conflict";
  return isRepeat ? { status: "duplicate", season_id: "", leaderboard_version: 0, score: null } : outcome;
}
