/**
 * Starts a season from the revisions of the one before, through `set` adjustments that take effect just before it
 * begins, so results that it has already apply on top. Their ids follow from the revision, so any step can be repeated.
 * A season that is frozen by then gets a new revision, which is carried on in its turn, down the whole chain.
 */

import { isDeepStrictEqual } from "node:util";
import type { Board, Engine } from "../../engine/index.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import { decimalText } from "../../rules/scores/score.ts";
import { retainedSince } from "../../rules/seasons/board.ts";
import { periodAfter } from "../../rules/seasons/calendar.ts";
import { endOf, isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { revise } from "../closing/snapshots.ts";
import { Handover, RECORDS_PER_STEP } from "../handover.ts";
import { type LiveSeason, liveSeason } from "../holders/live-season.ts";
import { type Carried, type CarriedRevision, openRevision } from "./carried-standings.ts";

export const CARRIED = "carried";
export const CARRY_AUTHOR = "carry_over";

interface CarryProgress {
  /** The stream that takes the standings. */
  readonly into?: number;
  /** The revision that is being carried. Only how it differs from the one before is, unless it is the first. */
  readonly revision: number;
  readonly first?: number;
  /** The player number that comes next. */
  readonly player?: number;
}

/** Carries whatever is left. If the next season has yet to begin, it gives the time to come back. */
export async function carryOver(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<number | null> {
  const { clock, log } = engine.context;
  const { snapshots } = entry.life;
  if (!mayCarry(board, entry) || (await isBlank(engine, board, entry))) return null;
  const next = await successorOf(board, entry, clock());
  if (typeof next === "number") return next;
  if (!next || !board.settingsOf(next).carry_over) return null;
  const stored = await progressOf(engine, entry);
  const begun = stored && (stored.into ?? next.stream) === next.stream ? stored : undefined;
  // The next season froze with nothing carried into it, so carry_over was turned on afterwards.
  if (!begun && isFrozen(next.life) && snapshots[0].totalPlayers > 0) return null;
  if (!isDeepStrictEqual(next.rules.columns, entry.rules.columns)) {
    log.warn({ season: entry.seasonId }, `nothing is carried over, since ${next.seasonId} has other score columns`);
    return null;
  }

  let progress: CarryProgress = {
    revision: snapshots.length,
    first: begun ? 1 : snapshots.length,
    ...begun,
    into: next.stream,
  };
  while (progress.revision <= snapshots.length) {
    await new Carrier(engine, await liveSeason(board, entry), next, stopping).carry(board, progress);
    progress = { ...progress, revision: progress.revision + 1, player: 0 };
    await save(engine, entry, progress);
  }
  return null;
}

/** Whether a revision of an earlier season has yet to reach this one. */
export async function awaitsCorrection(engine: Engine, board: Board, { startsAt }: SeasonEntry): Promise<boolean> {
  for (const season of board.seasons.filter((other) => (other.startsAt ?? -Infinity) < (startsAt ?? -Infinity))) {
    if (!mayCarry(board, season)) return false;
    const progress = season.life.snapshots.length > 1 ? await progressOf(engine, season) : undefined;
    if (progress && progress.revision <= season.life.snapshots.length) return true;
  }
  return false;
}

/** Whether the next season has carry_over, judged without opening it. */
export function mayCarry(board: Board, entry: SeasonEntry): boolean {
  const later = board.seasons.findLast((season) => (season.startsAt ?? -Infinity) >= (endOf(entry) as number));
  return (later ? board.settingsOf(later) : (board.entry.next ?? board.entry.settings)).carry_over;
}

/** Whether nobody has a record in a season, not even a banned player. */
async function isBlank({ context }: Engine, board: Board, entry: SeasonEntry): Promise<boolean> {
  if (entry.life.snapshots.some(({ totalPlayers }) => totalPlayers > 0)) return false;
  return (context.loadedSeasons.peek(entry.stream) ?? (await liveSeason(board, entry))).playerCount === 0;
}

async function progressOf({ context }: Engine, { stream }: SeasonEntry): Promise<CarryProgress | undefined> {
  const stored = await context.store.documents.get(CARRIED, `${stream}`);
  return stored?.body ? (JSON.parse(stored.body) as CarryProgress) : undefined;
}

async function save({ context }: Engine, { stream }: SeasonEntry, progress: CarryProgress): Promise<void> {
  await context.store.documents.write([{ kind: CARRIED, key: `${stream}`, body: JSON.stringify(progress) }]);
}

/** The next season, opened if need be, or the time at which it will begin. Periods past the retention are skipped. */
export async function successorOf(
  board: Board,
  entry: SeasonEntry,
  now: number,
): Promise<SeasonEntry | number | undefined> {
  const end = endOf(entry) as number;
  const firstLater = (): SeasonEntry | undefined =>
    board.seasons.findLast((season) => (season.startsAt ?? -Infinity) >= end);
  const settings = board.entry.next ?? board.entry.settings;
  const from = Math.max(end, retainedSince(settings, now));
  if ((firstLater()?.startsAt ?? Infinity) <= from || (await board.openHolding(from))) return firstLater();
  const startsAt = settings.schedule && periodAfter(settings.schedule, from)?.startsAt;
  if (startsAt !== undefined && startsAt > now) return startsAt;
  if (startsAt !== undefined) await board.openHolding(startsAt);
  return firstLater();
}

class Carrier {
  readonly #engine: Engine;
  readonly #from: LiveSeason;
  readonly #to: SeasonEntry;
  readonly #stopping: AbortSignal;
  readonly #handover: Handover;

  constructor(engine: Engine, from: LiveSeason, to: SeasonEntry, stopping: AbortSignal) {
    this.#engine = engine;
    this.#from = from;
    this.#to = to;
    this.#stopping = stopping;
    this.#handover = new Handover(engine, to, CARRY_AUTHOR, stopping);
  }

  async carry(board: Board, progress: CarryProgress): Promise<void> {
    const { revision, first, player: start = 0 } = progress;
    const holds: CarriedRevision[] = [];
    let changed = start > 0;
    try {
      for (const held of revision === first ? [revision] : [revision, revision - 1])
        holds.push(await openRevision(this.#engine, this.#from, held));
      const { slots } = holds[0];
      for (let from = start; from < slots; from += RECORDS_PER_STEP) {
        const [now, before] = await Promise.all(holds.map((hold) => hold.read(from, RECORDS_PER_STEP)));
        const adjustments = now.flatMap((carried, i) => this.#difference(from + i, revision, carried, before?.[i]));
        await this.#handover.adjust(adjustments);
        changed ||= adjustments.length > 0;
        const player = from + RECORDS_PER_STEP;
        if (adjustments.length > 0 && player < slots)
          await save(this.#engine, this.#from.entry, { ...progress, player });
      }
    } finally {
      for (const hold of holds) hold.release();
    }
    const next = changed ? await liveSeason(board, this.#to) : undefined;
    if (next && isFrozen(next.entry.life)) await revise(this.#engine, board, next, this.#stopping);
  }

  #difference(player: number, revision: number, now: Carried | undefined, before: Carried | undefined): Adjustment[] {
    if (isDeepStrictEqual(now, before)) return [];
    const idOf = (ofRevision: number): string => `carry:${this.#from.entry.stream}:${ofRevision}:${player}`;
    const source = `${this.#from.seasonId}, revision ${revision}`;
    if (now) return [this.#set(now, idOf(revision), `carried over from ${source}`)];
    // Any earlier revision may have set the player. The reverts of those that did not are turned away.
    return Array.from({ length: revision - 1 }, (_, i) => ({
      kind: "revert",
      adjustmentId: `${idOf(revision)}:undo-${i + 1}`,
      targetId: idOf(i + 1),
      playerId: before?.playerId,
      reason: `not ranked in ${source}`,
    }));
  }

  #set({ playerId, score, reachedAt, segments, metadata }: Carried, adjustmentId: string, reason: string): Adjustment {
    const effectiveAt = (this.#to.startsAt as number) - 1;
    return {
      kind: "set",
      adjustmentId,
      playerId,
      score: score.map((value, i) => decimalText(value, this.#from.columns[i].decimals)),
      effectiveAt,
      reachedAt: Math.min(reachedAt, effectiveAt),
      segments: this.#handover.declared(segments),
      metadata: metadata ?? undefined,
      reason,
    };
  }
}
