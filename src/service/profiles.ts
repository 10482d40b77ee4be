import { Refusal } from "../rules/refusal.ts";
import type { Feature, Parts } from "./feature.ts";

export function profileFeature({ engine }: Parts): Feature {
  const { players, catalog } = engine.context;
  return {
    handlers: {
      async putProfile({ params: { player }, body }) {
        if (engine.writer.refusal) throw engine.writer.refusal;
        await catalog.write([players.profileChange(player, body)]);
        return { player_id: player, ...body };
      },
      async getProfile({ params: { player } }) {
        await catalog.refresh();
        const profile = players.profileOf(player);
        if (!profile) throw new Refusal("not_found", "the player has no profile");
        return { player_id: player, ...profile };
      },
    },
  };
}
