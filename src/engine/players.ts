/** What is known of a player apart from any season: their profile, and whether they were erased. */

import { IdBatch, type Seed } from "../index/players/id-batch.ts";
import type { Profile } from "../rules/access.ts";
import { NEVER } from "../rules/scores/standing.ts";
import type { Document, DocumentChange } from "../store/store.ts";
import { Profiles } from "./profiles/profiles.ts";
import type { IndexHome } from "./seasons/season.ts";

export const ERASED = "erased";

const ids = new IdBatch();

export class Players {
  readonly profiles: Profiles;
  /** Of the newest tombstone or merge that this node knows. Appends state it, so that a fence can stop those that missed one. */
  fenceRevision = 0;
  readonly #seed: Seed;
  readonly #erasedUpTo = new Map<string, number>();
  #latestErasure = NEVER;

  constructor(home: IndexHome, seed: Seed) {
    this.#seed = seed;
    this.profiles = new Profiles(home, seed, (playerId) => this.keyOf(playerId));
  }

  /** Documents about a player are filed under a keyed hash, so that what is left of a deleted one names nobody. */
  keyOf(playerId: string): string {
    ids.encodeAndHash([playerId], this.#seed);
    return `${ids.hashes[0]},${ids.hashes[1]}`;
  }

  profileOf(playerId: string): Profile | undefined {
    return this.profiles.stored([playerId])[0].profile;
  }

  /**
   * The tombstone that has a player's results completed up to `upTo` refused. Each time has a document of its own, since
   * several seasons file theirs at once, and an earlier time must not replace a later one.
   */
  erasureChange(playerId: string, upTo: number): DocumentChange {
    const key = this.keyOf(playerId);
    const latest = Math.max(upTo, this.#erasedUpTo.get(key) ?? NEVER);
    return { kind: ERASED, key: `${key}/${latest}`, body: JSON.stringify(latest) };
  }

  /** Whether a result of this time belongs to a player who has since been erased. */
  isErased(playerId: string, time: number): boolean {
    return time <= this.#latestErasure && time <= (this.#erasedUpTo.get(this.keyOf(playerId)) ?? NEVER);
  }

  takeErasures(documents: readonly Document[]): void {
    for (const { key, body, revision } of documents) {
      this.fenceRevision = Math.max(this.fenceRevision, revision);
      const [player] = key.split("/");
      this.#erasedUpTo.set(player, Math.max(Number(body), this.#erasedUpTo.get(player) ?? NEVER));
      this.#latestErasure = Math.max(this.#latestErasure, Number(body));
    }
  }
}
