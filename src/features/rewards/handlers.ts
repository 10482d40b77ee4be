import type { Answer } from "../../contract/operations.ts";
import type { Engine, Held } from "../../engine/index.ts";
import { mayTouch } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import { scoreJson, scoreValue } from "../../rules/scores/score.ts";
import { type ApprovedSnapshot, newestApproved } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf, PREVIOUS, requireSeasonId } from "../../rules/seasons/season-id.ts";
import type { Column, Rules } from "../../rules/settings.ts";
import { timeText } from "../../rules/time.ts";
import { revisionOf } from "../closing/handlers.ts";
import { termsOf } from "../closing/snapshots.ts";
import type { Feature, Handlers, Parts } from "../feature.ts";
import { snapshotOf } from "../standings/past-versions.ts";
import { forEveryGroup, holdReadable, type ReadableSeason, readable } from "../standings/stored-seasons.ts";
import { readRewards } from "./approved-rewards.ts";
import { claimPage, claimReward, type ListedClaim, type Owed } from "./claims.ts";
import { type Difference, differences } from "./differences.ts";
import { PlayerRewards } from "./player-rewards.ts";
import { type Reward, Rewards } from "./rewards.ts";

export function rewardFeature({ engine }: Parts): Feature {
  return { handlers: { ...revisionHandlers(engine), ...claimHandlers(engine) } };
}

function revisionHandlers(engine: Engine): Handlers {
  return {
    async *rewards({ params, query }) {
      const { season } = await named(engine, params.season);
      const { version, approval } = approved(season, params.revision);
      const hold = await holdReadable(engine, await forEveryGroup(engine, season), version);
      try {
        for await (const page of new Rewards(hold, approval, query.segment).pages())
          yield page.map((reward) => rewardLine(season.columns, reward)).join("");
      } finally {
        hold.release();
      }
    },
    async playerReward({ params, query }) {
      const { season } = await named(engine, params.season);
      const [{ seasonId }, { player }] = [season, params];
      const snapshot = approved(season, params.revision);
      const { revision } = snapshot;
      const reward = await readRewards(engine, season, snapshot, (all) =>
        query.segment ? all.inSegment(player, query.segment) : all.ofPlayer(player),
      );
      if (!reward) throw new Refusal("not_ranked", `the player is not ranked in revision ${revision} of ${seasonId}`);
      const { entry, bracket = null, amount } = reward;
      const score = scoreValue(season.columns, entry.score);
      return {
        season_id: seasonId,
        revision,
        player_id: player,
        rank: entry.rank,
        score,
        bracket,
        amount,
        ...shownGroups(reward),
      };
    },
    async *rewardDifferences({ params, query }) {
      const { board, season } = await named(engine, params.season);
      const snapshots = [query.from, revisionOf(season, params.revision)].map((one) => snapshotOf(season, one));
      const terms = snapshots.map(({ revision }) => termsOf(board, season.entry, revision));
      const hasPrizes = terms.some(({ prizes }) => prizes);
      const holds: Held[] = [];
      try {
        for (const { version } of snapshots)
          holds.push(await holdReadable(engine, await forEveryGroup(engine, season), version));
        const [before, after] = holds.map((hold, i) => new Rewards(hold, terms[i], query.segment));
        for await (const page of differences(before, after))
          if (page.length > 0)
            yield page.map((difference) => differenceLine(difference, season.rules, hasPrizes)).join("");
      } finally {
        for (const hold of holds) hold.release();
      }
    },
  };
}

