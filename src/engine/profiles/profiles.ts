import type { ShapeDescription } from "../../index/index-shape.ts";
import type { IndexWriter } from "../../index/index-writer.ts";
import { readAllMetadata } from "../../index/players/details.ts";
import { IdBatch, type Seed } from "../../index/players/id-batch.ts";
import type { Handle } from "../../index/players/player-layout.ts";
import { SeasonIndex } from "../../index/season-index.ts";
import type { Profile } from "../../rules/access.ts";
import type { Effect } from "../../rules/scores/record.ts";
import { emptyStanding } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import type { Document } from "../../store/store.ts";
import { type Notice, PROFILES } from "../publish/notices.ts";
import { parseProfile, profileText } from "../publish/profile-text.ts";
import { Versions } from "../publish/versions.ts";
import type { IndexHome } from "../seasons/season.ts";
import { NameIndex, nameKey } from "./name-index.ts";
import { batchOf, type Member, membersOf, NO_BATCH } from "./profile-documents.ts";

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
  /** The batch whose document holds it. */
  readonly batch: number;
}
const NO_PROFILE: StoredProfile = { profile: undefined, batch: NO_BATCH };

/**
 * This node's copy of every profile. They live in an index of their own, as the metadata of players with no score, so
 * that any thread reads them. A player's "reached at" there is the number of their batch.
 */
export class Profiles {
  readonly #home: IndexHome;
  readonly #seed: Seed;
  readonly #keyOf: (playerId: string) => string;
  readonly #index: SeasonIndex;
  readonly #versions = new Versions(PROFILES);
  readonly #names = new NameIndex((numbers) =>
    this.#read(Array.from(numbers)).map(([playerId, profile]) => nameKey(profile.display_name as string, playerId)),
  );
  #records = 0;

  constructor(home: IndexHome, seed: Seed, keyOf: (playerId: string) => string) {
    this.#home = home;
    this.#seed = seed;
    this.#keyOf = keyOf;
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

  stored(playerIds: readonly string[]): StoredProfile[] {
    const { layout } = this.#index.shape;
    const players = this.#find(playerIds);
    return this.#textsOf(players).map((text, i) =>
      text === undefined ? NO_PROFILE : { profile: parseProfile(text), batch: layout.reachedAt(players[i]) },
    );
  }

  /** Up to `limit` players whose name starts with this text, in the order of `nameKey`. */
  named(text: string, after: string | undefined, limit: number): Member[] {
    const numbers: number[] = [];
    for (const number of this.#names.search(text, after)) if (numbers.push(number) === limit) break;
    return this.#read(numbers);
  }

  take(documents: readonly Document[]): void {
    const changes = new Map<string, StoredProfile>();
    for (const document of documents) {
      const batch = batchOf(document.key);
      if (document.body === null && batch === NO_BATCH)
        for (const playerId of this.#filedUnder(document.key)) changes.set(playerId, NO_PROFILE);
      for (const [playerId, profile] of membersOf(document)) changes.set(playerId, { profile, batch });
    }
    this.#apply([...changes.keys()], [...changes.values()]);
  }

  #apply(playerIds: readonly string[], changes: readonly StoredProfile[]): void {
    const { layout } = this.#index.shape;
    const players = this.#find(playerIds);
    const texts = this.#textsOf(players);
    const effects: Effect[] = [];
    const named: [player: number, key: string][] = [];
    let arrivals = this.#index.playerCount;
    for (const [i, { profile, batch }] of changes.entries()) {
      const [handle, before] = [players[i], texts[i]];
      const metadata = profile && profileText(profile);
      if (metadata === before && (handle === 0 || layout.reachedAt(handle) === batch)) continue;
      const player = handle === 0 ? arrivals++ : layout.number(handle);
      const oldName = before && parseProfile(before).display_name;
      if (oldName) this.#names.remove(player, nameKey(oldName, playerIds[i]));
      if (profile?.display_name) named.push([player, nameKey(profile.display_name, playerIds[i])]);
      const after = emptyStanding();
      after.metadata = metadata;
      after.reachedAt = batch;
      const previous = handle === 0 ? -1 : layout.stamp(handle) - 1;
      const newPlayerId = handle === 0 ? playerIds[i] : undefined;
      effects.push({ player, previous, newPlayerId, erased: false, standIn: undefined, time: 0, after });
    }
    const writer = this.#index.edit();
    writer.apply(effects, this.#records);
    this.#records += effects.length;
    this.#publish(writer);
    for (const [player, key] of named) this.#names.add(player, key);
  }

  #find(playerIds: readonly string[]): Handle[] {
    ids.encodeAndHash(playerIds, this.#seed);
    return this.#index.find(ids, playerIds.length);
  }

  #textsOf(players: readonly Handle[]): (string | undefined)[] {
    const { layout } = this.#index.shape;
    return readAllMetadata(
      layout.slabs,
      players.map((player) => (player === 0 ? 0 : layout.details(player))),
    );
  }

  /** For players who have a profile. */
  #read(numbers: readonly number[]): Member[] {
    const { layout } = this.#index.shape;
    const players = numbers.map((number) => this.#index.handleOf(number));
    layout.fetch(players);
    return this.#textsOf(players).map((text, i) => [layout.id(players[i]), parseProfile(text as string)]);
  }

  #filedUnder(key: string): string[] {
    const { layout } = this.#index.shape;
    const playerIds = this.#index.candidates(Number.parseInt(key, 10)).map((player) => layout.id(player));
    return playerIds.filter((playerId) => this.#keyOf(playerId) === key);
  }

  #publish(writer: IndexWriter): void {
    const number = this.#versions.newestNumber + 1;
    const version = { number, committedAt: 0, tag: 0, addresses: [this.#index.publish(writer, this.#records)] };
    const retired = [writer.arena.takeRetired()];
    if (this.#versions.announced) this.#home.publisher.publish(this.#versions, version, retired);
    else this.#home.publisher.replace(this.#versions, version, retired);
  }
}
