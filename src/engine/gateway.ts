import type { Rankings } from "../index/query/rankings.ts";
import type { View } from "../index/query/view.ts";
import type { ApiKey, Caller } from "../rules/access.ts";
import type { LeagueDescription } from "../rules/leagues/seats.ts";
import type { Outcome, ScoreEvent } from "../rules/scores/commands.ts";
import type { ShownStatus } from "../rules/seasons/lifecycle.ts";
import type { BoardSettings } from "../rules/settings.ts";
import type { ShownProfile } from "./publish/profile-text.ts";

/** An answer that may be further behind the database is `stale`. */
export const STALE_SECONDS = 5;

export interface Write {
  /** A season id or a bare board name. */
  readonly target: string;
  readonly events: readonly ScoreEvent[];
}

export interface WriteOptions {
  /** Who wrote, for the ledger. */
  readonly writer: string;
  /** Adds each player's rank to their outcome. */
  readonly rank?: boolean;
  /** The times may differ from those of a first delivery, so they cannot rule out an old duplicate. */
  readonly replay?: boolean;
  /** If any event is rejected, none is recorded. */
  readonly atomic?: boolean;
  /** Decides the events, and records nothing. */
  readonly dryRun?: boolean;
}

/**
 * Empties a write's results once they have been passed on. A request that waited long has promises in the old generation,
 * and even when dead those would keep every outcome alive until it had been copied there too.
 */
export function releaseResults(results: unknown[]): void {
  for (const outcomes of results) if (Array.isArray(outcomes)) outcomes.length = 0;
  results.length = 0;
}

export interface ReadTarget {
  /** A season id or a bare board name. */
  readonly target: string;
  readonly segment?: { readonly name: string; readonly value: string };
  /** Exactly this version, or else `version_expired`. */
  readonly version?: number;
  /** With `version`: take the current version if that one has expired or has another `tag`. */
  readonly orCurrent?: { readonly tag: number };
  readonly minVersion?: number;
  /** The read is for the top of this list. If the season's holders cannot answer, it gets the last one known, as stale. */
  readonly orLastTop?: "players" | "teams";
  /** Refuses with `unauthorized` unless the board exists and is public. */
  readonly publicOnly?: boolean;
}

/** One version of one season. It is valid only until the query returns. */
export interface Reading {
  readonly seasonId: string;
  /** Never reused, so it tells this season from a deleted one of the same name. */
  readonly stream: number;
  readonly settings: BoardSettings;
  readonly status: ShownStatus;
  readonly version: number;
  /** 48 bits of the version's hash: equal numbers on a restored database have different tags. */
  readonly tag: number;
  readonly asOf: number;
  readonly freshnessSeconds: number;
  readonly league?: LeagueDescription;
  readonly view: View;
  /** Opens other views of the same version: a segment's, the teams', or a list of values. */
  readonly rankings: Rankings;
}

/** All that a thread which serves requests knows of the engine. Failures are thrown as `Refusal`. */
export interface Gateway {
  /** One outcome an event. When a write cannot be tried at all, its refusal stands in place of its outcomes. */
  submit(writes: readonly Write[], options: WriteOptions): Promise<(Outcome[] | Error)[]>;
  /** Runs a query on this thread, at once if it can. One that misses a block of a table is run again when that has come. */
  read<T>(target: ReadTarget, query: (reading: Reading) => T): T | Promise<T>;
  /** Runs a named operation of the contract on the engine's thread. */
  call(operation: string, input: unknown, caller: Caller): Promise<unknown>;
  /** Like `call`, for an operation whose answer is a long text. A refusal comes before the first chunk. */
  stream(operation: string, input: unknown, caller: Caller): Promise<AsyncIterable<string | Uint8Array>>;
  /** Calls back whenever a board has a new version, season or settings. Returns the way to stop. */
  watch(board: string, listener: () => void): () => void;
  /** The current profiles of these players, or undefined when nobody has one. */
  profiles(playerIds: readonly (string | null)[]): (ShownProfile | undefined)[] | undefined;
  /** Rises with every change to a profile or a board's settings, and with every erasure. */
  displayRevision(): number;
  keyByHash(hash: string): ApiKey | undefined;
  /** The installation's own secret, the same on every node. It signs tokens. */
  secret(): Uint8Array;
  /** How far this node may be behind the database, in seconds. */
  freshnessSeconds(): number;
  ready(): boolean;
}
