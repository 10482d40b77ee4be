/** Judges a node by its status, and by what it has answered over the last few seconds. */
import type { Status, Traffic } from "../../src/client/index.ts";
import { errorText, sentence } from "../format/errors.ts";
import { numberText, rateText } from "../format/numbers.ts";
import { timeText } from "../format/times.ts";

/** How far back rates look, and how long a failure keeps the verdict from being good. */
export const WINDOW_MS = 15_000;
const SLOW_SECONDS = 5;
/** Some rejections are normal. This share of all events is not. */
const MANY_REJECTED = 0.1;

/** Each is per second. */
export interface Rates {
  readonly recorded: number;
  readonly rejected: number;
  /** Requests with scores that got 429 or a 5xx. */
  readonly failedWrites: number;
  /** Requests of any kind that got a 5xx. */
  readonly errors: number;
}

export interface Verdict {
  readonly tone: "good" | "warning" | "bad";
  readonly title: string;
  readonly cause: string;
}

export function ratesBetween(before: Traffic, after: Traffic): Rates | undefined {
  const seconds = (Date.parse(after.measured_at) - Date.parse(before.measured_at)) / 1000;
  if (seconds <= 0) return undefined;
  const rate = (kind: "events" | "writes" | "requests", names: readonly string[]): number =>
    names.reduce((sum, name) => sum + after[kind][name] - before[kind][name], 0) / seconds;
  return {
    recorded: rate(
      "events",
      Object.keys(after.events).filter((outcome) => outcome !== "rejected" && outcome !== "duplicate"),
    ),
    rejected: rate("events", ["rejected"]),
    failedWrites: rate("writes", ["5xx", "429"]),
    errors: rate("requests", ["5xx"]),
  };
}

export function unreachable(error: Error): Verdict {
  return { tone: "bad", title: "The node gives no status", cause: sentence(errorText(error)) };
}

/** The worst thing that is true of the node. `rates` are absent until it has been read twice. */
export function verdictOf({ writes_refused, traffic, seasons, copies }: Status, rates: Rates | undefined): Verdict {
  const bad = (title: string, cause: string): Verdict => ({ tone: "bad", title, cause });
  const warning = (title: string, cause: string): Verdict => ({ tone: "warning", title, cause });
  const failure = traffic?.last_failure;
  const isRecent = failure && Date.parse(traffic.measured_at) - Date.parse(failure.at) < WINDOW_MS;
  const why = isRecent && `${sentence(failure.detail)} It was last seen at ${timeText(failure.at)}.`;
  const waited = traffic?.oldest_write_seconds ?? 0;
  const stale = seasons.find((season) => season.freshness_seconds > SLOW_SECONDS);
  const short = copies?.seasons.find(({ partitions }) => partitions.some((partition) => partition.short));

  if (writes_refused) return bad("Every write is refused", sentence(writes_refused));
  if (rates?.failedWrites) {
    return bad(
      rates.recorded > 0 ? "Some writes are failing" : "Writes are failing",
      why || "Senders are over their rate limit.",
    );
  }
  if (waited > SLOW_SECONDS)
    return bad("Writes are stuck", `The oldest has waited ${numberText(Math.round(waited))} s for the database.`);
  if (stale)
    return warning(
      "Reads are stale",
      `${stale.season_id} may be ${numberText(Math.round(stale.freshness_seconds))} s behind the ledger.`,
    );
  if (why) return warning("Some requests are failing", why);
  if (rates && rates.rejected > (rates.recorded + rates.rejected) * MANY_REJECTED) {
    return warning(
      "Many events are rejected",
      `${rateText(rates.rejected)} are not recorded. The answer to each tells its sender why.`,
    );
  }
  if (short)
    return warning(
      "Copies are missing",
      `${short.season_id} has partitions with fewer than ${copies?.wanted} holders.`,
    );
  return { tone: "good", title: "Healthy", cause: "Nothing is failing, and reads are fresh." };
}
