// Closing, paying and erasing on real nodes with `--copies`, none of which holds the whole season.
import { createHash } from "node:crypto";
import { afterAll, expect, test } from "vitest";
import { applyPath, insist, startNode } from "../support/cluster.ts";
import { Postgres } from "../support/postgres.ts";
import { startReceiver } from "../support/receiver.ts";
import { ADMIN_KEY, until } from "../support/server.ts";

const PLAYERS = 6000;
/** Enough records for the season to count as large. */
const ROUNDS = 9;
const SEASON = "/admin/v1/seasons/arena.1";

let postgres: Postgres;
afterAll(() => postgres.remove());

test("a season that is spread over three nodes is closed, paid, verified and erased from", async () => {
  postgres = await Postgres.start();
  const start = () => startNode(postgres.url, "--copies", "2", "--allow-private-webhooks");
  const nodes = await Promise.all([start(), start(), start()]);
  const [first, second, third] = nodes;
  const statusOf = (node) => node.ok("GET", "/admin/v1/status");
  const isSettled = ({ copies }) =>
    copies.nodes.length === 3 && copies.nodes.every(({ share }) => share < 0.8 && share > 0.5);
  await until("the partitions to spread", async () => (await Promise.all(nodes.map(statusOf))).every(isSettled));
  const settings = { partitions: 16, operator: "sum", grace_seconds: 0, prizes: [100, 50] };
  await insist(first, "PUT", "/admin/v1/boards/arena", settings);
  const receiver = await startReceiver();
  await insist(first, "POST", "/admin/v1/webhooks", { url: receiver.url, events: ["leader.changed"] });
  for (let round = 0; round < ROUNDS * 2; round++) {
    const events = Array.from({ length: PLAYERS / 2 }, (_, i) => i * 2 + (round % 2)).map((player) => ({
      event_id: `e${round}`,
      player_id: `p${player}`,
      score: player,
      completed_at: new Date().toISOString(),
    }));
    await insist(nodes[round % 3], "POST", applyPath("arena"), { events });
  }
  const leader = `p${PLAYERS - 1}`;
  await until("news of the leader", () => receiver.payloads().some(({ data }) => data.player_id === leader));

  const { copies } = await statusOf(second);
  expect(copies.nodes.every(({ index_bytes }) => index_bytes > 0)).toBe(true);
  expect(copies.seasons[0].partitions.map(({ holders, short }) => [holders.length, short])).toEqual(
    Array(16).fill([2, false]),
  );
  expect((await third.cli("status")).stdout).toMatch(/arena\.1 +15 +\w+,\w+ +ok/);

  await insist(second, "DELETE", "/admin/v1/players/p7");
  await insist(second, "POST", `${SEASON}/close`, {});
  const frozen = await until("the freeze", async () => (await third.ok("GET", SEASON)).snapshots[0]);
  await insist(third, "POST", `${SEASON}/approve`, { revision: 1 });
  const { text } = await second.call("GET", `${SEASON}/snapshots/1/standings`);
  expect(createHash("sha256").update(text).digest("hex")).toBe(frozen.sha256);
  const standings = text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  const players = Array.from({ length: PLAYERS }, (_, i) => PLAYERS - 1 - i).filter((player) => player !== 7);
  expect(standings.map(({ player_id, score }) => `${player_id} ${score}`)).toEqual(
    players.map((n) => `p${n} ${n * ROUNDS}`),
  );
  const claim = `/internal/v1/seasons/arena.1/rewards/${leader}:claim`;
  expect((await insist(first, "POST", claim, { claim_id: "c" })).amount).toBe(100);
  expect(await first.cli("verify", "arena.1")).toMatchObject({ status: 0 });
  for (const node of nodes) expect((await statusOf(node)).seasons[0].held_partitions.length).toBeLessThan(16);

  await Promise.all([second.stop(), third.stop()]);
  const metrics = async () => (await first.call("GET", "/metrics", undefined, ADMIN_KEY)).text;
  await until("a lack of copies to show", async () => /^rankledger_short_of_copies_ratio 1$/m.test(await metrics()));
  await first.stop();
});
