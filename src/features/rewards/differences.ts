/** Whose reward, or zone in a league, is not the same in two revisions. */
import { fetching } from "../../engine/index.ts";
import { isOwed, paysAlike } from "../../rules/rewards/payment.ts";
import type { Reward, Rewards } from "./rewards.ts";

/** One player in two revisions; undefined where they are not ranked. */
export interface Difference {
  readonly playerId: string | null;
  readonly before: Reward | undefined;
  readonly after: Reward | undefined;
}

/** First those whose outcome is new, in their new order. Then those who are left with none, in their old one. */
export async function* differences(before: Rewards, after: Rewards): AsyncGenerator<Difference[]> {
  for await (const page of after.outcomes()) {
    const earlier = await fetching(() => before.ofPlayers(page.map(({ entry }) => entry)));
    yield page.flatMap((reward, i) =>
      paysAlike(earlier[i], reward) && earlier[i]?.finish?.zone === reward.finish?.zone
        ? []
        : { playerId: reward.entry.playerId, before: earlier[i], after: reward },
    );
  }
  for await (const page of before.outcomes()) {
    const later = await fetching(() => after.ofPlayers(page.map(({ entry }) => entry)));
    yield page.flatMap((reward, i) =>
      isOwed(later[i]) || later[i]?.finish ? [] : { playerId: reward.entry.playerId, before: reward, after: later[i] },
    );
  }
}
