/** Comparing entries, and describing them in a report, which names players by number only. */
import type { Entry } from "../../../index/query/view.ts";
import { compareScores, scoreJson } from "../../../rules/scores/score.ts";
import type { Rules } from "../../../rules/settings.ts";
import { timeText } from "../../../rules/time.ts";

export function sameEntry(rules: Rules, a: Entry | undefined, b: Entry): boolean {
  if (!a || a.player !== b.player || a.rank !== b.rank || a.reachedAt !== b.reachedAt) return false;
  if (a.playerId !== b.playerId || a.metadata !== b.metadata) return false;
  if (compareScores(rules.columns, a.score, b.score) !== 0) return false;
  return a.segments === b.segments || rules.segments.every((name) => a.segments?.[name] === b.segments?.[name]);
}

/** A rank of 0 is left out. */
export function describeEntry(rules: Rules, entry: Entry | undefined): string {
  if (!entry) return "nobody";
  const [rank, score] = [entry.rank ? `rank ${entry.rank}, ` : "", scoreJson(rules.columns, entry.score)];
  return `player number ${entry.player} (${rank}score ${score}, reached ${timeText(entry.reachedAt)})`;
}
