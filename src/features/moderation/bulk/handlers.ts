import type { BulkPreview } from "../../../contract/api/bulk.ts";
import type { Job } from "../../../contract/api/jobs.ts";
import { LIMITS } from "../../../contract/limits.ts";
import type { Input } from "../../../contract/operations.ts";
import { type Engine, positionAt } from "../../../engine/index.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { BulkAction } from "../../../rules/scores/bulk.ts";
import { scoreValue } from "../../../rules/scores/score.ts";
import { boardOf, labelOf, requireSeasonId } from "../../../rules/seasons/season-id.ts";
import type { BoardSettings } from "../../../rules/settings.ts";
import { latest } from "../../closing/handlers.ts";
import type { Feature, Parts } from "../../feature.ts";
import type { LiveSeason } from "../../holders/live-season.ts";
import { shownJob } from "../../jobs/handlers.ts";
import type { JobRunner } from "../../jobs/job-runner.ts";
import { guardWideBans } from "../adjustments.ts";
import { type Ends, endsOf } from "../record-pages.ts";
import { firstUse, spend } from "./bulk-ids.ts";
import { type BulkInput, runBulk } from "./bulk-job.ts";
import { type Preview, previewBulk } from "./bulk-preview.ts";

export function bulkFeature({ engine }: Parts, jobs: JobRunner): Feature {
  const { ledger } = engine.context;
  jobs.register("bulk", (run: Parameters<typeof runBulk>[1]) => runBulk(engine, run));
  return {
    handlers: {
      async bulk({ params, body }, caller) {
        const board = await engine.boards.get(boardOf(params.season));
        const label = labelOf(params.season);
        const meant = await board.resolve(label, body.dry_run ? "read" : "change");
        const first = body.dry_run ? undefined : await firstUse(engine, board, body.bulk_id);
        if (first && label !== undefined && first.seasonId !== meant.seasonId)
          throw new Refusal("conflict", `that bulk_id was used in ${first.seasonId}, and an id counts once on a board`);
        if (!first && body.version !== undefined && board.seasons.length > 1) requireSeasonId(params.season, "version");
        const { season } = await latest(engine, first?.seasonId ?? meant.seasonId);
        const action = actionOf(board.settingsOf(season.entry), body);
        if (body.dry_run) {
          if (body.version !== undefined)
            throw new Refusal("invalid_request", "a dry run reads the newest version; leave version out");
          return shownPreview(season, await previewBulk(ledger, season, action, LIMITS.dryRunMoves));
        }

        if (action.kind === "revert")
          await guardWideBans(engine, caller, ({ ruleVersion }) => ruleVersion === action.ruleVersion);
        const use = { seasonId: season.seasonId, ends: await endsAt(engine, season, body.version) };
        const { seasonId, ends } = first ?? (await spend(engine, board, body.bulk_id, use));
        if (seasonId !== season.seasonId) throw new Refusal("unavailable", `${board.name} has just moved on`);
        const input: BulkInput = { action, ends, reason: body.reason, evidence: body.evidence };
        const retry = { key: body.bulk_id, gist: action.kind === "admit" ? action.kind : action };
        const job = await jobs.start({ kind: "bulk", season: season.entry, author: caller.name, input, retry });
        return shownJob<Extract<Job, { kind: "bulk" }>>(job);
      },
    },
  };
}

async function endsAt({ context }: Engine, season: LiveSeason, version: number | undefined): Promise<Ends> {
  if (version === undefined) return endsOf(season);
  if (version > season.version)
    throw new Refusal("not_found", `${season.seasonId} has no version ${version}; its newest is ${season.version}`);
  const { partitions } = await positionAt(context.ledger, season.entry, version, season.position);
  return partitions.map(({ records }) => records);
}

function actionOf(settings: BoardSettings, body: Input<"bulk">["body"]): BulkAction {
  if (body.action === "revert") return { kind: "revert", ruleVersion: body.rule_version };
  if (body.action === "admit_late")
    return { kind: "admit", reviewAbove: settings.review_above, reviewBelow: settings.review_below };
  const { match_id: matchId, ruleset, writer, from, to } = body;
  return { kind: "void", matchId, ruleset, writer, from, to };
}

function shownPreview({ seasonId, columns }: LiveSeason, { version, records, players, moves }: Preview): BulkPreview {
  return {
    dry_run: true,
    season_id: seasonId,
    leaderboard_version: version,
    records,
    players,
    moves: moves.map(({ playerId, before, after }) => ({
      player_id: playerId,
      old_score: before ? scoreValue(columns, before.score) : null,
      new_score: after ? scoreValue(columns, after.score) : null,
      old_rank: before?.rank ?? null,
      new_rank: after?.rank ?? null,
    })),
  };
}
