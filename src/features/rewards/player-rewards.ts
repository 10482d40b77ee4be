/** One player's rewards in all seasons, newest first. */
import { type Engine, type Season, seasonKey } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { type ReadableSeason, readable } from "../standings/stored-seasons.ts";
import { CLAIMED_SEASON, type Claim, claimKey, readSlot } from "./claim-documents.ts";
import { type Owed, owedTo } from "./claims.ts";
import { KnownSeasons } from "./known-seasons.ts";
import { newestEndFirst, type PayingSeason, PayingSeasons, type SeasonPlace } from "./paying-seasons.ts";

/** A page ends after looking at this many seasons, even if none of them pays the player. */
const MOST_EXAMINED = 1000;

export interface PlayerQuery {
  readonly playerId: string;
  readonly cursor?: string;
  readonly limit: number;
  readonly unclaimed: boolean;
  wantsBoard(name: string): boolean;
}

export interface SeasonReward {
  readonly seasonId: string;
  /** The player's id, or one that was merged into it. */
  readonly earnedBy: string;
  /** What was claimed, or else what can be. */
  readonly reward: Claim | Owed;
}

export class PlayerRewards {
  readonly #engine: Engine;
  readonly #seasons: PayingSeasons;
  readonly #known: KnownSeasons;

  constructor(engine: Engine) {
    this.#engine = engine;
    this.#seasons = new PayingSeasons(engine);
    this.#known = new KnownSeasons(engine);
  }

  async page(query: PlayerQuery): Promise<{ rewards: SeasonReward[]; next: string | null }> {
    const { boards, context } = this.#engine;
    const after = query.cursor === undefined ? undefined : parseCursor(query.cursor);
    const rewards: SeasonReward[] = [];
    const pause = context.pacer.start();
    let [examined, next] = [0, ""];
    const playerIds = [query.playerId, ...(await context.merges.read(query.playerId)).oldIds];
    for (const paying of await this.#known.among(await this.#seasons.list(), playerIds)) {
      if (after && newestEndFirst(paying, after) <= 0) continue;
      const name = boardOf(paying.seasonId);
      const board = boards.entries.get(name);
      if (board?.id !== paying.boardId || !query.wantsBoard(name)) continue;
      if (rewards.length >= query.limit || examined++ === MOST_EXAMINED) return { rewards, next };
      for (const playerId of playerIds) {
        const reward = await this.#rewardIn(paying, board.seed, { ...query, playerId });
        if (reward) rewards.push({ seasonId: paying.seasonId, earnedBy: playerId, reward });
      }
      next = `${paying.endsAt}_${paying.stream}`;
      await pause();
    }
    return { rewards, next: null };
  }

  async #rewardIn(
    paying: PayingSeason,
    seed: Season["seed"],
    { playerId, unclaimed }: PlayerQuery,
  ): Promise<Claim | Owed | undefined> {
    const engine = this.#engine;
    const load = async (): Promise<ReadableSeason> => (await readable(engine, paying.seasonId)).season;
    // A player whom the newest revision does not pay may still have claimed from an earlier one.
    const mayPay = await this.#seasons.mayPay(paying, seed, playerId, load);
    if (!mayPay && (unclaimed || paying.revision === 1)) return undefined;
    const slot = await readSlot(engine.context, claimKey(seed, paying.stream, playerId));
    if (slot.claimed || !mayPay) return unclaimed ? undefined : slot.claim;
    const claimedSeason = await engine.context.store.documents.get(CLAIMED_SEASON, seasonKey(paying));
    if (claimedSeason && Number(claimedSeason.body) !== paying.stream) return undefined;
    return owedTo(engine, await load(), playerId);
  }
}

function parseCursor(cursor: string): SeasonPlace {
  const match = /^(-?\d+)_(\d+)$/.exec(cursor);
  if (!match) throw new Refusal("invalid_cursor", "the cursor is not from a player's rewards");
  return { endsAt: Number(match[1]), stream: Number(match[2]) };
}
