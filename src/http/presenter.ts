import { hash } from "node:crypto";
import type { Gateway, Reading } from "../engine/gateway.ts";
import { bandFinder } from "../ranking/bands.ts";
import { entryFields } from "../ranking/entry-json.ts";
import type { Entry, View } from "../ranking/view.ts";
import type { Profile } from "../rules/access.ts";
import { timeText } from "../rules/time.ts";
import type { Grant } from "./principal.ts";
import { Privacy, STALE_SECONDS } from "./privacy.ts";

/** One version as one reader may see it, in JSON text. "Fields" are an object's text without its braces. */
export class Presenter {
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

  /** The whole answer: what every read says about its version, then these fields. */
  answer(fields: string): string {
    const { seasonId, status, version, asOf, freshnessSeconds } = this.reading;
    const freshness = `"freshness_seconds":${Math.round(freshnessSeconds * 1000) / 1000},"stale":${this.#stale}`;
    const season = `"season_id":"${seasonId}","status":"${status}","leaderboard_version":${version}`;
    return `{${season},"as_of":"${timeText(asOf)}",${freshness},"total_players":${this.view.total},${fields}}`;
  }

  /** Names what an answer shows, whatever its version and whichever node gives it. */
  digest(fields: string): string {
    const { seasonId, status } = this.reading;
    const shown = `${seasonId} ${status} ${this.#stale} ${this.view.total} ${fields}`;
    return hash("sha256", shown, "base64url").slice(0, 22);
  }

  get #stale(): boolean {
    return this.reading.freshnessSeconds > STALE_SECONDS;
  }

  /** The `entries` field of a run of entries. */
  list(entries: readonly Entry[]): string {
    const profiles = this.#gateway.profiles(entries.map((entry) => entry.playerId));
    return entriesField(entries.map((entry, i) => `{${this.entry(entry, profiles?.[i])}}`));
  }

  entry(entry: Entry, profile: Profile | undefined, rank = entry.rank): string {
    const hidden = entry.playerId === null || this.privacy.hides(entry.playerId, profile);
    const fields = entryFields(this.view.rules.columns, entry, hidden, rank);
    return fields + (profile && !hidden ? profileField(profile) : "") + this.tierField(entry);
  }

  /** With a comma before it, or empty. */
  tierField(entry: Pick<Entry, "rank" | "score">): string {
    const tier = this.#tierOf?.(entry);
    return tier ? `,"tier":${JSON.stringify(tier.name)}` : "";
  }
}

export function entriesField(entries: readonly string[]): string {
  return `"entries":[${entries.join(",")}]`;
}

function profileField({ display_name, avatar_url }: Profile): string {
  return (display_name ?? avatar_url) ? `,"profile":${JSON.stringify({ display_name, avatar_url })}` : "";
}
