/**
 * Writes profiles. A change keeps the fields that it does not name, so it must not be based on a profile that has changed
 * since: that could undo a `private`. A node therefore makes one write at a time, for all the requests that are waiting,
 * and the database refuses it if another node has meanwhile written about any of the same players.
 */
import type { ProfileChange } from "../../contract/api/players.ts";
import {
  batchKey,
  type Engine,
  type Member,
  membersOf,
  NO_BATCH,
  nextTurn,
  PROFILE,
  PROFILES_PER_DOCUMENT,
  profileDocument,
} from "../../engine/index.ts";
import type { Profile } from "../../rules/access.ts";
import type { Document, DocumentChange } from "../../store/store.ts";
import { perEngine } from "../per-engine.ts";

/** Requests stop joining a write once it has this many profiles. */
const PROFILES_PER_WRITE = 10_000;

type Edit = ProfileChange | { readonly player_id: string; readonly remove: true };

interface WaitingEdits {
  readonly edits: readonly Edit[];
  resolve(profiles: (Profile | undefined)[]): void;
  reject(error: unknown): void;
}

/** One player's profile, as a write finds it and leaves it. */
interface Edited {
  readonly before: Profile | undefined;
  readonly batch: number;
  after: Profile | undefined;
}

export const profileWriterOf: (engine: Engine) => ProfileWriter = perEngine((engine) => new ProfileWriter(engine));

class ProfileWriter {
  readonly #engine: Engine;
  readonly #waiting: WaitingEdits[] = [];
  #writing = false;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Applies the changes in order, all or none, and gives the profile that each leaves. */
  change(changes: readonly ProfileChange[]): Promise<Profile[]> {
    return this.#submit(changes) as Promise<Profile[]>;
  }

  async remove(playerIds: readonly string[]): Promise<void> {
    await this.#submit(playerIds.map((player_id) => ({ player_id, remove: true })));
  }

  #submit(edits: readonly Edit[]): Promise<(Profile | undefined)[]> {
    if (!this.#writing) void this.#drain();
    return new Promise((resolve, reject) => this.#waiting.push({ edits, resolve, reject }));
  }

  async #drain(): Promise<void> {
    this.#writing = true;
    do {
      await nextTurn();
      let requests = 0;
      for (let count = 0; count < PROFILES_PER_WRITE && requests < this.#waiting.length; requests++)
        count += this.#waiting[requests].edits.length;
      const group = this.#waiting.splice(0, requests);
      try {
        const profiles = await this.#write(([] as Edit[]).concat(...group.map(({ edits }) => edits)));
        let from = 0;
        for (const { edits, resolve } of group) {
          resolve(profiles.slice(from, from + edits.length));
          from += edits.length;
        }
      } catch (error) {
        // The whole queue fails, or each of its groups would wait in turn for a dead database to time out.
        for (const { reject } of group.concat(this.#waiting.splice(0))) reject(error);
      }
    } while (this.#waiting.length > 0);
    this.#writing = false;
  }

  async #write(edits: readonly Edit[]): Promise<(Profile | undefined)[]> {
    const { catalog, players } = this.#engine.context;
    for (;;) {
      await catalog.refresh();
      const since = catalog.revision;
      const stored = players.profiles.stored(edits.map((edit) => edit.player_id));
      const edited = new Map<string, Edited>();
      const profiles = edits.map((edit, i) => {
        const { profile, batch } = stored[i];
        const player = edited.get(edit.player_id) ?? { before: profile, batch, after: profile };
        edited.set(edit.player_id, player);
        player.after = "remove" in edit ? undefined : changed(player.after, edit);
        return player.after;
      });
      const changes = await this.#documentsFor(edited);
      if (changes.length === 0) return profiles;
      const keys = new Set(changes.map(({ key }) => key));
      const conflicts = (other: Document): boolean =>
        keys.has(other.key) || membersOf(other).some(([playerId]) => edited.has(playerId));
      if (await catalog.documents.writeUnless(changes, { kind: PROFILE, since, conflicts })) {
        await catalog.refresh();
        return profiles;
      }
    }
  }

  async #documentsFor(edited: ReadonlyMap<string, Edited>): Promise<DocumentChange[]> {
    const { catalog, players } = this.#engine.context;
    const alone: DocumentChange[] = [];
    const arriving: Member[] = [];
    const batches = new Set<number>();
    for (const [playerId, { before, batch, after }] of edited) {
      if (isSame(before, after)) continue;
      if (batch !== NO_BATCH) batches.add(batch);
      if (!after) alone.push(profileDocument(players.keyOf(playerId), []));
      else if (!before) arriving.push([playerId, after]);
      else if (batch === NO_BATCH) alone.push(profileDocument(players.keyOf(playerId), [[playerId, after]]));
    }
    const rewritten = Array.from(batches, async (batch) => {
      const members = membersOf(await catalog.documents.get(PROFILE, batchKey(batch)));
      const kept = members.flatMap((member): Member[] => {
        const { after } = edited.get(member[0]) ?? { after: member[1] };
        return after ? [[member[0], after]] : [];
      });
      return profileDocument(batchKey(batch), kept);
    });
    // Keys are hashes. In their order, the database visits each page of its index once.
    alone.sort((a, b) => (a.key < b.key ? -1 : 1));
    return (await Promise.all(rewritten)).concat(alone, await this.#newDocuments(arriving));
  }

  async #newDocuments(arriving: readonly Member[]): Promise<DocumentChange[]> {
    const { catalog, players } = this.#engine.context;
    if (arriving.length < PROFILES_PER_DOCUMENT)
      return arriving.map((member) => profileDocument(players.keyOf(member[0]), [member]));
    const length = Math.ceil(arriving.length / PROFILES_PER_DOCUMENT);
    const first = await catalog.documents.reserveIds(length);
    return Array.from({ length }, (_, i) =>
      profileDocument(batchKey(first + i), arriving.slice(i * PROFILES_PER_DOCUMENT, (i + 1) * PROFILES_PER_DOCUMENT)),
    );
  }
}

function changed(profile: Profile | undefined, change: ProfileChange): Profile {
  const { display_name = profile?.display_name, avatar_url = profile?.avatar_url } = change;
  return {
    display_name: display_name ?? undefined,
    avatar_url: avatar_url ?? undefined,
    private: change.private ?? profile?.private ?? false,
  };
}

function isSame(a: Profile | undefined, b: Profile | undefined): boolean {
  return a?.display_name === b?.display_name && a?.avatar_url === b?.avatar_url && a?.private === b?.private;
}
