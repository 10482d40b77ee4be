import type { ProfileChange } from "../../contract/api/players.ts";
import { PROFILE, type StoredProfile, storedProfileOf } from "../../engine/index.ts";
import type { Profile } from "../../rules/access.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { DocumentChange } from "../../store/store.ts";
import type { Feature, Parts } from "../feature.ts";

export function profileFeature({ engine }: Parts): Feature {
  const { players, catalog } = engine.context;

  async function readFromStore(playerId: string): Promise<StoredProfile> {
    return storedProfileOf(await catalog.documents.get(PROFILE, players.keyOf(playerId)));
  }

  /**
   * Applies the changes, all or none, and gives the profiles that result. A write keeps fields that it has read, so it
   * is a compare-and-swap: otherwise it could undo a `private` that was set in between.
   */
  async function change(changes: readonly ProfileChange[]): Promise<Profile[]> {
    const byPlayer = new Map<string, ProfileChange[]>();
    for (const one of changes) {
      if (!byPlayer.get(one.player_id)?.push(one)) byPlayer.set(one.player_id, [one]);
    }
    const playerIds = [...byPlayer.keys()];
    await catalog.refresh();
    for (let stored = players.storedProfiles(playerIds); ; stored = await Promise.all(playerIds.map(readFromStore))) {
      if (engine.writer.refusal) throw engine.writer.refusal;
      const writes: DocumentChange[] = [];
      const profiles = Array.from(byPlayer, ([playerId, own], i) => {
        const { profile: before, revision } = stored[i];
        const after = own.reduce(merge, before ?? { private: false });
        if (before && isSame(before, after)) return after;
        const { kind, key, body } = players.profileChange(playerId, after);
        writes.push({ kind, key, body, expect: revision });
        return after;
      });
      // Keys are hashes. In their order, the database visits each page of its index once.
      writes.sort((a, b) => (a.key < b.key ? -1 : 1));
      if (writes.length === 0 || (await catalog.write(writes))) return profiles;
    }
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

function merge(profile: Profile, change: ProfileChange): Profile {
  const { display_name = profile.display_name, avatar_url = profile.avatar_url } = change;
  return {
    display_name: display_name ?? undefined,
    avatar_url: avatar_url ?? undefined,
    private: change.private ?? profile.private,
  };
}

function isSame(a: Profile, b: Profile): boolean {
  return a.display_name === b.display_name && a.avatar_url === b.avatar_url && a.private === b.private;
}
