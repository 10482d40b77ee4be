// Teams and segment values, worked out the slow way from a ranking's entries in their wire form.
import { byBytes, naiveRanking } from "./naive.ts";

/** What `segments/{name}` must list. */
export function naiveValues(entries, name) {
  return [...membersByValue(entries, name)]
    .map(([value, members]) => ({ value, players: members.length }))
    .sort((a, b) => byBytes(a.value, b.value));
}

/** What `teams/top` must list. `entries` are in order, which decides who counts among members who are tied. */
export function naiveTeams(entries, { teams, order = "desc", columns = [{ order }], ties = "shared" }) {
  const needed = teams.min_members ?? (columns[0].order === "asc" ? teams.best : undefined) ?? 1;
  const rows = [...membersByValue(entries, teams.segment)].map(([id, members]) => {
    const counted = members.slice(0, teams.best);
    const score = columns.map((_, i) => counted.reduce((sum, member) => sum + [member.score].flat()[i], 0));
    const reachedAt = Math.max(...counted.map((member) => Date.parse(member.reached_at)));
    return { id, score, reachedAt, members: members.length };
  });
  const ranked = rows.filter(({ members }) => members >= needed);
  return naiveRanking({ columns, ties }, ranked).map(({ rank, id, score, members, reachedAt }) => ({
    rank,
    team_id: id,
    score: score.length === 1 ? score[0] : score,
    members,
    reached_at: new Date(reachedAt).toISOString(),
  }));
}

function membersByValue(entries, name) {
  const members = new Map<string, any[]>();
  for (const entry of entries) {
    const value = entry.segments?.[name];
    if (value !== undefined) members.set(value, [...(members.get(value) ?? []), entry]);
  }
  return members;
}