function claimHandlers(engine: Engine): Handlers {
  const playerRewards = new PlayerRewards(engine);
  return {
    async claimReward({ params: { season, player }, body }, caller) {
      // Even `PREVIOUS` moves on, and a retry through it could claim from another season.
      requireSeasonId(season, "a claim");
      const board = await engine.boards.get(boardOf(season));
      const request = { playerId: player, claimId: body.claim_id, by: caller.name };
      const entry = await board.resolve(labelOf(season));
      const { status, claim, earnedBy } = await claimReward(engine, board, entry, request);
      const merged_from = earnedBy === player ? undefined : earnedBy;
      return { status, season_id: season, player_id: player, merged_from, ...shownPayment(claim) };
    },
    async listClaims({ params, query }) {
      const { season } = await named(engine, params.season);
      const { claims, next } = await claimPage(engine, season, query);
      const revision = newestApproved(season.entry.life)?.revision ?? null;
      const shown = claims.map((claim) => ({
        ...shownClaim(claim),
        ...(query.differing && {
          new_revision: revision,
          new_rank: claim.current?.entry.rank ?? null,
          new_bracket: claim.current?.bracket ?? null,
          new_amount: claim.current?.amount ?? 0,
          new_team_bracket: season.rules.teams && (claim.current?.teamBracket ?? null),
        }),
      }));
      return { season_id: season.seasonId, claims: shown, next_cursor: next };
    },
    async listPlayerRewards({ params: { player }, query: { board, ...query } }, caller) {
      const wantsBoard = (name: string): boolean => mayTouch(caller, name) && mayTouch({ boards: [board] }, name);
      const { rewards, next } = await playerRewards.page({ ...query, playerId: player, wantsBoard });
      const shown = rewards.map(({ seasonId, earnedBy, reward }) => ({
        season_id: seasonId,
        merged_from: earnedBy === player ? undefined : earnedBy,
        ...shownPayment(reward),
        claimed: "at" in reward,
        claimed_at: "at" in reward ? timeText(reward.at) : null,
      }));
      return { rewards: shown, next_cursor: next };
    },
  };
}

/** A board's name moves on to the next season, so nobody is paid through it. `PREVIOUS` is a choice to follow it. */
function named(engine: Engine, seasonId: string): ReturnType<typeof readable> {
  if (labelOf(seasonId) !== PREVIOUS) requireSeasonId(seasonId, "a payout");
  return readable(engine, seasonId);
}

function approved(season: ReadableSeason, asked: number | "latest"): ApprovedSnapshot {
  const newest = asked === "latest" ? newestApproved(season.entry.life) : undefined;
  const snapshot = newest ?? snapshotOf(season, revisionOf(season, asked));
  if (snapshot.approval) return snapshot as ApprovedSnapshot;
  throw new Refusal("conflict", `revision ${snapshot.revision} of ${season.seasonId} has not been approved`);
}

type ShownGroups = Pick<Answer<"claimReward">, "team_bracket" | "division" | "cohort" | "zone">;

/** The fields that only a board with teams or a league has. */
function shownGroups({ teamBracket, finish }: Pick<Reward, "teamBracket" | "finish">): ShownGroups {
  return { team_bracket: teamBracket, ...finish };
}

export function shownPayment(owed: Owed): Omit<Answer<"claimReward">, "status" | "season_id" | "player_id"> {
  const { revision, rank, bracket = null, amount } = owed;
  return { revision, rank, bracket, amount, ...shownGroups(owed) };
}

export function shownClaim(claim: Omit<ListedClaim, "key">): Answer<"listClaims">["claims"][number] {
  const { playerId, claimId, at, by } = claim;
  return { player_id: playerId, claim_id: claimId, ...shownPayment(claim), claimed_at: timeText(at), author: by };
}

function rewardLine(columns: readonly Column[], reward: Reward): string {
  const { entry, bracket = null, amount } = reward;
  const [playerId, score] = [JSON.stringify(entry.playerId), scoreJson(columns, entry.score)];
  const paid = JSON.stringify({ bracket, amount, ...shownGroups(reward) });
  return `{"player_id":${playerId},"rank":${entry.rank},"score":${score},${paid.slice(1)}\n`;
}

function differenceLine({ playerId, before, after }: Difference, { teams }: Rules, hasPrizes: boolean): string {
  const finish = after?.finish ?? before?.finish;
  const line = {
    player_id: playerId,
    old_bracket: before?.bracket ?? null,
    new_bracket: after?.bracket ?? null,
    old_rank: before?.entry.rank ?? null,
    new_rank: after?.entry.rank ?? null,
    ...(hasPrizes && { old_amount: before?.amount ?? 0, new_amount: after?.amount ?? 0 }),
    ...(teams && { old_team_bracket: before?.teamBracket ?? null, new_team_bracket: after?.teamBracket ?? null }),
    ...(finish && {
      division: finish.division,
      cohort: finish.cohort,
      old_zone: before?.finish?.zone ?? null,
      new_zone: after?.finish?.zone ?? null,
    }),
  };
  return `${JSON.stringify(line)}\n`;
}
