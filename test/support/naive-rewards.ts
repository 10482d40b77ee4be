// Rewards worked out from a snapshot's standings alone, with no thought for cost.
import { naiveAmounts } from "./life-model.ts";

/** Ranks a sorted list among itself. */
function ranked(list, ties, isTied) {
  return list.map((item) => {
    const first = list.findIndex((other) => isTied(other, item));
    const better = list.slice(0, first);
    const distinct = better.filter((one, i) => i === 0 || !isTied(better[i - 1], one));
    return { ...item, rank: (ties === "dense" ? distinct : better).length + 1 };
  });
}

function bracketOf(list, item, brackets) {
  const place = list.findIndex(({ rank }) => rank === item.rank) + 1;
  const reaches = ({ max_rank, top_percent }) =>
    max_rank ? item.rank <= max_rank : place <= Math.ceil((list.length * top_percent) / 100);
  return brackets.find(reaches)?.name ?? null;
}

function naiveTeams(standings, { teams, ties, order, columns = [{ order }] }) {
  const ids = new Set<string>(standings.flatMap(({ segments }) => segments?.[teams.segment] ?? []));
  const totals = [...ids].flatMap((id) => {
    const members = standings.filter(({ segments }) => segments?.[teams.segment] === id);
    const counted = members.slice(0, teams.best);
    const score = columns.map((_, i) => counted.reduce((sum, member) => sum + [member.score].flat()[i], 0));
    const reachedAt = Math.max(...counted.map(({ reached_at }) => Date.parse(reached_at)));
    return members.length >= (teams.min_members ?? 1) ? { id, score, reachedAt } : [];
  });
  const byScore = (a, b) =>
    columns.reduce((found, column, i) => found || (a.score[i] - b.score[i]) * (column.order === "asc" ? 1 : -1), 0);
  const compare = (a, b) =>
    byScore(a, b) || (ties === "earliest" ? a.reachedAt - b.reachedAt || (a.id > b.id ? 1 : -(a.id < b.id)) : 0);
  return ranked(totals.sort(compare), ties, (a, b) => compare(a, b) === 0);
}

function naiveZone({ divisions, size, promote, demote }, division, rank, n) {
  if (rank <= Math.ceil((promote * n) / size)) return division === divisions.at(-1) ? "stay" : "promote";
  return rank > n - Math.floor((demote * n) / size) && division !== divisions[0] ? "demote" : "stay";
}

/** A reward for each line of the standings, in their order, whether or not it pays anything. */
export function naiveRewards(standings, settings): any[] {
  const { league, teams, ties, brackets = [], prizes } = settings;
  const teamRanking = teams && naiveTeams(standings, settings);
  return standings.map((line) => {
    const { division, cohort, [teams?.segment]: teamId } = line.segments ?? {};
    const rivals = standings.filter(({ segments }) => segments?.cohort === cohort);
    const ranking = ranked(rivals, ties, (a, b) => a.rank === b.rank);
    const own = ranking[rivals.indexOf(line)];
    const listFor = (name) => prizes.find((list) => list.division === name)?.amounts;
    const amounts = prizes?.[0]?.amounts ? (listFor(division) ?? listFor(undefined) ?? []) : prizes;
    const team = teamRanking?.find(({ id }) => id === teamId);
    const offered = brackets.filter((one) => [undefined, division].includes(one.division));
    return {
      player_id: line.player_id,
      rank: own.rank,
      score: line.score,
      bracket: bracketOf(ranking, own, offered),
      ...(amounts && { amount: naiveAmounts(ranking, amounts)[rivals.indexOf(line)] }),
      ...(teams && { team_bracket: team ? bracketOf(teamRanking, team, teams.brackets ?? []) : null }),
      ...(league && { division, cohort, zone: naiveZone(league, division, own.rank, rivals.length) }),
    };
  });
}
