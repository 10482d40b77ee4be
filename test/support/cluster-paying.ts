// Approves a revision in a cluster, and holds its rewards and racing claims against the naive model.
import { expect } from "vitest";
import { insist } from "./cluster.ts";
import { naiveRewards } from "./naive-rewards.ts";
import { claim, listAll, outcomeOf } from "./paying.ts";
import { lines } from "./revisions.ts";
import { admin } from "./seasons.ts";

const byPlayer = (rewards) => Object.fromEntries(rewards.map((reward) => [reward.player_id, reward]));

export async function expectPaidOnce(nodes, season, revision, settings) {
  await insist(nodes[0], "POST", admin(season, "/approve"), { revision });
  const snapshot = admin(season, `/snapshots/${revision}`);
  const rewards = naiveRewards(await lines(nodes[1], `${snapshot}/standings`), settings);
  const owed = rewards.filter(({ bracket, amount, team_bracket }) => bracket || amount || team_bracket);
  expect(owed.length).toBeGreaterThan(2);
  for (const node of nodes) expect(byPlayer(await lines(node, `${snapshot}/rewards`))).toEqual(byPlayer(owed));

  for (const reward of rewards) {
    const { score: _, ...payment } = reward;
    const answers = await Promise.all(nodes.map((node) => claim(node, season, reward.player_id, node.id)));
    const outcomes = answers.map(outcomeOf);
    expect(outcomes.toSorted()).toEqual(
      owed.includes(reward) ? ["already_claimed", "claimed"] : ["no_reward", "no_reward"],
    );
    if (owed.includes(reward))
      expect(answers[outcomes.indexOf("claimed")].body).toMatchObject({ ...payment, revision });
  }
  expect(await listAll(nodes[1], admin(season, "/claims?limit=25"), "claims")).toHaveLength(owed.length);
}
