import { hash } from "node:crypto";
import type { SentAdjustment } from "../../contract/api/adjustments.ts";
import type { SentEvent } from "../../contract/api/writing.ts";
import type { BoardShape } from "../columns.ts";
import { Occurrences } from "../occurrences.ts";
import { ReachingOrder } from "../reaching-order.ts";
import type { ResultRow } from "../results.ts";

const MINUTE_MS = 60_000;

/**
 * The hash that ids are derived from. Ledgers store those ids, so a change here would count every imported file again.
 */
function digest(...parts: readonly unknown[]): string {
  return hash("sha256", JSON.stringify(parts), "hex").slice(0, 24);
}

/** Makes events of results, and fills in the ids and times that a file lacks so that a rerun changes nothing. */
export class EventMaker {
  readonly #operator: BoardShape["operator"];
  readonly #label: string;
  readonly #startedAt: number;
  readonly #order: ReachingOrder | undefined;
  readonly #occurrences = new Occurrences();
  #minute = Number.NaN;
  #minuteText = "";

  /** A different `label` makes the same rows different events. */
  constructor({ operator, ties }: Pick<BoardShape, "operator" | "ties">, label: string, startedAt: number) {
    this.#order = ties === "earliest" ? new ReachingOrder(operator) : undefined;
    this.#operator = operator;
    this.#label = label;
    this.#startedAt = startedAt;
  }

  /** The latest time that was made up to keep rows in the file's order. */
  get madeUpUntil(): number {
    return this.#startedAt + (this.#order?.offsetMs ?? 0);
  }

  /** Whether the file had more tied rows than could be kept in order. */
  get hasLostOrder(): boolean {
    return this.#order?.isSpent ?? false;
  }

  make(result: ResultRow): SentEvent {
    return {
      event_id: result.eventId ?? this.#deriveId(result),
      player_id: result.playerId,
      score: result.score,
      completed_at: this.#timeText(result.time ?? this.#makeUpTime(result)),
      match_id: result.matchId,
      score_version: result.scoreVersion,
      ruleset: result.ruleset,
      segments: result.segments,
      metadata: result.metadata,
    };
  }

  #deriveId({ playerId, score, time, matchId, scoreVersion }: ResultRow): string {
    const content = digest(this.#label, playerId, score, time, matchId, scoreVersion);
    switch (this.#operator) {
      case "best":
        return content;
      case "sum":
        return `${content}-${this.#occurrences.count(content)}`;
      case "latest":
        // Events of one time are ordered by id, so a count in front makes the file's last row the latest.
        return `${String(this.#occurrences.count(digest(playerId, time))).padStart(9, "0")}-${content}`;
    }
  }

  /**
   * Makes up a time for an undated row. Ids from the file cannot carry its order, so a player's rows that have them are
   * spaced a millisecond apart.
   */
  #makeUpTime({ playerId, eventId, score }: ResultRow): number {
    const time = this.#startedAt + (this.#order?.next(score) ?? 0);
    if (this.#operator !== "latest" || eventId === undefined) return time;
    return time + this.#occurrences.count(digest(playerId)) - 1;
  }

  /** Formats a time, and caches its minute. `toISOString` on every row would be a fifth of an import's work. */
  #timeText(time: number): string {
    const minute = Math.floor(time / MINUTE_MS) * MINUTE_MS;
    if (minute !== this.#minute)
      [this.#minute, this.#minuteText] = [minute, new Date(minute).toISOString().slice(0, 17)];
    const digits = `${time - minute}`.padStart(5, "0");
    return `${this.#minuteText}${digits.slice(0, 2)}.${digits.slice(2)}Z`;
  }
}

/** Whether an event's id is one that `EventMaker` made. */
export function isDerivedId(eventId: string): boolean {
  return /^(?:\d{9}-)?[0-9a-f]{24}(?:-\d+)?$/.test(eventId);
}

/** Declares a result to be the player's whole standing at a time. One baseline sets each player once. */
export function baselineOf(result: ResultRow, effectiveAt: number, baselineName: string): SentAdjustment {
  const reachedAt = result.time !== undefined && result.time < effectiveAt ? result.time : undefined;
  return {
    adjustment_id: `baseline-${digest(baselineName, result.playerId)}`,
    kind: "set",
    reason: "imported baseline",
    player_id: result.playerId,
    score: result.score,
    score_version: result.scoreVersion,
    effective_at: new Date(effectiveAt).toISOString(),
    reached_at: reachedAt === undefined ? undefined : new Date(reachedAt).toISOString(),
    segments: result.segments,
  };
}
