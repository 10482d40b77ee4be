/** Records the expiries of boards with `window_days`: step by step while a season runs, and before each revision. */
import type { Board, Engine, Season } from "../../engine/index.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import { Refusal } from "../../rules/refusal.ts";
import { type Adjustment, EXPIRY_AUTHOR, expiryOf } from "../../rules/scores/commands.ts";
import { endOf, hasEnded, isFrozen } from "../../rules/seasons/lifecycle.ts";
import { dueExpiry, EXPIRY_STEP_MS } from "../../rules/seasons/window.ts";
import type { Feature, Parts } from "../feature.ts";
import { Handover, RECORDS_PER_STEP } from "../handover.ts";

export function expiryFeature({ engine, placement, stopping }: Parts): Feature {
  const { boards, context } = engine;
  let doneStep: number | undefined;
  const tend = async (board: Board): Promise<void> => {
    // A season that has ended gets its last expiries as it freezes.
    for (const entry of board.seasons.filter((one) => !isFrozen(one.life) && !hasEnded(one, context.clock())))
      if (entry.rules.counting?.windowDays)
        await recordExpiries(engine, await board.load(entry), stopping, context.clock);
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
  season: Season,
  stopping: AbortSignal,
): Promise<() => Promise<void>> {
  const end = (): number => endOf(season.entry) ?? engine.context.clock();
  const { changed } = season.milestones;
  await recordExpiries(engine, season, stopping, end);
  return async () => {
    if (season.milestones.changed === changed) return;
    for await (const due of dueSteps(season, end))
      if (due.length > 0) throw new Refusal("unavailable", `${season.seasonId} changed while its events expired`);
  };
}

async function recordExpiries(
  engine: Engine,
  season: Season,
  stopping: AbortSignal,
  clock: () => number,
): Promise<void> {
  const handover = new Handover(engine, season.entry, EXPIRY_AUTHOR, stopping);
  for await (const due of dueSteps(season, clock)) await handover.adjust(due);
}

/** Goes through all the players of a season with a window. */
async function* dueSteps(season: Season, clock: () => number): AsyncGenerator<Adjustment[]> {
  if (!season.rules.counting?.windowDays) return;
  const pause = season.pacer.start();
  // Keeps the season in memory.
  let hold = season.hold();
  try {
    for (const { number, index } of season.partitions) {
      for (let from = 0; from < index.playerCount; from += RECORDS_PER_STEP) {
        yield dueExpiries(season, number, from, clock());
        await pause();
        const last = hold;
        hold = season.hold();
        last.release();
      }
    }
  } finally {
    hold.release();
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
