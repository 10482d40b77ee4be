import { ERASED } from "../../engine/index.ts";
import { backupStore } from "../../store/backup/backup.ts";
import { backupLines } from "../../store/backup/backup-lines.ts";
import { takePoint, trimChangeLog } from "../../store/backup/point.ts";
import { SqlStore } from "../../store/sql-store.ts";
import type { Feature, Parts } from "../feature.ts";
import { Eraser } from "../players/erasure/eraser.ts";
import { BATCH_ERASURE, ERASURE } from "../players/erasure/requests.ts";
import { eraseAgain } from "./later-erasures.ts";

export function backupFeature({ engine, placement, stopping }: Parts): Feature {
  const { store, clock } = engine.context;
  const trim = async (): Promise<void> => {
    if (store instanceof SqlStore && (await placement.ownsChore("change log"))) await trimChangeLog(store, clock());
  };
  return {
    handlers: {
      backup: ({ query: { folder, since, installation } }) =>
        backupLines(
          folder === undefined
            ? backupStore(store)
            : takePoint(store, {
                folder,
                since,
                installation,
                now: clock(),
                erasureKinds: [ERASED, ERASURE, BATCH_ERASURE],
              }),
        ),
    },
    start: () => eraseAgain(engine, new Eraser(engine, placement, stopping)),
    chores: [{ name: "change log", everyMs: 60_000, run: trim }],
  };
}
