// Payment services, which race to claim the same rewards on any node, and what their answers must have in common.
import { naiveRewards } from "../support/naive-rewards.ts";
import type { SeasonCheck } from "./check-season.ts";
import { persist } from "./clients.ts";
import { type Claim, type History, insist } from "./history.ts";
import type { Life } from "./life.ts";
import type { World } from "./world.ts";

export const PRIZES = [50, 31, 20, 7];

/** Two services claim one player's reward, each with an id of its own, until they are answered. */
export async function raceClaims(world: World, history: History, season: string) {
  const player = `p${world.next(5)}`;
  const attempt = async (life: Life, claim_id: string) => {
    const sentAt = world.scheduler.now;
    const answer = await life.call("claimReward", { season, player }, { claim_id }).catch((error) => {
      if (error.code === "no_reward" || error.code === "already_claimed") return { status: error.code };
      throw error;
    });
    history.claims.push({ season, player, claim_id, answer, sentAt });
    world.count(`claim ${answer.status}`);
  };
  await Promise.all(["shop", "mail"].map((id) => persist(world, (life) => attempt(life, id))));
}

export function checkClaims(history: History, seasons: SeasonCheck[]) {
  for (const claim of history.claims) {
    const rivals = history.claims.filter(({ season, player }) => season === claim.season && player === claim.player);
    const paid = rivals.filter(({ answer }) => answer.revision !== undefined);
    const payments = paid.map(({ claim_id, answer }) => JSON.stringify({ ...answer, claim_id, status: undefined }));
    const firsts = paid.filter(({ answer }) => answer.status === "claimed");
    insist(new Set(payments).size <= 1 && firsts.length <= 1, "a reward was paid twice", paid);
    const season = seasons.find(({ entry }) => entry.seasonId === claim.season);
    if (season && !history.erasures.has(claim.player)) checkAnswer(claim, paid, season);
  }
}

function checkAnswer(claim: Claim, paid: Claim[], { snapshots, board }: SeasonCheck) {
  const { player, claim_id, answer, sentAt } = claim;
  const rewardIn = ({ entries }) => naiveRewards(entries, board.settings).find(({ player_id }) => player_id === player);
  if (answer.status === "already_claimed")
    insist(paid.length > 0 && paid[0].claim_id !== claim_id, "a claim was refused for one that nobody made", claim);
  else if (answer.status === "no_reward") {
    const approved = snapshots.filter(({ approvedAt }) => approvedAt !== undefined);
    const isOwed =
      approved.some(({ approvedAt }) => approvedAt! < sentAt) && approved.every((one) => rewardIn(one)?.amount > 0);
    insist(!isOwed, "a player was refused a reward that they are owed", claim);
  } else {
    const snapshot = snapshots[answer.revision - 1];
    const reward = snapshot?.approvedAt !== undefined && rewardIn(snapshot);
    const agrees = reward && ["rank", "amount", "cohort", "zone"].every((field) => reward[field] === answer[field]);
    insist(agrees, "a claim is not what its revision pays", claim, reward);
  }
}
