import { Refusal } from "../../rules/refusal.ts";
import type { ReadTarget } from "../gateway.ts";

/** The version that a season must have reached for a read. */
export function neededBy(target: ReadTarget): number {
  return Math.max(target.version ?? 0, target.minVersion ?? 0);
}

export function notReached(seasonId: string, newest: number, needed: number): Refusal {
  const detail = `${seasonId} is at version ${newest} here, not yet ${needed}`;
  return new Refusal("version_not_reached", detail, { leaderboard_version: newest });
}

export function expired(version: number, newest: number): Refusal {
  const detail = `version ${version} has expired; the current one is ${newest}`;
  return new Refusal("version_expired", detail, { leaderboard_version: newest });
}
