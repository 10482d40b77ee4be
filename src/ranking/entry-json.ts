import { scoreJson } from "../rules/score.ts";
import type { Column } from "../rules/settings.ts";
import { timeText } from "../rules/time.ts";
import type { Entry } from "./view.ts";

/**
 * An entry's fields as JSON text, without the braces, so that callers can add their own. It is text and not an
 * object because a score may have more digits than a float prints. Snapshot hashes cover these exact bytes.
 */
export function entryFields(columns: readonly Column[], entry: Entry, anonymous: boolean, rank = entry.rank): string {
  const playerId = anonymous ? "null" : JSON.stringify(entry.playerId);
  const score = scoreJson(columns, entry.score);
  let text = `"rank":${rank},"player_id":${playerId},"score":${score},"reached_at":"${timeText(entry.reachedAt)}"`;
  if (entry.segments) text += `,"segments":${JSON.stringify(entry.segments)}`;
  if (entry.metadata !== undefined && !anonymous) text += `,"metadata":${entry.metadata}`;
  return text;
}
