import { type Engine, fetching } from "../../engine/index.ts";
import type { ApprovedSnapshot } from "../../rules/seasons/lifecycle.ts";
import { holdReadable, type ReadableSeason } from "../standings/stored-seasons.ts";
import { Rewards } from "./rewards.ts";

/** Reads the rewards of an approved revision, which is held until `read` ends. After a miss, `read` runs again. */
export async function readRewards<T>(
  engine: Engine,
  season: ReadableSeason,
  { version, approval }: ApprovedSnapshot,
  read: (rewards: Rewards) => T | Promise<T>,
): Promise<T> {
  const hold = await holdReadable(engine, season, version);
  try {
    return await fetching(() => read(new Rewards(hold, approval)));
  } finally {
    hold.release();
  }
}
