import type { Gateway, Reading } from "../../engine/gateway.ts";
import type { ShownProfile } from "../../engine/publish/profile-text.ts";
import { writeEntry } from "../../index/json/entry-json.ts";
import { type JsonWriter, json, literal } from "../../index/json/json-writer.ts";
import { bandFinder } from "../../index/query/bands.ts";
import type { Entry, View } from "../../index/query/view.ts";
import type { Grant } from "../auth/principal.ts";
import type { Listing, Ranking } from "./listing.ts";
import { Privacy } from "./privacy.ts";

const [ENTRIES, END, OPEN, CLOSE, COMMA, NULL] = ['"entries":[', "]", "{", "}", ",", "null"].map(literal);
const PROFILE = literal(',"profile":');
const SCORE_VERSION = literal(',"score_version":');

interface ListExtras {
  readonly ranks?: readonly number[];
  write?(entry: Entry): void;
}

/** Writes one version, as one reader may see it, to the thread's `json`. */
export class Presenter implements Listing {
  readonly reading: Reading;
  readonly view: View;
  readonly privacy: Privacy;
  readonly #gateway: Gateway;
  readonly #tierOf: ReturnType<typeof bandFinder> | undefined;

  constructor(gateway: Gateway, grant: Grant, reading: Reading) {
    this.reading = reading;
    this.view = reading.view;
    this.privacy = new Privacy(gateway, grant);
    this.#gateway = gateway;
    const { tiers } = reading.settings;
    this.#tierOf = tiers.length > 0 ? bandFinder(reading.view, tiers) : undefined;
  }

  get audience(): string {
    return this.privacy.view;
  }

  /** The `entries` field, with null for each that is undefined. `extra` writes more fields, or gives another rank. */
  list(entries: readonly (Entry | undefined)[], extra: ListExtras = {}): JsonWriter {
    const profiles = this.#gateway.profiles(entries.map((entry) => entry?.playerId ?? null));
    json.put(ENTRIES);
    for (let i = 0; i < entries.length; i++) {
      const entry = entries[i];
      if (i > 0) json.put(COMMA);
      if (!entry) json.put(NULL);
      else {
        json.put(OPEN);
        this.#write(entry, profiles?.[i], extra.ranks?.[i] ?? entry.rank);
        extra.write?.(entry);
        json.put(CLOSE);
      }
    }
    return json.put(END);
  }

  entry(entry: Entry): void {
    this.#write(entry, this.#gateway.profiles([entry.playerId])?.[0], entry.rank);
  }

  #write(entry: Entry, profile: ShownProfile | undefined, rank: number): void {
    const hidden = entry.playerId === null || this.privacy.hides(entry.playerId, profile);
    writeEntry(json, this.view.rules.columns, entry, hidden, rank);
    if (entry.scoreVersion !== undefined && !hidden) json.put(SCORE_VERSION).integer(entry.scoreVersion);
    if (profile?.json && !hidden) json.put(PROFILE).raw(profile.json);
    if (this.#tierOf) json.raw(this.tierField(entry));
  }

  /** With a comma before it, or empty. */
  tierField(entry: Pick<Entry, "rank" | "score">): string {
    const tier = this.#tierOf?.(entry);
    return tier ? `,"tier":${JSON.stringify(tier.name)}` : "";
  }
}

export const PLAYERS: Ranking<Presenter> = {
  name: "players",
  show: (gateway, grant, reading) => new Presenter(gateway, grant, reading),
};
