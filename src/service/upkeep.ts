import { guardMemory } from "../jobs/memory-guard.ts";
import { emptyTrash } from "../jobs/trash.ts";
import { unloadIdle, writeCheckpoints } from "../jobs/upkeep.ts";
import type { Feature, Parts } from "./feature.ts";

export function upkeepFeature({ engine, placement }: Parts): Feature {
  const sweep = async (): Promise<void> => {
    if (await placement.ownsChore("trash")) await emptyTrash(engine);
  };
  return {
    chores: [
      { name: "expire versions", everyMs: 250, run: () => engine.context.home.publisher.flush() },
      { name: "memory guard", everyMs: 250, run: () => guardMemory(engine) },
      { name: "checkpoints", everyMs: 5000, run: () => writeCheckpoints(engine, placement) },
      { name: "unload", everyMs: 30_000, run: () => unloadIdle(engine, placement) },
      { name: "trash", everyMs: 1000, run: sweep },
    ],
  };
}
