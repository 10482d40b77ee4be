/**
 * Starts a season from the revisions of the one before, through `set` adjustments that take effect just before it
 * begins, so results that it has already apply on top. Their ids follow from the revision, so any step can be repeated.
 */
import { isDeepStrictEqual } from "node:util";
import type { Board } from "../engine/board.ts";
import type { Engine } from "../engine/engine.ts";
import { sleep } from "../engine/pacer.ts";
import type { Hold, Season } from "../engine/season.ts";
import type { Entry } from "../ranking/view.ts";
import { periodAfter } from "../rules/calendar.ts";
import type { Adjustment } from "../rules/commands.ts";
import { endOf, isFrozen, type SeasonEntry } from "../rules/lifecycle.ts";
import { decimalText } from "../rules/score.ts";
import { holdRevision } from "./past-versions.ts";
import { perEngine } from "./per-engine.ts";
import { rankedPages } from "./standings.ts";

export const CARRIED = "carried";
const AUTHOR = "carry_over";
/** Many boards carry over at once, and must leave the write queue to the players' results. */
const MOST_IN_FLIGHT = 10_000;

const inFlightOf = perEngine(() => ({ adjustments: 0 }));

/** The revision that is being carried, and how many of its entries are done. */
interface Progress {
  readonly revision: number;
  readonly position: number;
}

/** Carries whatever is left. If the next season has yet to begin, it gives the time to come back. */
export async function carryOver(
  engine: Engine,
  board: Board,
  entry: SeasonEntry,
  stopping: AbortSignal,
): Promise<number | null> {
  const { store, clock, log } = engine.context;
  const { snapshots } = entry.life;
  const stored = await store.documents.get(CARRIED, `${entry.stream}`);
  const progress: Progress = stored?.body ? JSON.parse(stored.body) : { revision: 1, position: 0 };
  if (progress.revision > snapshots.length || snapshots.every(({ totalPlayers }) => totalPlayers === 0)) return null;
  const next = await successorOf(board, entry, clock());
  if (typeof next === "number") return next;
  if (!next || (!stored && isFrozen(next.life))) return null;
  if (!isDeepStrictEqual(next.rules.columns, entry.rules.columns)) {
    log.warn({ season: entry.seasonId }, `nothing is carried over, since ${next.seasonId} has other score columns`);
    return null;
  }
  const carrier = new Carrier(engine, await board.load(entry), next, stopping);
  for (let { revision, position } = progress; revision <= snapshots.length; revision++, position = 0) {
    await carrier.carry({ revision, position });
  }
  return null;
}

/** The next season, opened if need be, or the time at which it will begin. */
async function successorOf(board: Board, entry: SeasonEntry, now: number): Promise<SeasonEntry | number | undefined> {
  const end = endOf(entry) as number;
  const adjoining = await board.openHolding(end);
  if (adjoining) return adjoining;
  const { schedule } = board.entry.next ?? board.entry.settings;
  const startsAt = schedule && periodAfter(schedule, end)?.startsAt;
  if (startsAt !== undefined && startsAt > now) return startsAt;
  if (startsAt !== undefined) await board.openHolding(startsAt);
  return board.seasons.findLast((season) => (season.startsAt ?? -Infinity) >= end);
}

class Carrier {
  readonly #engine: Engine;
  readonly #from: Season;
  readonly #to: SeasonEntry;
  readonly #stopping: AbortSignal;

  constructor(engine: Engine, from: Season, to: SeasonEntry, stopping: AbortSignal) {
    this.#engine = engine;
    this.#from = from;
    this.#to = to;
    this.#stopping = stopping;
  }

