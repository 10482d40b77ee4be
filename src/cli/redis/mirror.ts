import { setTimeout as sleep } from "node:timers/promises";
import type { Redis } from "ioredis";
import type { Change, Client, Reading, Score, StoredEntry } from "../../client/index.ts";
import { lineGroups } from "../../client/streams.ts";
import { quoted } from "../../files/formats/table.ts";
import { counted, tell } from "../terminal/terminal.ts";
import { execute } from "./redis.ts";

const IDLE_PAUSE_MS = 200;

/** The version that the sorted set shows. It is written in the same transaction as the scores. */
interface MirrorPosition {
  readonly season: string;
  readonly version: number;
  /** How many members the set should have. Without it, the set cannot be trusted. */
  readonly size?: number;
}

/** The name of one of the mirror's own keys. The braces keep it in the sorted set's hash slot. */
function sideKey(key: string, use: "position" | "copy"): string {
  return `${/\{.+\}/.test(key) ? key : `{${key}}`}:rankledger-${use}`;
}

export async function readPosition(redis: Redis, key: string): Promise<MirrorPosition | undefined> {
  const stored = await redis.get(sideKey(key, "position"));
  return stored === null ? undefined : JSON.parse(stored);
}

export function singleScore(score: Score): number {
  if (typeof score === "number") return score;
  throw new Error("a sorted set has one score a member, and this board has several");
}

/** Keeps a sorted set equal to a season. Given a board's name, it moves on with the board to each new season. */
export class Mirror {
  readonly #client: Client;
  readonly #season: string;
  readonly #redis: Redis;
  readonly #key: string;
  #copiedVersion: number | undefined;

  constructor(client: Client, season: string, redis: Redis, key: string) {
    this.#client = client;
    this.#season = season;
    this.#redis = redis;
    this.#key = key;
  }

  async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.catchUp(signal);
      await sleep(IDLE_PAUSE_MS);
    }
  }

  async catchUp(signal: AbortSignal): Promise<void> {
    const head = await this.#readHead();
    for (let isBehind = true; isBehind && !signal.aborted; ) {
      // Watching the position makes a second mirror of the same key lose its transaction, and not go back in time.
      await execute(this.#redis.pipeline().unwatch().watch(sideKey(this.#key, "position")));
      const position = await readPosition(this.#redis, this.#key);
      const reached = position && (await this.#canResume(position, head)) ? await this.#step(position) : undefined;
      isBehind = (reached ?? (await this.copy())) < head.leaderboard_version;
    }
  }

  /** Builds the whole set beside the old one and swaps it in, so that readers never see half a board. */
  async copy(): Promise<number> {
    const { season_id: season, leaderboard_version: version } = await this.#readHead();
    const copy = sideKey(this.#key, "copy");
    await this.#redis.unlink(copy);
    let members = 0;
    // The export may be newer than the version. Changes carry whole scores, so replaying some of them is harmless.
    for await (const lines of lineGroups(this.#client.text("exportSeason", { params: { season } }))) {
      const entries = lines.map((line): StoredEntry => JSON.parse(line));
      const pairs = entries.flatMap(({ player_id, score }) =>
        player_id === null ? [] : [singleScore(score), player_id],
      );
      if (pairs.length > 0) members += await this.#redis.zadd(copy, ...pairs);
    }
    if ((await this.#redis.zcard(copy)) !== members)
      throw new Error(`${quoted(copy)} changed while it was filled: Redis dropped it, or another mirror is writing`);
    const swap = this.#redis.multi().unlink(this.#key);
    if (members > 0) swap.rename(copy, this.#key);
    if (!(await this.#commit(swap, { season, version, size: members }))) return this.copy();
    this.#copiedVersion = version;
    tell(`copied ${counted(members, "player")} of ${season} to ${quoted(this.#key)}`);
    return version;
  }

  #readHead(): Promise<Reading> {
    return this.#client.top(this.#season, { limit: 1 });
  }

  async #canResume({ season, version, size }: MirrorPosition, head: Reading): Promise<boolean> {
    if (season !== head.season_id || version > head.leaderboard_version) return false;
    // The set may have been deleted or evicted, and may since have been started again by a page of changes.
    if ((await this.#redis.zcard(this.#key)) !== size) return false;
    // The board may have been deleted and made again.
    return version < head.leaderboard_version || version === this.#copiedVersion || size === head.total_players;
  }

  /** Applies one page of changes and returns the version reached, or undefined if the set must be copied afresh. */
  async #step({ season, version, size = 0 }: MirrorPosition): Promise<number | undefined> {
    const page = await this.#client.call("changes", { params: { season }, query: { after: version } });
    if (page.next_after === version) return version;
    const named = page.changes.filter((change): change is Change & { player_id: string } => change.player_id !== null);
    // An erased player's changes no longer say who they were.
    if (named.length < page.changes.length) return undefined;
    const scores = new Map(named.map((change) => [change.player_id, change.new_score]));
    const before = scores.size === 0 ? [] : await this.#redis.zmscore(this.#key, [...scores.keys()]);
    size -= before.filter((score) => score !== null).length;
    const transaction = this.#redis.multi();
    for (const [player, score] of scores) {
      if (score === null) transaction.zrem(this.#key, player);
      else {
        transaction.zadd(this.#key, singleScore(score), player);
        size++;
      }
    }
    return (await this.#commit(transaction, { season, version: page.next_after, size })) ? page.next_after : undefined;
  }

  /**
   * Runs a transaction that also saves the position. Returns false, with nothing done, if Redis has since dropped the
   * position.
   */
  async #commit(transaction: ReturnType<Redis["pipeline"]>, position: MirrorPosition): Promise<boolean> {
    if (await execute(transaction.set(sideKey(this.#key, "position"), JSON.stringify(position)))) return true;
    if (await readPosition(this.#redis, this.#key))
      throw new Error(`another mirror is writing to ${quoted(this.#key)}`);
    return false;
  }
}
