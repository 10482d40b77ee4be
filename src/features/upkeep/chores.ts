import { emptyTrash } from "../boards/trash.ts";
import type { Feature, Parts } from "../feature.ts";
import { repairWatcher } from "../repair/notice.ts";
import { checkpointLongRunning, writeCheckpoints } from "./checkpoints.ts";
import { MemoryLoadGuard } from "./load-guard.ts";
import { guardMemory, memoryLimitBytes, memoryReleaser } from "./memory-guard.ts";
import { sealingChore } from "./sealing.ts";
import { TableKeeper } from "./tables.ts";
import { unloadForWrites, unloadIdle, unloadSurplus } from "./unloading.ts";

export function upkeepFeature({ engine, placement, options, stopping }: Parts): Feature {
  const limit = (): number => memoryLimitBytes(options.memoryBytes);
  engine.context.home.accounting.loadGuard = new MemoryLoadGuard(engine, limit);
  const makeRoom = async (): Promise<void> => {
    await unloadSurplus(engine, placement, limit());
    if (engine.writer.refusal) await unloadForWrites(engine, limit());
  };
  const sweep = async (): Promise<void> => {
    if (await placement.ownsChore("trash")) await emptyTrash(engine);
  };
  const tables = new TableKeeper(engine, placement, stopping);
  return {
    chores: [
      { name: "expire versions", everyMs: 250, run: () => engine.context.home.publisher.flush() },
      { name: "memory guard", everyMs: 250, run: () => guardMemory(engine, limit()) },
      { name: "make room", everyMs: 250, run: makeRoom },
      { name: "release memory", everyMs: 1000, run: memoryReleaser(engine, limit) },
      { name: "checkpoints", everyMs: 5000, run: () => writeCheckpoints(engine, placement) },
      { name: "small checkpoints", everyMs: 30_000, run: () => checkpointLongRunning(engine, placement, stopping) },
      { name: "tables", everyMs: 2000, run: () => tables.keepLoaded() },
      { name: "missing tables", everyMs: 3_600_000, run: () => tables.keepAll() },
      { name: "unload", everyMs: 30_000, run: () => unloadIdle(engine, placement) },
      { name: "trash", everyMs: 1000, run: sweep },
      { name: "sealing", everyMs: 5000, run: sealingChore(engine.context, placement, stopping) },
      { name: "repairs", everyMs: 1000, run: repairWatcher(engine) },
    ],
  };
}
