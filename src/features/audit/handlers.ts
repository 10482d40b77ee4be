import type { Answer } from "../../contract/operations.ts";
import { type Board, checkTable, type Engine } from "../../engine/index.ts";
import type { Caller } from "../../rules/access.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { unblock } from "../closing/closer.ts";
import type { Feature, Parts } from "../feature.ts";
import { shownJob } from "../jobs/handlers.ts";
import type { JobRunner } from "../jobs/job-runner.ts";
import { Audit, type Findings } from "./audit.ts";
import { Sampler } from "./invariants.ts";

type AuditJob = Answer<"verifySeason">;

export function auditFeature({ engine }: Parts, jobs: JobRunner): Feature {
  const sampler = new Sampler(engine);
  jobs.register("verify", async ({ job, board, report }) => {
    const entry = await board.resolve(labelOf(job.seasonId));
    return shownFindings(
      await withTableCheck(engine, board, entry, await new Audit(engine, board, entry, report).verify()),
    );
  });
  jobs.register("rebuild", async ({ job, board, report }) => {
    const entry = await board.resolve(labelOf(job.seasonId));
    const findings = await new Audit(engine, board, entry, report).rebuild();
    if (findings.ok) await unblock(engine, entry);
    // The table was made from the copy that has just been replaced.
    if (findings.ok) await checkTable(engine.context, await board.load(entry));
    return shownFindings(findings);
  });
  const starter =
    (kind: AuditJob["kind"]) =>
    async ({ params }: { params: { season: string } }, caller: Caller): Promise<AuditJob> => {
      const board = await engine.boards.get(boardOf(params.season));
      const season = await board.resolve(labelOf(params.season));
      return shownJob(await jobs.start({ kind, season, author: caller.name })) as AuditJob;
    };
  return {
    handlers: { verifySeason: starter("verify"), rebuildSeason: starter("rebuild") },
    chores: [{ name: "sample invariants", everyMs: 250, run: () => sampler.run() }],
  };
}

/** The table is held against the season in memory, which means something once that agrees with the ledger. */
async function withTableCheck(engine: Engine, board: Board, entry: SeasonEntry, findings: Findings): Promise<Findings> {
  if (!findings.ok || !isFrozen(entry.life)) return findings;
  const fault = await checkTable(engine.context, await board.load(entry));
  if (fault === undefined) return findings;
  return { ...findings, ok: false, differences: [`the season's table was wrong, and will be written again: ${fault}`] };
}

function shownFindings({ ok, version, totalPlayers, differences }: Findings): AuditJob["result"] {
  return { ok, leaderboard_version: version, commits: version, total_players: totalPlayers, differences };
}
