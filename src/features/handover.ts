/**
 * Writes the records that the service makes itself, for carry-over, a series or an expiry. They come in steps that can
 * be repeated, and leave room in the write queue for the players' results.
 */

import type { ErrorCode } from "../contract/errors.ts";
import { type Engine, sleep } from "../engine/index.ts";
import { isOwnSegment } from "../rules/leagues/seats.ts";
import type { Adjustment, Outcome, ScoreEvent } from "../rules/scores/commands.ts";
import type { SeasonEntry } from "../rules/seasons/lifecycle.ts";
import { perEngine } from "./per-engine.ts";

export const RECORDS_PER_STEP = 1000;
/** Over all the boards that hand over at once. */
const MOST_IN_FLIGHT = 10_000;
/** An erased player, an expiry or a revert with nothing to act on, and a set that was made before a restart. */
const EXPECTED_REFUSALS: readonly ErrorCode[] = ["player_erased", "not_found", "adjustment_conflict"];

const inFlightOf = perEngine(() => ({ records: 0 }));

/** Writes to one season. Each call gives how many records it added. */
export class Handover {
  readonly #engine: Engine;
  readonly #to: SeasonEntry;
  readonly #writer: string;
  readonly #stopping: AbortSignal;

  constructor(engine: Engine, to: SeasonEntry, writer: string, stopping: AbortSignal) {
    this.#engine = engine;
    this.#to = to;
    this.#writer = writer;
    this.#stopping = stopping;
  }

  /** Those of a player's segments that the season declares. */
  declared(segments: Iterable<readonly [name: string, value: string]>): Record<string, string> | undefined {
    const known = [...segments].filter(([name]) => isOwnSegment(this.#to.rules, name));
    return known.length > 0 ? Object.fromEntries(known) : undefined;
  }

  adjust(adjustments: readonly Adjustment[]): Promise<number> {
    return this.#write(
      adjustments,
      (items) => this.#engine.writer.adjust(this.#to.seasonId, items, { writer: this.#writer }),
      (set) => ({ ...set, segments: undefined }) as Adjustment,
    );
  }

  submit(events: readonly ScoreEvent[]): Promise<number> {
    return this.#write(
      events,
      (items) => this.#engine.writer.submit(this.#to.seasonId, items, { writer: this.#writer }),
      (event) => ({ ...event, extras: { ...event.extras, segments: undefined } }),
    );
  }

  async #write<T>(
    items: readonly T[],
    send: (items: readonly T[]) => Promise<Outcome[]>,
    withoutSegments: (item: T) => T,
  ): Promise<number> {
    this.#stopping.throwIfAborted();
    if (items.length === 0) return 0;
    const inFlight = inFlightOf(this.#engine);
    while (inFlight.records >= MOST_IN_FLIGHT) await sleep(10);
    inFlight.records += items.length;
    const outcomes = await send(items).finally(() => {
      inFlight.records -= items.length;
    });
    const codes = outcomes.map((outcome) => outcome.status === "rejected" && outcome.code);
    const lost = codes.filter((code) => code && code !== "too_many_segments" && !EXPECTED_REFUSALS.includes(code));
    if (lost.length > 0) {
      const message = `${lost.length} records of ${this.#writer} were refused: ${lost[0]}`;
      this.#engine.context.log.error({ season: this.#to.seasonId }, message);
    }
    // A score matters more than a segment for which the season has no room.
    const crowded = items.filter((_, i) => codes[i] === "too_many_segments").map(withoutSegments);
    const added = outcomes.filter(({ status }) => status !== "rejected" && status !== "duplicate").length;
    return added + (await this.#write(crowded, send, withoutSegments));
  }
}
