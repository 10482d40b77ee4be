import { memory } from "./memory.ts";
import { friendsOverHttp, neighborsOverHttp, rankOverHttp, ranksInBatches, topOverHttp } from "./reads.ts";
import type { Scenario } from "./scenario.ts";
import { batchedWrites } from "./writes.ts";

/** They run in this order, however they are named, since each leaves the shared board as the next one needs it. */
export const SCENARIOS: Readonly<Record<string, Scenario>> = {
  memory,
  writes: batchedWrites,
  ranks: ranksInBatches,
  rank: rankOverHttp,
  neighbors: neighborsOverHttp,
  top: topOverHttp,
  friends: friendsOverHttp,
};

export const USUAL_SCENARIOS = ["memory", "writes", "ranks"];
