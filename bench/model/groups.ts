/** The league and the clans of the benchmark, and what their answers must be, by brute force. */
import assert from "node:assert/strict";
import type { TeamEntry } from "../../src/contract/api/groups.ts";
import type { League } from "../../src/contract/api/leagues.ts";
import { idText } from "./ids.ts";
import type { Standings } from "./standings.ts";

export const LEAGUE = { divisions: ["bronze", "silver", "gold"], size: 30, promote: 7, demote: 5 };
export const [CLAN_SIZE, CLAN_BEST] = [50, 10];
export const CLAN_PREFIX = "clan-";

export interface Seat {
  readonly rank: number;
  readonly zone: "promote" | "stay";
}

/** Everyone is in the lowest division in a first season, so nobody is demoted. */
export function firstSeasonZone(rank: number, members: number): Seat["zone"] {
  return rank <= Math.ceil((LEAGUE.promote * members) / LEAGUE.size) ? "promote" : "stay";
}

/**
 * Checks a first season's cohort, and gives the player's place in it. The order of arrival decides who shares a cohort,
 * so the members are taken from the answer. Their number, scores, order, ranks and zones are not.
 */
export function checkCohort(standings: Standings, player: number, { division, entries }: League): Seat {
  const { scores, workload, players } = standings;
  const members = [...new Set(entries.map(({ player_id }) => workload.playerIds.numberOf(player_id ?? "")))];
  assert.equal(division, LEAGUE.divisions[0], "wrong answer: a newcomer's division");
  assert(members.includes(player), "wrong answer: a player is not in their own cohort");
  assert([LEAGUE.size, players % LEAGUE.size].includes(members.length), `wrong answer: a cohort of ${members.length}`);
  const seatOf = (member: number): Seat => {
    const rank = 1 + members.filter((other) => scores[other] > scores[member]).length;
    return { rank, zone: firstSeasonZone(rank, members.length) };
  };
  assert.deepEqual(
    entries.map(({ player_id, score, rank, zone }) => ({ player_id, score, rank, zone })),
    members
      .sort((a, b) => standings.compare(a, b))
      .map((member) => ({ player_id: idText(workload.playerIds, member), score: scores[member], ...seatOf(member) })),
    "wrong answer: a cohort",
  );
  return seatOf(player);
}

/** A clan is a run of players by number. */
export function clanOf(player: number): number {
  return Math.floor(player / CLAN_SIZE);
}

export function checkClans({ scores }: Standings, total: number, entries: readonly TeamEntry[]): void {
  const membersOf = (clan: number): Int32Array => scores.slice(clan * CLAN_SIZE, (clan + 1) * CLAN_SIZE);
  const sums = Array.from({ length: clanOf(scores.length - 1) + 1 }, (_, clan) =>
    membersOf(clan)
      .sort()
      .subarray(-CLAN_BEST)
      .reduce((sum, score) => sum + score),
  );
  assert.equal(total, sums.length, "wrong answer: the number of clans");
  assert(entries.length > 0, "wrong answer: no clan is ranked");
  for (const { team_id, rank, score, members } of entries) {
    const clan = Number(team_id.slice(CLAN_PREFIX.length));
    const better = sums.reduce((count, sum) => count + Number(sum > sums[clan]), 0);
    const expected = { rank: better + 1, score: sums[clan], members: membersOf(clan).length };
    assert.deepEqual({ rank, score, members }, expected, `wrong answer: ${team_id}`);
  }
}
