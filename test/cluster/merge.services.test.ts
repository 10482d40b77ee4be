import { expect, test } from "vitest";
import { Client } from "../../src/client/index.ts";
import { applyPath, insist, useTwoNodes } from "../support/cluster.ts";
import { audit } from "../support/seasons.ts";
import { ADMIN_KEY, event } from "../support/server.ts";

const { nodes } = useTwoNodes();
const GUESTS = Array.from({ length: 8 }, (_, i) => `guest${i}`);

test("events that race merges on both nodes count once, for the new ids", async () => {
  const boards = { plain: 1, split: 8 };
  for (const [board, partitions] of Object.entries(boards))
    await nodes[0].board(board, { operator: "sum", partitions });
  const sent: [board: string, events: object[]][] = [];
  const playRound = async (node) => {
    const events = GUESTS.flatMap((guest) => [event(guest, 1), event(`${guest}-account`, 1)]);
    for (const board of Object.keys(boards)) {
      await insist(node, "POST", applyPath(board), { events });
      sent.push([board, events]);
    }
  };
  await playRound(nodes[0]);

  let merging = true;
  const players = nodes.map(async (node) => {
    for (let round = 0; merging && round < 100; round++) await playRound(node);
    await playRound(node);
  });
  const clients = nodes.map(({ url }) => new Client({ url, key: ADMIN_KEY }));
  const merged = await Promise.all(
    GUESTS.map((guest, i) => clients[i % 2].mergePlayer(guest, { into: `${guest}-account`, reason: "linked" })),
  ).finally(() => {
    merging = false;
  });
  await Promise.all(players);
  expect(merged.map(({ status, seasons }) => `${status} ${seasons.length}`)).toEqual(GUESTS.map(() => "merged 2"));

  for (const [i, [board, events]] of sent.entries()) {
    const { results } = await insist(nodes[i % 2], "POST", applyPath(board), { events });
    expect(new Set(results.map(({ status }) => status))).toEqual(new Set(["duplicate"]));
  }
  for (const board of Object.keys(boards)) {
    const expected = GUESTS.map((guest) => ({ player_id: `${guest}-account`, score: sent.length }));
    for (const node of nodes) await expect.poll(() => node.entries(`${board}.1`)).toMatchObject(expected);
    expect(await audit(nodes[0], `${board}.1`)).toMatchObject({ ok: true });
  }
});
