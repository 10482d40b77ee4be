import { guardMemory, memoryLimitBytes } from "../jobs/memory-guard.ts";
import { emptyTrash } from "../jobs/trash.ts";
import { unloadIdle, unloadSurplus } from "../jobs/unloading.ts";
import { writeCheckpoints } from "../jobs/upkeep.ts";
import type { Feature, Parts } from "./feature.ts";

export function upkeepFeature({ engine, placement, options }: Parts): Feature {
  const limit = (): number => memoryLimitBytes(options.memoryBytes);
  const sweep = async (): Promise<void> => {
    if (await placement.ownsChore("trash")) await emptyTrash(engine);
  };
  return {
    chores: [
      { name: "expire versions", everyMs: 250, run: () => engine.context.home.publisher.flush() },
      { name: "memory guard", everyMs: 250, run: () => guardMemory(engine, limit()) },
      { name: "make room", everyMs: 250, run: () => unloadSurplus(engine, placement, limit()) },
      { name: "checkpoints", everyMs: 5000, run: () => writeCheckpoints(engine, placement) },
      { name: "unload", everyMs: 30_000, run: () => unloadIdle(engine, placement) },
      { name: "trash", everyMs: 1000, run: sweep },
    ],
  };
}
