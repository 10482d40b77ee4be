import { expect, test } from "vitest";
import { useCli } from "../support/cli.ts";
import { sha256 } from "../support/seasons.ts";

const { ok, json, start, client } = useCli();

test("a league with clans is made, read, watched, paid and corrected", async () => {
  const league = { divisions: ["low", "high"], size: 3, promote: 1, demote: 1 };
  const teams = { segment: "clan", best: 2, brackets: [{ name: "=cup", max_rank: 1 }] };
  const prizes = [{ division: "low", amounts: [10] }];
  const flags = Object.entries({ league, teams, prizes }).flatMap(([name, value]) => [
    `--${name}`,
    JSON.stringify(value),
  ]);
  const made = await json("boards create war --segments clan --operator sum --max-attempts 3 --best-of 2", ...flags);
  expect(made).toMatchObject({ league, teams, prizes, max_attempts: 3, best_of: 2 });
  const changed = await json('boards update war --unset max-attempts --window-days 7 --teams {"best":5}');
  expect([changed.max_attempts, changed.window_days, changed.teams]).toEqual([undefined, 7, { ...teams, best: 5 }]);
  for (const [player_id, clan, score] of [
    ["ana", "owls", 9],
    ["bo", "owls", 2],
    ["cy", "=fox", 7],
  ] as const)
    await client().submit("war", { player_id, score, segments: { clan } });

  for (const [line, shown] of [
    ["segments war clan", /=fox +1\nowls +2/],
    ["teams top war", /1 +owls +11 +2 .*\n +2 +=fox +7 +1/],
    ["teams rank war owls", /score +11/],
    ["teams neighbors war =fox --radius 0", /REACHED_AT\n +2 +=fox/],
    ["rank war bo --segment clan", /rank +2/],
    ["league show war bo", /division +low.*1 +ana +9 +promote.*3 +bo +2 +stay/s],
  ] as const)
    expect(await ok(line)).toMatch(shown);
  for (const [line, shown] of [
    ["teams watch war", '"team_id":"owls"'],
    ["league watch war bo", '"zone":"promote"'],
  ]) {
    const { output, child } = start(line, "--json");
    await expect.poll(() => output.stdout, { timeout: 20_000 }).toContain(shown);
    child.kill();
  }

  const params = { season: "war.1" };
  await client().call("closeSeason", { params, body: { grace_seconds: 0 } });
  await expect
    .poll(async () => (await client().call("getSeason", { params })).status, { timeout: 20_000 })
    .toBe("FROZEN");
  const { snapshots } = await client().call("approveSeason", { params, body: { revision: 1 } });
  expect(sha256(await ok("teams export war.1 1 --format jsonl"))).toBe(snapshots[0].teams_sha256);
  expect(await ok("teams export war.1 latest")).toMatch(
    /^rank,team_id,score,members,reached_at\n1,owls,11,2,.*\n2,'=fox,7,1,/,
  );
  const { cohort } = await client().league("war.1", "ana");
  expect((await ok("rewards list war.1 1")).split("\n")).toEqual([
    "rank,player_id,score,bracket,amount,team_bracket,division,cohort,zone",
    `1,ana,9,,10,'=cup,low,${cohort},promote`,
    `3,bo,2,,0,'=cup,low,${cohort},stay`,
    "",
  ]);

  await client().adjust("war.1", { kind: "ban", player_id: "ana", reason: "cheating" });
  await ok('seasons snapshot war.1 --team-brackets [{"name":"flag","max_rank":1}]');
  expect((await ok("rewards diff war.1 1 2")).split("\n")).toEqual([
    "player_id,old_bracket,new_bracket,old_rank,new_rank,old_amount,new_amount,old_team_bracket,new_team_bracket,division,cohort,old_zone,new_zone",
    `cy,,,2,1,0,10,,flag,low,${cohort},stay,promote`,
    `bo,,,3,2,0,0,'=cup,,low,${cohort},stay,stay`,
    `ana,,,1,,10,0,'=cup,,low,${cohort},promote,`,
    "",
  ]);
}, 90_000);
