/** Who goes up and who goes down. */
import type { LeagueRules } from "../settings.ts";

export const ZONES = ["promote", "stay", "demote"] as const;
export type Zone = (typeof ZONES)[number];

/** The zone of a rank in a cohort of `ranked` players. A cohort that is not full moves its share, rounded in the players' favour. */
export function zoneOf(league: LeagueRules, division: string, rank: number, ranked: number): Zone {
  const { divisions, size, promote, demote } = league;
  if (rank <= Math.ceil((promote * ranked) / size)) return division === divisions.at(-1) ? "stay" : "promote";
  return rank > ranked - Math.floor((demote * ranked) / size) && division !== divisions[0] ? "demote" : "stay";
}

/** The division that a zone leads to. If the next season has none of that name, it is the one at the same height, or the highest. */
export function divisionAfter(ended: LeagueRules, division: string, zone: Zone, next: LeagueRules): string {
  const height = ended.divisions.indexOf(division) + (zone === "promote" ? 1 : zone === "demote" ? -1 : 0);
  const name = ended.divisions[height];
  return next.divisions.includes(name) ? name : next.divisions[Math.min(height, next.divisions.length - 1)];
}
