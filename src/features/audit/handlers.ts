import type { Answer } from "../../contract/operations.ts";
import { type Board, checkTable, type Engine } from "../../engine/index.ts";
import type { Caller } from "../../rules/access.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf, labelOf } from "../../rules/seasons/season-id.ts";
import { unblock } from "../closing/closer.ts";
import type { Feature, Parts } from "../feature.ts";
import { tableOrigin } from "../holders/gathered-table.ts";
import { isDivided } from "../holders/live-season.ts";
import { shownJob } from "../jobs/handlers.ts";
import type { JobProgress, JobRunner } from "../jobs/job-runner.ts";
import { Audit, type Findings } from "./audit.ts";
import { Sampler } from "./invariants.ts";
import { auditDivided } from "./nodes/divided-audit.ts";
import { type CheckRequest, nodeChecksOf } from "./nodes/node-checks.ts";

type AuditJob = Answer<"verifySeason">;

export function auditFeature({ engine, placement }: Parts, jobs: JobRunner): Feature {
  const sampler = new Sampler(engine);
  const nodeChecks = nodeChecksOf(engine);
  nodeChecks.placement = placement;
  jobs.register("verify", async ({ job, board, report }) => {
    const entry = await board.resolve(labelOf(job.seasonId));
    return shownFindings(
      await withTableCheck(engine, board, entry, await audit(engine, board, entry, "verify", report)),
    );
  });
  jobs.register("rebuild", async ({ job, board, report }) => {
    const entry = await board.resolve(labelOf(job.seasonId));
    const findings = await audit(engine, board, entry, "rebuild", report);
    if (findings.ok) await unblock(engine, entry);
    // The table was made from the copy that has just been replaced.
    if (findings.ok) await tableFault(engine, board, entry);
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
    handlers: {
      verifySeason: starter("verify"),
      rebuildSeason: starter("rebuild"),
      checkCopy: async (request: CheckRequest) => nodeChecks.answer(request),
    },
    chores: [{ name: "sample invariants", everyMs: 250, run: () => sampler.run() }],
  };
}

/** Checks the season on every node that has any of it. */
async function audit(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  depth: "verify" | "rebuild",
  report: (progress: JobProgress) => Promise<void>,
): Promise<Findings> {
  let progress = { done: 0, total: 1 };
  const tick = (): Promise<void> => report(progress);
  if (isDivided(engine, entry)) return auditDivided(engine, board, entry, depth, tick);
  const own = await new Audit(engine, board, entry, (reached) => {
    progress = reached;
    return tick();
  })[depth]();
  const others = await nodeChecksOf(engine).run(board, entry, depth, tick, false);
  return { ...own, ok: own.ok && others.isSound, differences: [...own.differences, ...others.differences] };
}

function tableFault(engine: Engine, board: Board, entry: SeasonEntry): Promise<string | undefined> {
  return checkTable(engine.context, entry, board.entry.seed, () => tableOrigin(engine, board, entry));
}

/** The table is held against the season in memory, which means something once that agrees with the ledger. */
async function withTableCheck(engine: Engine, board: Board, entry: SeasonEntry, findings: Findings): Promise<Findings> {
  if (!findings.ok || !isFrozen(entry.life)) return findings;
  const fault = await tableFault(engine, board, entry);
  if (fault === undefined) return findings;
  return { ...findings, ok: false, differences: [`the season's table was wrong, and will be written again: ${fault}`] };
}

function shownFindings({ ok, version, totalPlayers, differences }: Findings): AuditJob["result"] {
  return { ok, leaderboard_version: version, commits: version, total_players: totalPlayers, differences };
}
