import type { Engine, Season } from "../../engine/index.ts";
import type { ApprovedSnapshot } from "../../rules/seasons/lifecycle.ts";
import { holdRevision } from "../standings/past-versions.ts";
import { Rewards } from "./rewards.ts";

/** Reads the rewards of an approved revision, which is held until `read` ends. */
export async function readRewards<T>(
  engine: Engine,
  season: Season,
  { revision, approval }: ApprovedSnapshot,
  read: (rewards: Rewards) => T | Promise<T>,
): Promise<T> {
  const hold = await holdRevision(engine, season, revision);
  try {
    return await read(new Rewards(hold, approval));
  } finally {
    hold.release();
  }
}
