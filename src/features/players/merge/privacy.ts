/** A player's old ids stay in frozen seasons, so all their ids are private or none is. */
import type { ProfileChange } from "../../../contract/api/players.ts";
import type { Engine } from "../../../engine/index.ts";
import type { Merge } from "../../../rules/links.ts";
import { profileWriterOf } from "../profile-writer.ts";

/** If either id is private, all become so. The new id takes the old one's name and avatar where it has none. */
export async function shareProfile(engine: Engine, { from, into }: Merge): Promise<void> {
  const { merges, players } = engine.context;
  const [old, own] = [players.profileOf(from), players.profileOf(into)];
  const display_name = own?.display_name === undefined ? old?.display_name : undefined;
  const avatar_url = own?.avatar_url === undefined ? old?.avatar_url : undefined;
  const hidden = old?.private || own?.private ? await merges.idsOf(into) : [];
  const changes: ProfileChange[] = hidden.map((player_id) => ({ player_id, private: true }));
  if (display_name ?? avatar_url) changes.push({ player_id: into, display_name, avatar_url });
  if (changes.length > 0) await profileWriterOf(engine).change(changes);
}

/** The changes, and after them those that give each changed player's other ids the same privacy. */
export async function withLinkedPrivacy(
  { context }: Engine,
  changes: readonly ProfileChange[],
): Promise<readonly ProfileChange[]> {
  const { catalog, merges, store } = context;
  const naming = changes.filter((change) => typeof change.private === "boolean");
  if (naming.length > 0 && store.shared) await catalog.refresh();
  const shared = naming
    .filter(({ player_id }) => merges.mayBeLinked(player_id))
    .map(async (change) =>
      (await merges.idsOf(change.player_id)).map((player_id) => ({ player_id, private: change.private })),
    );
  return shared.length === 0 ? changes : changes.concat((await Promise.all(shared)).flat());
}
