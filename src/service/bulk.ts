import type { BulkPreview } from "../contract/bulk.ts";
import type { Job } from "../contract/jobs.ts";
import { LIMITS } from "../contract/limits.ts";
import type { Input } from "../contract/operations.ts";
import type { Board } from "../engine/board.ts";
import { catchUp } from "../engine/replay.ts";
import type { Season } from "../engine/season.ts";
import { type BulkInput, runBulk } from "../jobs/bulk-job.ts";
import { type Preview, previewBulk } from "../jobs/bulk-preview.ts";
import type { JobRunner } from "../jobs/job-runner.ts";
import { endsOf } from "../jobs/record-pages.ts";
import type { BulkAction } from "../rules/bulk.ts";
import { scoreValue } from "../rules/score.ts";
import { guardWideBans } from "./adjustments.ts";
import type { Feature, Parts } from "./feature.ts";
import { shownJob } from "./jobs.ts";

export function bulkFeature({ engine }: Parts, jobs: JobRunner): Feature {
  const { store } = engine.context;
  jobs.register("bulk", (run: Parameters<typeof runBulk>[1]) => runBulk(engine, run));
  return {
    handlers: {
      async bulk({ params, body }, caller) {
        const { board, season } = await engine.season(params.season);
        if (store.shared) await catchUp(store.ledger, season);
        const action = actionOf(board, body);
        if (body.dry_run)
          return shownPreview(season, await previewBulk(store.ledger, season, action, LIMITS.dryRunMoves));
        if (action.kind === "revert")
          await guardWideBans(engine, caller, ({ ruleVersion }) => ruleVersion === action.ruleVersion);
        const input: BulkInput = { action, ends: endsOf(season), reason: body.reason, evidence: body.evidence };
        const retry = { key: body.bulk_id, gist: action.kind === "admit" ? action.kind : action };
        const job = await jobs.start({ kind: "bulk", season: season.entry, author: caller.name, input, retry });
        return shownJob<Extract<Job, { kind: "bulk" }>>(job);
      },
    },
  };
}

function actionOf(board: Board, body: Input<"bulk">["body"]): BulkAction {
  if (body.action === "revert") return { kind: "revert", ruleVersion: body.rule_version };
  if (body.action === "admit_late") return { kind: "admit", reviewAbove: board.entry.settings.review_above };
  const { match_id: matchId, ruleset, writer, from, to } = body;
  return { kind: "void", matchId, ruleset, writer, from, to };
}

function shownPreview({ seasonId, columns }: Season, { version, records, players, moves }: Preview): BulkPreview {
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
