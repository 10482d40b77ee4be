/** Players and teams are paged, pinned, cached and streamed by the same code. A `Ranking` says which of them it reads. */
import type { Gateway, Reading } from "../../engine/gateway.ts";
import { type JsonWriter, json } from "../../index/json/json-writer.ts";
import type { Entry, View } from "../../index/query/view.ts";
import type { Grant } from "../auth/principal.ts";

/** One ranking at one version, as one reader may see it. */
export interface Listing {
  readonly reading: Reading;
  readonly view: View;
  /** Equal for any two readers who are shown the same. */
  readonly audience: string;
  /** Writes the `entries` field to the thread's `json`. */
  list(entries: readonly Entry[]): JsonWriter;
}

export interface Ranking<Shown extends Listing = Listing> {
  readonly name: "players" | "teams";
  show(gateway: Gateway, grant: Grant, reading: Reading): Shown;
}

export function writePosition({ view }: Listing, entry: Entry): void {
  json.raw(`,"position":${view.positionOf(entry)}`);
}
