import type { Feature, Parts } from "../../feature.ts";
import { shownJob } from "../../jobs/handlers.ts";
import { Eraser } from "./eraser.ts";

export function erasureFeature({ engine, placement, stopping }: Parts): Feature {
  const eraser = new Eraser(engine, placement, stopping);
  return {
    handlers: {
      erasePlayer: async ({ params }, caller) => ({
        erased: true,
        seasons: await eraser.erase(params.player, caller.name),
      }),
      erasePlayers: async ({ body }, caller) => shownJob(await eraser.start(body.player_ids, caller.name)),
    },
    chores: [{ name: "erasure", everyMs: 250, run: () => eraser.work() }],
  };
}
