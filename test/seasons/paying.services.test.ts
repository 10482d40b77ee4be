import { expect, test } from "vitest";
import { insist, useTwoNodes, writerOf } from "../support/cluster.ts";
import { claim, listAll, outcomeOf, rewardsOf } from "../support/paying.ts";
import { admin, audit, ban } from "../support/seasons.ts";
import { event, until } from "../support/server.ts";

const PLAYERS = Array.from({ length: 60 }, (_, i) => `p${i}`);
const FINAL_AT_ONCE = { grace_seconds: 0, auto_approve: true };
const { nodes, databaseUrl } = useTwoNodes();

async function finish(board, settings) {
  await nodes[0].board(board, { ...FINAL_AT_ONCE, ...settings });
  await nodes[0].apply(
    board,
    PLAYERS.map((player, i) => event(player, -i)),
  );
  await insist(nodes[1], "POST", admin(`${board}.1`, "/close"), {});
  await until("the approval", async () => (await nodes[0].ok("GET", admin(`${board}.1`))).status === "FINAL");
}

test("a series follows its sources' revisions, whichever nodes write them", async () => {
  await nodes[1].board("title", { operator: "sum", partitions: 2, series: { sources: ["gp-*"], points: [3, 1] } });
  await Promise.all([1, 2, 3, 4].map((round) => finish(`gp-${round}`, { partitions: round })));
  const shows = (expected) =>
    Promise.all(
      nodes.map((node) =>
        until(
          expected,
          async () => `${(await node.entries("title")).map((one) => `${one.player_id} ${one.score}`)}` === expected,
        ),
      ),
    );
  await shows("p0 12,p1 4");
  await insist(nodes[0], "POST", "/internal/v1/seasons/gp-2.1/adjustments", ban("p0"));
  await insist(nodes[1], "POST", admin("gp-2.1", "/snapshots"), {});
  await shows("p0 9,p1 6,p2 1");
});

test("claims race on two nodes while the board's writer is killed, and each player is paid once", async () => {
  await finish("cup", { partitions: 2, prizes: PLAYERS.map((_, i) => 1000 - i) });
  for (const node of nodes) expect(await rewardsOf(node, "p0", "&unclaimed=true")).toMatchObject([{ amount: 1000 }]);
  const race = (players) =>
    Promise.all(
      players.map((player) =>
        Promise.all(nodes.map((node) => claim(node, "cup.1", player, node.id).catch(() => undefined))),
      ),
    );
  for (const answers of await race(PLAYERS.slice(0, 30)))
    expect(answers.map(outcomeOf).sort()).toEqual(["already_claimed", "claimed"]);
  for (const node of nodes) expect(await rewardsOf(node, "p0", "&unclaimed=true")).toEqual([]);

  const writer = await writerOf(databaseUrl(), nodes, "cup");
  const [survivor] = nodes.filter((node) => node !== writer);
  const racing = race(PLAYERS.slice(30));
  await claim(writer, "cup.1", "p30", writer.id);
  await writer.stop();
  const answered = await racing;
  const winners = new Map();
  for (const player of PLAYERS) {
    for (const { id } of nodes) {
      const answer = await until("an answer", async () => {
        const one = await claim(survivor, "cup.1", player, id);
        return one.status !== 503 && one;
      });
      if (answer.status === 200) winners.set(player, [...(winners.get(player) ?? []), id]);
    }
  }
  for (const [i, answers] of answered.entries())
    for (const [n, answer] of answers.entries())
      if (answer?.status === 200) expect(winners.get(PLAYERS[30 + i])).toEqual([nodes[n].id]);
  const claims = await listAll(survivor, admin("cup.1", "/claims?limit=25"), "claims");
  expect(claims).toHaveLength(PLAYERS.length);
  expect(new Map(claims.map(({ player_id, claim_id }) => [player_id, [claim_id]]))).toEqual(winners);
  expect(await audit(survivor, "cup.1")).toMatchObject({ ok: true, differences: [] });
});
