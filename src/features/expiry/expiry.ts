/** Records the expiries of boards with `window_days`: step by step while a season runs, and before each revision. */

import type { Board, Engine, Season } from "../../engine/index.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Adjustment, EXPIRY_AUTHOR, expiryOf } from "../../rules/scores/commands.ts";
import { endOf, hasEnded, isFrozen } from "../../rules/seasons/lifecycle.ts";
import { dueExpiry, EXPIRY_STEP_MS } from "../../rules/seasons/window.ts";
import type { Feature, Parts } from "../feature.ts";
import { Handover, RECORDS_PER_STEP } from "../handover.ts";
import { type LiveSeason, liveSeason } from "../holders/live-season.ts";
import { partitionTask, type SeasonAddress } from "../holders/tasks.ts";

export function expiryFeature({ engine, placement, stopping }: Parts): Feature {
  const { boards, context } = engine;
  let doneStep: number | undefined;
  const tend = async (board: Board): Promise<void> => {
    // A season that has ended gets its last expiries as it freezes.
    for (const entry of board.seasons.filter((one) => !isFrozen(one.life) && !hasEnded(one, context.clock())))
      if (entry.rules.counting?.windowDays) await recordExpiries(engine, { board, entry }, stopping, context.clock);
  };
  const run = async (): Promise<void> => {
    const step = Math.floor(context.clock() / EXPIRY_STEP_MS);
    if (step === doneStep) return;
    const failures: unknown[] = [];
    for (const [name, { id, settings, next }] of [...boards.entries.entries()]) {
      if (!(settings.window_days ?? next?.window_days) || !(await placement.ownsBoard(id))) continue;
      await Promise.resolve(boards.get(name))
        .then(tend)
        .catch((error) => failures.push(error));
    }
    if (failures.length > 0) throw failures[0];
    doneStep = step;
  };
  return { chores: [{ name: "expire events", everyMs: 10_000, run }] };
}

/**
 * Brings a season that has ended level with the window at its end, whatever a clock says. Call the result once its
 * standings have been read: it refuses if a write that raced the expiries has left something outside that window.
 */
export async function recordLastExpiries(
  engine: Engine,
  board: Board,
  { entry, milestones }: LiveSeason,
  stopping: AbortSignal,
): Promise<() => Promise<void>> {
  if (!entry.rules.counting?.windowDays) return async () => {};
  const end = (): number => endOf(entry) ?? engine.context.clock();
  const { changed } = milestones;
  await recordExpiries(engine, { board, entry }, stopping, end);
  return async () => {
    if ((await liveSeason(board, entry)).milestones.changed === changed) return;
    for await (const due of dueSteps({ board, entry }, end))
      if (due.length > 0) throw new Refusal("unavailable", `${entry.seasonId} changed while its events expired`);
  };
}

async function recordExpiries(
  engine: Engine,
  season: SeasonAddress,
  stopping: AbortSignal,
  clock: () => number,
): Promise<void> {
  const handover = new Handover(engine, season.entry, EXPIRY_AUTHOR, stopping);
  for await (const due of dueSteps(season, clock)) await handover.adjust(due);
}

const findDue = partitionTask(
  "find expiries",
  ({ season, partition }, { from, now }: { from: number; now: number }) => ({
    due: dueExpiries(season, partition, from, now),
    players: season.indexOf(partition).playerCount,
  }),
);

/** Goes through all the players of a season with a window. */
async function* dueSteps(season: SeasonAddress, clock: () => number): AsyncGenerator<Adjustment[]> {
  const pause = season.board.context.pacer.start();
  for (let partition = 0; partition < season.entry.rules.partitions; partition++) {
    for (let from = 0, end = 1; from < end; from += RECORDS_PER_STEP) {
      const { due, players } = await findDue(season, partition, { from, now: clock() });
      end = players;
      yield due;
      await pause();
    }
  }
}

function dueExpiries(season: Season, partition: number, from: number, now: number): Adjustment[] {
  const { index, stream } = season.partitions[partition];
  const view = new SeasonView(index.shape, index.shape.newest);
  const due: Adjustment[] = [];
  for (let player = from; player < Math.min(from + RECORDS_PER_STEP, index.playerCount); player++) {
    const handle = view.handleOf(player);
    const upTo = handle === 0 ? undefined : dueExpiry(season.entry, index.standingOf(handle), now);
    if (upTo === undefined) continue;
    const playerId = season.playerId(partition, player);
    if (playerId !== null) due.push(expiryOf(playerId, upTo, `${stream}:after:${index.shape.layout.stamp(handle)}`));
  }
  return due;
}
