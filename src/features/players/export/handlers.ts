import type { SeasonStanding } from "../../../contract/api/player-data.ts";
import { mayTouch } from "../../../rules/access.ts";
import { Refusal } from "../../../rules/refusal.ts";
import type { Feature, Parts } from "../../feature.ts";
import { readableEntry } from "../../standings/stored-seasons.ts";
import { findMembers } from "../lookup/members.ts";
import { playerSeasons } from "../lookup/player-seasons.ts";
import { exportLines } from "./player-export.ts";
import { standingIn, wideBansOf } from "./standings.ts";

export function exportFeature({ engine }: Parts): Feature {
  return {
    handlers: {
      exportPlayer: ({ params }) => exportLines(engine, params.player),
      async listPlayerSeasons({ params: { player }, query: { cursor, limit } }, caller) {
        if (cursor !== undefined && !/^\d+$/.test(cursor))
          throw new Refusal("invalid_cursor", "the cursor is not from a player's seasons");
        await engine.context.catalog.refresh();
        const playerIds = await engine.context.merges.idsOf(player);
        const found = (await playerSeasons(engine).find(playerIds)).filter(
          ({ board, entry }) =>
            mayTouch(caller, board.name) && !entry.life.expired && entry.stream < Number(cursor ?? Infinity),
        );
        const seasons: SeasonStanding[] = [];
        for (const { board, entry, playerIds: known } of found.slice(0, limit)) {
          const season = await readableEntry(engine, board, entry);
          for (const member of await findMembers(season, known)) seasons.push(await standingIn(engine, season, member));
        }
        return {
          player_id: player,
          seasons,
          wide_bans: wideBansOf(engine, playerIds).filter(({ board }) => board === null || mayTouch(caller, board)),
          next_cursor: found.length > limit ? `${found[limit - 1].entry.stream}` : null,
        };
      },
    },
  };
}
