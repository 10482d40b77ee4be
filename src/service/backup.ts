import { backupStore } from "../store/backup.ts";
import { backupLines } from "../store/backup-lines.ts";
import type { Feature, Parts } from "./feature.ts";

export function backupFeature({ engine }: Parts): Feature {
  return { handlers: { backup: () => backupLines(backupStore(engine.context.store)) } };
}
