/** Carries out a bulk action. An adjustment's id comes from the job and its target, so doing one twice records it once. */

import { type Engine, noSuchBoard } from "../../../engine/index.ts";
import { type BulkAction, correctionFor } from "../../../rules/scores/bulk.ts";
import type { Adjustment } from "../../../rules/scores/commands.ts";
import { labelOf } from "../../../rules/seasons/season-id.ts";
import { withBans } from "../../holders/live-season.ts";
import type { JobRun } from "../../jobs/job-runner.ts";
import type { Ends } from "../record-pages.ts";
import { type BulkScope, findPlayers, readSubjects, type Subject } from "./bulk-scan.ts";

/** Other writes to the season wait while a commit is decided. */
const ADJUSTMENTS_PER_COMMIT = 2000;
/** At worst, each adjustment folds its player's whole history again. */
const RECORDS_FOLDED_PER_COMMIT = 10_000_000;

export interface BulkInput {
  readonly action: BulkAction;
  readonly ends: Ends;
  readonly reason: string;
  readonly evidence: string | undefined;
}

export interface BulkCounts {
  readonly records: number;
  readonly players: number;
}

interface Cursor extends BulkCounts {
  /** The last player who has been dealt with. */
  readonly partition: number;
  readonly player: number;
  /** How many adjustments were refused, by error code. */
  readonly refused: Readonly<Record<string, number>>;
}

type BulkRun = JobRun<BulkInput, Cursor>;

const START: Cursor = { partition: 0, player: -1, records: 0, players: 0, refused: {} };

export async function runBulk(engine: Engine, run: BulkRun): Promise<BulkCounts> {
  const { action, ends } = run.input;
  const season = await withBans(engine, run.board, await run.board.resolve(labelOf(run.job.seasonId)));
  const scope: BulkScope = { ledger: engine.context.ledger, season, action, ends };
  const groups = await findPlayers(scope, () => run.report(run.job.progress));
  const total = groups.reduce((sum, group) => sum + group.players.length, 0);
  let cursor = run.cursor ?? START;
  let done = 0;
  for (const { partition, players: all } of groups) {
    const players = all.filter((player) => (partition - cursor.partition || player - cursor.player) > 0);
    if (players.length > 0) {
      const subjects = await readSubjects(scope, { partition, players });
      cursor = { ...cursor, partition, player: players[players.length - 1] };
      cursor = await correct(engine, run, cursor, subjects, () => run.report({ done, total }));
      await run.save({ done: done + all.length, total }, cursor);
    }
    done += all.length;
  }
  const { records, players, refused } = cursor;
  const refusals = Object.entries(refused).map(([code, count]) => `${count} as ${code}`);
  if (refusals.length > 0)
    throw new Error(`${records} adjustments were recorded, but others were refused: ${refusals.join(", ")}`);
  return { records, players };
}

async function correct(
  engine: Engine,
  run: BulkRun,
  cursor: Cursor,
  subjects: readonly Subject[],
  between: () => Promise<void>,
): Promise<Cursor> {
  const { seasonId, author } = run.job;
  const refused = { ...cursor.refused };
  const players = new Set<string | undefined>();
  let { records } = cursor;
  for (const batch of batchesOf(run, cursor.partition, subjects)) {
    await between();
    // The board may have been deleted, and its name given to a new one.
    if (engine.boards.entries.get(run.board.name)?.id !== run.job.boardId) throw noSuchBoard(run.board.name);
    for (const [i, outcome] of (await engine.writer.adjust(seasonId, batch, { writer: author })).entries()) {
      if (outcome.status !== "rejected") {
        records++;
        players.add(batch[i].playerId);
      } else if (outcome.code !== "player_erased") refused[outcome.code] = (refused[outcome.code] ?? 0) + 1;
    }
  }
  return { ...cursor, records, players: cursor.players + players.size, refused };
}

function* batchesOf({ job, input }: BulkRun, partition: number, subjects: readonly Subject[]): Generator<Adjustment[]> {
  const { action, reason, evidence } = input;
  // The job is the rule of its adjustments, so they can be listed, switched off and reverted together.
  const ruleVersion = `bulk-${job.id}`;
  let batch: Adjustment[] = [];
  let folded = 0;
  for (const { playerId, history, targets } of subjects) {
    for (const { number, record } of targets) {
      const adjustmentId = `${ruleVersion}-${partition}-${number}`;
      batch.push({ ...correctionFor(action, playerId, record), adjustmentId, reason, evidence, ruleVersion });
      folded += history.length + targets.length;
      if (batch.length < ADJUSTMENTS_PER_COMMIT && folded < RECORDS_FOLDED_PER_COMMIT) continue;
      yield batch;
      [batch, folded] = [[], 0];
    }
  }
  if (batch.length > 0) yield batch;
}
