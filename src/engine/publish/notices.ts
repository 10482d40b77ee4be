/** What the engine tells the threads that read its memory. */
import type { ShapeDescription } from "../../index/index-shape.ts";
import type { Seed } from "../../index/players/id-batch.ts";
import type { TableContents } from "../../index/table/table-layout.ts";
import type { ApiKey } from "../../rules/access.ts";
import type { LeagueDescription } from "../../rules/leagues/seats.ts";
import type { SeasonStatus } from "../../rules/seasons/lifecycle.ts";
import type { BoardSettings, Rules } from "../../rules/settings.ts";
import type { Edition } from "../tables/block-cache.ts";
import type { Version } from "./versions.ts";

/** The stream number under which the profile table is published. */
export const PROFILES = 0;

export interface SeasonDescription {
  readonly stream: number;
  readonly seasonId: string;
  readonly status: SeasonStatus;
  readonly shapes: readonly ShapeDescription[];
  /** Set while this node knows of commits that it cannot apply. */
  readonly behindSince: number | undefined;
  readonly league?: LeagueDescription;
}

export type Notice =
  | { readonly type: "season"; readonly season: SeasonDescription; readonly versions: readonly Version[] }
  /** A frozen season that is read from its table, and has this one version. */
  | {
      readonly type: "table";
      readonly season: Omit<SeasonDescription, "shapes">;
      readonly version: Version;
      readonly stored: Edition;
      readonly contents: TableContents;
      readonly rules: Rules;
    }
  /** A season that is read from the nodes that hold it. It is sent again for each new version. */
  | {
      readonly type: "spread";
      readonly season: Omit<SeasonDescription, "shapes">;
      readonly version: number;
      readonly rules: Rules;
      readonly seed: Seed;
    }
  /** Empties the cache of what other nodes have answered. */
  | { readonly type: "forget answers" }
  /** Empties the cache of tables' blocks. */
  | { readonly type: "forget blocks" }
  /** Updates the description of a season that was announced before. */
  | { readonly type: "status"; readonly season: Omit<SeasonDescription, "shapes"> }
  | { readonly type: "version"; readonly stream: number; readonly version: Version }
  | { readonly type: "expired"; readonly stream: number; readonly before: number }
  | { readonly type: "gone"; readonly stream: number }
  /** A season id or board name reads this stream, until a time or until the board's routes are forgotten. */
  | {
      readonly type: "route";
      readonly target: string;
      readonly stream: number;
      readonly settings: BoardSettings;
      readonly until: number;
      /** The route is not used before this time, which the clock shows only if it has gone back. */
      readonly since: number;
      /** The season has yet to start, which it does at `until`. */
      readonly upcoming: boolean;
      /** Whether the next wide ban ends the route. */
      readonly untilBan?: boolean;
    }
  | { readonly type: "forget routes"; readonly board: string }
  /** Ends every route that was given `untilBan`. */
  | { readonly type: "wide ban" }
  /** Memory is short, and buffers have been dropped. */
  | { readonly type: "collect garbage" }
  | { readonly type: "keys"; readonly keys: readonly ApiKey[] }
  | { readonly type: "secret"; readonly secret: Uint8Array }
  | { readonly type: "display"; readonly revision: number }
  /** When this node last knew that it had everything in the database; null if nobody else can write to it. */
  | { readonly type: "confirmed"; readonly at: number | null }
  | { readonly type: "ready"; readonly ready: boolean };

export interface UpdateBatch {
  readonly sequence: number;
  readonly notices: readonly Notice[];
}

/** The engine's end of the channel to one reading thread. */
export interface ReaderLink {
  post(updates: UpdateBatch): void;
  /** The sequence of the last update batch that the reader has taken in, between two reads. */
  acknowledged(): number;
}

export function secondsBehind(now: number, confirmedAt: number | null, behindSince: number | undefined): number {
  return Math.max(0, now - Math.min(confirmedAt ?? now, behindSince ?? now)) / 1000;
}
