/** All that format 1 can say. These lists never grow: whatever is not on them makes a row format 2. */
import type { LedgerRecord } from "../../rules/scores/record.ts";
import type { FactTexts } from "./row-format.ts";

const ADJUSTMENTS = new Set(["set", "void", "admit", "ban", "unban", "move", "revert"]);
const NOTES = new Set(["close", "freeze", "approve", "erase", "rehash", "discard", "manifest", "pause", "resume"]);
const RULES = new Set(["columns", "operator", "ties", "segments", "partitions"]);

export function fitsFirstFormat({ opening, note, values }: FactTexts, records: readonly LedgerRecord[]): boolean {
  if (note && !NOTES.has(note.type)) return false;
  if (opening && !Object.keys(opening.rules).every((rule) => RULES.has(rule))) return false;
  // An empty value says that a player has left a segment.
  return !values?.includes("") && records.every(recordFits);
}

function recordFits({ kind, after, extras, adjustment, unpaddedStandIn }: LedgerRecord): boolean {
  if (unpaddedStandIn !== undefined) return false;
  if (kind === "placement" || after?.tally || (adjustment && !ADJUSTMENTS.has(adjustment.kind))) return false;
  const segments = adjustment && "segments" in adjustment ? adjustment.segments : extras?.segments;
  for (const name in segments) if (segments[name] === null) return false;
  return true;
}