  /** A later revision carries only how it differs from the one before. */
  async carry({ revision, position }: Progress): Promise<void> {
    const hold = await holdRevision(this.#engine, this.#from, revision);
    let earlier: Hold | undefined;
    try {
      if (revision > 1) earlier = await holdRevision(this.#engine, this.#from, revision - 1);
      let done = position;
      for await (const page of rankedPages(hold, undefined, position)) {
        const changed = against(page, earlier, (entry, was) => !was || !sameStanding(entry, was));
        await this.#adjust(changed.map((entry) => this.#set(entry, revision)));
        done += page.length;
        if (changed.length > 0 && done < hold.view().total) await this.#save({ revision, position: done });
      }
      for await (const page of earlier ? rankedPages(earlier) : []) {
        const gone = against(page, hold, (_, now) => !now);
        await this.#adjust(gone.flatMap((entry) => this.#reverts(entry, revision)));
      }
      await this.#save({ revision: revision + 1, position: 0 });
    } finally {
      hold.release();
      earlier?.release();
    }
  }

  #set(entry: Entry, revision: number): Adjustment {
    const effectiveAt = (this.#to.startsAt as number) - 1;
    const segments = Object.entries(entry.segments ?? {}).filter(([name]) => this.#to.rules.segments.includes(name));
    return {
      kind: "set",
      adjustmentId: this.#idOf(entry, revision),
      playerId: entry.playerId as string,
      score: entry.score.map((value, i) => decimalText(value, this.#from.columns[i].decimals)),
      effectiveAt,
      reachedAt: Math.min(entry.reachedAt, effectiveAt),
      segments: segments.length > 0 ? Object.fromEntries(segments) : undefined,
      reason: `carried over from ${this.#from.seasonId}, revision ${revision}`,
    };
  }

  /** Any earlier revision may have set the player. The reverts of those that did not are turned away. */
  #reverts(entry: Entry, revision: number): Adjustment[] {
    return Array.from({ length: revision - 1 }, (_, i) => ({
      kind: "revert",
      adjustmentId: `${this.#idOf(entry, revision)}:undo-${i + 1}`,
      targetId: this.#idOf(entry, i + 1),
      playerId: entry.playerId as string,
      reason: `not ranked in ${this.#from.seasonId}, revision ${revision}`,
    }));
  }

  #idOf({ player }: Entry, revision: number): string {
    return `carry:${this.#from.entry.stream}:${revision}:${player}`;
  }

  async #adjust(adjustments: readonly Adjustment[]): Promise<void> {
    this.#stopping.throwIfAborted();
    if (adjustments.length === 0) return;
    const { seasonId } = this.#to;
    const inFlight = inFlightOf(this.#engine);
    while (inFlight.adjustments >= MOST_IN_FLIGHT) await sleep(10);
    inFlight.adjustments += adjustments.length;
    const outcomes = await this.#engine.writer.adjust(seasonId, adjustments, { writer: AUTHOR }).finally(() => {
      inFlight.adjustments -= adjustments.length;
    });
    const codes = outcomes.flatMap((outcome) => (outcome.status === "rejected" ? [outcome.code] : []));
    if (codes.includes("wrong_season")) throw new Error(`${seasonId} was replaced while standings were carried over`);
    const lost = codes.filter((code) => code !== "not_found" && code !== "player_erased");
    if (lost.length > 0) {
      this.#engine.context.log.error(
        { season: seasonId },
        `${lost.length} standings were not carried over: ${lost[0]}`,
      );
    }
  }

  async #save(progress: Progress): Promise<void> {
    const change = { kind: CARRIED, key: `${this.#from.entry.stream}`, body: JSON.stringify(progress) };
    await this.#engine.context.store.documents.write([change]);
  }
}

/** The entries of players who are not erased, and that pass a test beside their entry in another revision. */
function against(
  page: readonly Entry[],
  other: Hold | undefined,
  test: (entry: Entry, there: Entry | undefined) => boolean,
): Entry[] {
  const named = page.filter((entry) => entry.playerId !== null);
  const found = other?.view().find(named.map((entry) => entry.playerId as string));
  return named.filter((entry, i) => test(entry, found?.[i]));
}

function sameStanding(a: Entry, b: Entry): boolean {
  return isDeepStrictEqual([a.score, a.reachedAt, a.segments], [b.score, b.reachedAt, b.segments]);
}
