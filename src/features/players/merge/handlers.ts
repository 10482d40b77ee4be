import type { Answer } from "../../../contract/operations.ts";
import { scoreValue } from "../../../rules/scores/score.ts";
import type { Feature, Parts } from "../../feature.ts";
import { Merger } from "./merger.ts";
import type { Place, SeasonChange } from "./season-moves.ts";

type ShownSeason = Answer<"mergePlayer">["seasons"][number];

export function mergeFeature({ engine, placement, stopping }: Parts): Feature {
  const merger = new Merger(engine, stopping);
  const { clock, store } = engine.context;
  const resume = async (dueBy: number): Promise<void> => {
    if (await placement.ownsChore("merge")) await merger.resume(dueBy);
  };
  return {
    handlers: {
      async mergePlayer({ params: { player }, body: { into: asked, merge_id, reason, dry_run } }, caller) {
        const request = { from: player, asked, mergeId: merge_id, reason, author: caller.name };
        const { status, into, seasons } = await (dry_run ? merger.preview(request) : merger.merge(request));
        return { status, player_id: player, into, seasons: seasons.map(shownSeason) };
      },
    },
    // Alone, a node knows that nobody is at work on a pending merge, and ends it before any season can freeze.
    start: async () => (store.shared ? undefined : resume(Number.MAX_SAFE_INTEGER)),
    chores: [{ name: "resume merges", everyMs: 1000, run: () => resume(clock()) }],
  };
}

function shownSeason({ seasonId, columns, before: [from, into], after }: SeasonChange): ShownSeason {
  const shown = (place: Place | undefined): ShownSeason["after"] =>
    place ? { rank: place.rank, score: scoreValue(columns, place.score) } : null;
  return { season_id: seasonId, before: { player: shown(from), into: shown(into) }, after: shown(after) };
}
