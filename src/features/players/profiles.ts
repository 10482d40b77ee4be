import type { ProfileChange } from "../../contract/api/players.ts";
import type { Profile } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Feature, Parts } from "../feature.ts";
import { withLinkedPrivacy } from "./merge/privacy.ts";
import { profileWriterOf } from "./profile-writer.ts";

export function profileFeature({ engine }: Parts): Feature {
  const { players, catalog } = engine.context;

  async function change(changes: readonly ProfileChange[]): Promise<Profile[]> {
    if (engine.writer.refusal) throw engine.writer.refusal;
    return profileWriterOf(engine).change(await withLinkedPrivacy(engine, changes));
  }

  return {
    handlers: {
      async putProfile({ params: { player }, body }) {
        const { display_name = null, avatar_url = null } = body;
        const [profile] = await change([{ player_id: player, display_name, avatar_url, private: body.private }]);
        return { player_id: player, ...profile };
      },
      async putProfiles({ body: { items } }) {
        const changes = items.map((item, i) => {
          if ("status" in item) throw new Refusal(item.code, `profiles[${i}]: ${item.detail}`);
          return item;
        });
        await change(changes);
        return { written: changes.length };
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
