/**
 * Works every team out again from its members, and compares the index's ranking of teams with that. The index keeps
 * running totals; nothing of them, or of its order, is used here. One team is in memory at a time.
 */
import type { Hold } from "../../../engine/index.ts";
import type { Segment } from "../../../index/query/season-view.ts";
import type { Entry } from "../../../index/query/view.ts";
import { compareScores, scoreJson } from "../../../rules/scores/score.ts";
import type { Rules, TeamRules } from "../../../rules/settings.ts";
import { timeText } from "../../../rules/time.ts";
import { segmentsNamed } from "../../standings/segments.ts";
import { hashLines, pagesOf } from "../../standings/standings.ts";
import { teamLines } from "../../standings/teams.ts";
import { insist, type Tick } from "../mismatch.ts";

const MEMBERS_PER_PAGE = 1000;
const LARGEST = BigInt(Number.MAX_SAFE_INTEGER);

type Team = Pick<Entry, "score" | "reachedAt"> & { readonly members: number };

/** Gives the teams' hash: undefined for a season without teams. Throws a `Mismatch`. */
export async function checkTeams(hold: Hold, tick: Tick): Promise<string | undefined> {
  const { rules } = hold.season;
  if (!rules.teams) return undefined;
  let ranked = 0;
  for await (const segment of segmentsNamed(hold, rules.teams.segment)) {
    const expected = await addUp(hold, segment, rules.teams);
    if (expected) ranked++;
    insist(segment, () => {
      const teams = hold.teams();
      const [entry] = teams.find([segment.value]);
      const found = describeTeam(rules, entry && { ...entry, members: teams.membersOf(entry) });
      const wanted = describeTeam(rules, expected);
      return found === wanted ? undefined : `the team has ${found} in the index, but its members give ${wanted}`;
    });
    await tick();
  }
  insist(undefined, () => {
    const { total } = hold.teams();
    return total === ranked ? undefined : `${total} teams are ranked, but the players make ${ranked}`;
  });
  await checkOrder(hold, tick);
  return hashLines(teamLines(hold));
}

/** Undefined for a team with too few members. */
async function addUp(
  hold: Hold,
  segment: Segment,
  { best = Infinity, minMembers }: TeamRules,
): Promise<Team | undefined> {
  const members = hold.view(segment).total;
  if (members < minMembers) return undefined;
  const pause = hold.season.pacer.start();
  const sums = hold.season.columns.map(() => 0n);
  let reachedAt = -Infinity;
  for (let from = 0; from < Math.min(best, members); from += MEMBERS_PER_PAGE) {
    for (const member of hold.view(segment).slice(from, Math.min(MEMBERS_PER_PAGE, best - from))) {
      for (const [column, value] of member.score.entries()) sums[column] += BigInt(value);
      reachedAt = Math.max(reachedAt, member.reachedAt);
    }
    await pause();
  }
  const score = sums.map((sum) => Number(sum > LARGEST ? LARGEST : sum < -LARGEST ? -LARGEST : sum));
  return { score, reachedAt, members };
}

function describeTeam({ columns }: Rules, team: Team | undefined): string {
  if (!team) return "no rank";
  return `${scoreJson(columns, team.score)} (${team.members} members, reached ${timeText(team.reachedAt)})`;
}

/** Each team must be listed after the one before it, at the rank that counting from the top gives. */
async function checkOrder(hold: Hold, tick: Tick): Promise<void> {
  const { columns, ties } = hold.season.rules;
  let [place, rank] = [0, 0];
  let last: Entry | undefined;
  for await (const page of pagesOf(hold, hold.teams)) {
    insist(undefined, () => {
      for (const team of page) {
        place++;
        const byScore = last ? compareScores(columns, last.score, team.score) : -1;
        const byTime = last && ties === "earliest" ? last.reachedAt - team.reachedAt : 0;
        if ((byScore || byTime || Buffer.compare(idBytes(last), idBytes(team))) >= 0)
          return `the team in place ${place} is repeated or out of order`;
        if (byScore !== 0 || ties === "earliest") rank = ties === "dense" ? rank + 1 : place;
        if (team.rank !== rank) return `the team in place ${place} has the rank ${team.rank}, and should have ${rank}`;
        last = team;
      }
      return undefined;
    });
    await tick();
  }
}

function idBytes(team: Entry | undefined): Buffer {
  return Buffer.from(team?.playerId ?? "");
}
