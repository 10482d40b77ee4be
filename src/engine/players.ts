/** What is known of a player apart from any season: their profile, and whether they were erased. */

import type { ShapeDescription } from "../index/index-shape.ts";
import type { IndexWriter } from "../index/index-writer.ts";
import { IdBatch, type Seed } from "../index/players/id-batch.ts";
import type { Handle } from "../index/players/player-layout.ts";
import { SeasonIndex } from "../index/season-index.ts";
import type { Profile } from "../rules/access.ts";
import type { Effect } from "../rules/scores/record.ts";
import { emptyStanding, NEVER } from "../rules/scores/standing.ts";
import type { Rules } from "../rules/settings.ts";
import type { Document, DocumentChange } from "../store/store.ts";
import { type Notice, PROFILES } from "./publish/notices.ts";
import { parseProfile, profileText } from "./publish/profile-text.ts";
import { Versions } from "./publish/versions.ts";
import type { IndexHome } from "./seasons/season.ts";

export const PROFILE = "profile";
export const ERASED = "erased";

const NO_RANKING: Rules = {
  columns: [{ name: "", order: "asc", decimals: 0 }],
  operator: "latest",
  ties: "shared",
  segments: [],
  partitions: 1,
};
const ids = new IdBatch();

export interface StoredProfile {
  readonly profile: Profile | undefined;
  /** The revision of its document, for a compare-and-swap. 0 if there is none. */
  readonly revision: number;
}
const NO_PROFILE: StoredProfile = { profile: undefined, revision: 0 };

export function storedProfileOf(document: Document | undefined): StoredProfile {
  return document?.body ? { profile: JSON.parse(document.body)[1], revision: document.revision } : NO_PROFILE;
}

/**
 * Profiles live in an index of their own, as the metadata of players with no score, so that any thread reads them.
 * A player's score version there is the revision of the profile's document.
 */
export class Players {
  /** Of the newest tombstone that this node knows. */
  erasedRevision = 0;
  readonly #home: IndexHome;
  readonly #seed: Seed;
  readonly #index: SeasonIndex;
  readonly #versions = new Versions(PROFILES);
  readonly #erasedUpTo = new Map<string, number>();
  #latestErasure = NEVER;
  #records = 0;

  constructor(home: IndexHome, seed: Seed) {
    this.#home = home;
    this.#seed = seed;
    this.#index = new SeasonIndex(home.pool, { rules: NO_RANKING, seed, limits: home.limits });
    this.#publish(this.#index.edit());
  }

  /** The notice that tells a new reader of the profiles. From then on it hears of each change. */
  greeting(): Notice {
    this.#versions.announced = true;
    const shapes: ShapeDescription[] = [this.#index.shape.describe()];
    const season = { stream: PROFILES, seasonId: "", status: "OPEN", shapes, behindSince: undefined } as const;
    return { type: "season", season, versions: this.#versions.all() };
  }

  /** Documents about a player are filed under a keyed hash, so that what is left of a deleted one names nobody. */
  keyOf(playerId: string): string {
    ids.encodeAndHash([playerId], this.#seed);
    return `${ids.hashes[0]},${ids.hashes[1]}`;
  }

  profileOf(playerId: string): Profile | undefined {
    return this.storedProfiles([playerId])[0].profile;
  }

  /** Each player's profile as this node last heard of it. */
  storedProfiles(playerIds: readonly string[]): StoredProfile[] {
    ids.encodeAndHash(playerIds, this.#seed);
    const players = this.#index.find(ids, playerIds.length);
    return playerIds.map((_, i) => {
      const standing = players[i] === 0 ? undefined : this.#index.standingOf(players[i]);
      if (standing?.metadata === undefined) return NO_PROFILE;
      return { profile: parseProfile(standing.metadata), revision: standing.scoreVersion };
    });
  }

  profileChange(playerId: string, profile: Profile | undefined): DocumentChange {
    return { kind: PROFILE, key: this.keyOf(playerId), body: profile ? JSON.stringify([playerId, profile]) : null };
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
      this.erasedRevision = Math.max(this.erasedRevision, revision);
      const [player] = key.split("/");
      this.#erasedUpTo.set(player, Math.max(Number(body), this.#erasedUpTo.get(player) ?? NEVER));
      this.#latestErasure = Math.max(this.#latestErasure, Number(body));
    }
  }

  takeProfiles(documents: readonly Document[]): void {
    const { layout } = this.#index.shape;
    const changes = documents.flatMap(({ key, body, revision }): [string, Profile | undefined, number][] => {
      if (body === null) return this.#filedUnder(key).map((player) => [layout.id(player), undefined, revision]);
      const [playerId, profile] = JSON.parse(body) as [string, Profile];
      return [[playerId, profile, revision]];
    });
    ids.encodeAndHash(
      changes.map(([playerId]) => playerId),
      this.#seed,
    );
    const players = this.#index.find(ids, changes.length);
    let arrivals = this.#index.playerCount;
    const effects = changes.map(
      ([playerId, profile, revision], i): Effect => ({
        player: players[i] === 0 ? arrivals++ : layout.number(players[i]),
        previous: players[i] === 0 ? -1 : layout.stamp(players[i]) - 1,
        newPlayerId: players[i] === 0 ? playerId : undefined,
        erased: false,
        standIn: undefined,
        time: 0,
        after: { ...emptyStanding(), metadata: profile && profileText(profile), scoreVersion: revision },
      }),
    );
    const writer = this.#index.edit();
    writer.apply(effects, this.#records);
    this.#records += effects.length;
    this.#publish(writer);
  }

  #filedUnder(key: string): Handle[] {
    const { layout } = this.#index.shape;
    return this.#index.candidates(Number.parseInt(key, 10)).filter((player) => this.keyOf(layout.id(player)) === key);
  }

  #publish(writer: IndexWriter): void {
    const number = this.#versions.newestNumber + 1;
    const version = { number, committedAt: 0, tag: 0, addresses: [this.#index.publish(writer, this.#records)] };
    const retired = [writer.arena.takeRetired()];
    if (this.#versions.announced) this.#home.publisher.publish(this.#versions, version, retired);
    else this.#home.publisher.replace(this.#versions, version, retired);
  }
}
