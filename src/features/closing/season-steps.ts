/** What a season that has fallen due needs next. Each note makes it due again, so it moves on one step at a time. */

import { type Board, catchUp, type Engine, SEASON, seasonKey } from "../../engine/index.ts";
import { seasonBefore } from "../../rules/seasons/board.ts";
import { endOf, graceEndOf, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { carryOver, mayCarry } from "../carry-over/carry-over.ts";
import { liveSeason } from "../holders/live-season.ts";
import { awaitsPlacements, placePlayers } from "../leagues/placing.ts";
import { closeOnSchedule } from "./close-season.ts";
import { proveStandings } from "./proof.ts";
import { AUTO_APPROVER, approve, currentSnapshot, freeze } from "./snapshots.ts";

const HANDOVER_POLL_MS = 1000;

/**
 * The writing half of a step, which is kept apart from the computing half so that many seasons can share one commit.
 * It gives the time at which the season is next due (null for never), or nothing if that is at once.
 */
export type Step = () => Promise<number | null | undefined>;

/** `justLoaded` is as for `proveStandings`. */
export async function prepareStep(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
  justLoaded: boolean,
): Promise<Step> {
  const { clock, servingSince, loadedSeasons, store } = engine.context;
  const { grace_seconds, auto_approve, carry_over } = board.settingsOf(entry);
  const { status, snapshots } = entry.life;
  const waitUntil =
    (time: number | null): Step =>
    async () =>
      time;
  const prepareFreeze = async (): Promise<Step> => {
    const proved = await proveStandings(engine, board, entry, stopping, justLoaded);
    const isLastStep = (): boolean =>
      !board.settingsOf(entry).auto_approve && !entry.rules.league && !mayCarry(board, entry);
    return async () => void (await freeze(engine, board, entry, proved, { isLastStep }));
  };

  // An append that threw may have committed its note anyway. With no later write, only this would bring it into memory.
  const loaded = loadedSeasons.peekPart(entry.stream);
  if (loaded && loaded.entry.life.status !== status) await catchUp(store.ledger, loaded);

  if (status === "OPEN") {
    if ((endOf(entry) ?? Infinity) > clock()) return waitUntil(endOf(entry));
    await liveSeason(board, entry);
    return async () => void (await closeOnSchedule(engine, board, entry));
  }
  if (status === "CLOSING") {
    const graceEnd = graceEndOf(entry, grace_seconds, servingSince) as number;
    if (graceEnd > clock()) return waitUntil(graceEnd);
    if (carry_over && (await awaitsCarryOver(engine, board, entry))) return waitUntil(clock() + HANDOVER_POLL_MS);
    if (await awaitsPlacements(engine, board, entry, stopping)) return waitUntil(clock() + HANDOVER_POLL_MS);
    return prepareFreeze();
  }
  if (auto_approve && !snapshots[snapshots.length - 1].approval) {
    const snapshot = currentSnapshot(await liveSeason(board, entry));
    if (!snapshot) return prepareFreeze();
    return async () => void (await approve(engine, board, entry, snapshot.revision, AUTO_APPROVER));
  }
  return async () => {
    const carriesAt = await carryOver(engine, board, entry, stopping);
    return carriesAt ?? (entry.rules.league ? placePlayers(engine, board, entry, stopping) : null);
  };
}

/** Whether the previous season may still carry standings into this one. It stays due until it has. */
async function awaitsCarryOver({ context }: Engine, board: Board, entry: SeasonEntry): Promise<boolean> {
  const previous = seasonBefore(board.seasons, entry);
  const document = previous && (await context.store.documents.get(SEASON, seasonKey(previous)));
  return document !== undefined && document.dueAt !== null;
}
