import { expect, test } from "vitest";
import { insist, useTwoNodes } from "../support/cluster.ts";
import { expectPaidOnce } from "../support/cluster-paying.ts";
import { naiveTeams, naiveValues } from "../support/group-model.ts";
import { admin, audit, ban, parseLines, sha256 } from "../support/seasons.ts";
import { event, until } from "../support/server.ts";

const READ = "/v1/seasons/war.1";
const { nodes } = useTwoNodes();

test("every node gives the same teams and values, takes the other's cursors, serves the revisions, and pays once", async () => {
  const brackets = [{ name: "banner", max_rank: 2 }];
  const settings = {
    operator: "sum",
    segments: ["clan"],
    teams: { segment: "clan", best: 3, brackets },
    prizes: [100, 51],
  };
  await nodes[0].board("war", settings);
  let version = 0;
  for (const [round, node] of [...nodes, ...nodes].entries()) {
    const events = Array.from({ length: 40 }, (_, i) =>
      event(`p${i}`, i % 5, { segments: { clan: `c${(i * (round + 1)) % 7}` } }),
    );
    version = (await insist(node, "POST", "/internal/v1/seasons/war/scores:apply", { events })).results[0]
      .leaderboard_version;
  }
  const players = await nodes[1].entries("war.1", `&version=${version}`);
  const teams = naiveTeams(players, settings);
  for (const [path, field, expected] of [
    ["teams/top", "entries", teams],
    ["segments/clan", "values", naiveValues(players, "clan")],
  ] as const) {
    const first = await nodes[0].ok("GET", `${READ}/${path}?limit=3&min_version=${version}`);
    const rest = await nodes[1].ok("GET", `${READ}/${path}?cursor=${first.next_cursor}`);
    expect([...first[field], ...rest[field]]).toEqual(expected);
  }

  await insist(nodes[1], "POST", admin("war.1", "/close"), { grace_seconds: 0 });
  await until("the freeze", async () => (await nodes[0].ok("GET", admin("war.1"))).status === "FROZEN");
  await insist(nodes[0], "POST", "/internal/v1/seasons/war.1/adjustments", ban(players[0].player_id));
  await insist(nodes[1], "POST", admin("war.1", "/snapshots"), {});
  for (const node of nodes) {
    const { snapshots } = await node.ok("GET", admin("war.1"));
    for (const [i, expected] of [teams, naiveTeams(players.slice(1), settings)].entries()) {
      const { text } = await node.call("GET", admin("war.1", `/snapshots/${i + 1}/teams`));
      expect([parseLines(text), sha256(text)]).toEqual([expected, snapshots[i].teams_sha256]);
    }
  }
  await expectPaidOnce(nodes, "war.1", 2, settings);
  expect(await audit(nodes[0], "war.1")).toMatchObject({ ok: true });
});
