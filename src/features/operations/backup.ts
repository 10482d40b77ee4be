import { backupStore } from "../../store/backup/backup.ts";
import { backupLines } from "../../store/backup/backup-lines.ts";
import type { Feature, Parts } from "../feature.ts";

export function backupFeature({ engine }: Parts): Feature {
  return { handlers: { backup: () => backupLines(backupStore(engine.context.store)) } };
}
