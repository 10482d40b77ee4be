import { Refusal } from "../refusal.ts";

/** In place of a label: the season before the one that the board's name reads. */
export const PREVIOUS = "previous";

/** A target is a season id, `{board}.{label}`, or a bare board name. */
export function boardOf(target: string): string {
  const dot = target.indexOf(".");
  return dot < 0 ? target : target.slice(0, dot);
}

export function labelOf(target: string): string | undefined {
  const dot = target.indexOf(".");
  return dot < 0 ? undefined : target.slice(dot + 1);
}

/** Each season counts its own versions, and a board's name moves on to the next season. */
export function requireSeasonId(target: string, neededBy: string): void {
  if ((labelOf(target) ?? PREVIOUS) !== PREVIOUS) return;
  throw new Refusal("invalid_request", `${neededBy} needs a full season id, such as ${boardOf(target)}.1`);
}
