import type { Engine, Hold, Season } from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import { scoreJson, scoreValue } from "../../rules/scores/score.ts";
import { labelOf, PREVIOUS, requireSeasonId } from "../../rules/seasons/season-id.ts";
import type { Band, Column } from "../../rules/settings.ts";
import { latest, revisionOf } from "../closing/handlers.ts";
import { bracketsOf } from "../closing/snapshots.ts";
import type { Feature, Parts } from "../feature.ts";
import { holdRevision, snapshotOf } from "../standings/past-versions.ts";
import { type Difference, differences, type Reward, Rewards } from "./rewards.ts";

export function rewardFeature({ engine }: Parts): Feature {
  return {
    handlers: {
      async *rewards({ params, query }) {
        const { season } = await named(engine, params.season);
        const { revision, brackets } = approved(season, params.revision);
        const hold = await holdRevision(engine, season, revision);
        try {
          for await (const page of new Rewards(hold, brackets, query.segment).pages())
            yield page.map((reward) => rewardLine(season.columns, reward)).join("");
        } finally {
          hold.release();
        }
      },
      async playerReward({ params, query }) {
        const { season } = await named(engine, params.season);
        const [{ seasonId }, { player }] = [season, params];
        const { revision, brackets } = approved(season, params.revision);
        const hold = await holdRevision(engine, season, revision);
        try {
          const reward = new Rewards(hold, brackets, query.segment).ofPlayer(player);
          if (!reward)
            throw new Refusal("not_ranked", `the player is not ranked in revision ${revision} of ${seasonId}`);
          const { entry, bracket = null } = reward;
          const score = scoreValue(season.columns, entry.score);
          return { season_id: seasonId, revision, player_id: player, rank: entry.rank, score, bracket };
        } finally {
          hold.release();
        }
      },
      async *rewardDifferences({ params, query }) {
        const { board, season } = await named(engine, params.season);
        const snapshots = [query.from, revisionOf(season, params.revision)].map((revision) =>
          snapshotOf(season, revision),
        );
        const holds: Hold[] = [];
        try {
          for (const { revision } of snapshots) holds.push(await holdRevision(engine, season, revision));
          const [before, after] = snapshots.map(
            ({ revision }, i) => new Rewards(holds[i], bracketsOf(board, season.entry, revision), query.segment),
          );
          for await (const page of differences(before, after))
            if (page.length > 0) yield page.map(differenceLine).join("");
        } finally {
          for (const hold of holds) hold.release();
        }
      },
    },
  };
}

/** A board's name moves on to the next season, so nobody is paid through it. `PREVIOUS` is a choice to follow it. */
function named(engine: Engine, seasonId: string): ReturnType<typeof latest> {
  if (labelOf(seasonId) !== PREVIOUS) requireSeasonId(seasonId, "a payout");
  return latest(engine, seasonId);
}

function approved(season: Season, asked: number | "latest"): { revision: number; brackets: readonly Band[] } {
  const newest = asked === "latest" ? season.entry.life.snapshots.findLast(({ approval }) => approval) : undefined;
  const { revision, approval } = newest ?? snapshotOf(season, revisionOf(season, asked));
  if (!approval) throw new Refusal("conflict", `revision ${revision} of ${season.seasonId} has not been approved`);
  return { revision, brackets: approval.brackets };
}

function rewardLine(columns: readonly Column[], { entry, bracket }: Reward): string {
  const [playerId, score] = [JSON.stringify(entry.playerId), scoreJson(columns, entry.score)];
  return `{"player_id":${playerId},"rank":${entry.rank},"score":${score},"bracket":${JSON.stringify(bracket)}}\n`;
}

function differenceLine({ playerId, before, after }: Difference): string {
  const line = {
    player_id: playerId,
    old_bracket: before?.bracket ?? null,
    new_bracket: after?.bracket ?? null,
    old_rank: before?.entry.rank ?? null,
    new_rank: after?.entry.rank ?? null,
  };
  return `${JSON.stringify(line)}\n`;
}
