/**
 * A version of an index is one block of ints. Only a season that declares segments has the second line, whose `values`
 * and `teams` are versions of indexes that are nested in it.
 *
 *     | records (a float) | directory, roster | players, id code | members, different scores |
 *     | segment table, values | teams | for each segment name: how many values it has had |
 */
import type { Address, Slabs } from "../memory/slabs.ts";

export const VERSION = {
  directory: 2,
  roster: 3,
  players: 4,
  idCode: 5,
  members: 6,
  scores: 7,
  segmentTable: 8,
  values: 9,
  teams: 10,
  valueCounts: 11,
} as const;

export function versionWords(segmentNames: number): number {
  return ((segmentNames === 0 ? VERSION.segmentTable : VERSION.valueCounts + segmentNames) + 1) >> 1;
}

/** A version of 0 is that of an empty index, whose every field is 0. */
export function fieldOf(slabs: Slabs, version: Address, field: number): number {
  return version === 0 ? 0 : slabs.int(version, field);
}

export function recordsOf(slabs: Slabs, version: Address): number {
  return version === 0 ? 0 : slabs.float(version, 0);
}

/** What it takes to find a player by id or by number. */
export interface PlayerTables {
  readonly directory: Address;
  readonly roster: Address;
  readonly playerCount: number;
}

export function tablesOf(slabs: Slabs, version: Address): PlayerTables {
  return {
    directory: fieldOf(slabs, version, VERSION.directory),
    roster: fieldOf(slabs, version, VERSION.roster),
    playerCount: fieldOf(slabs, version, VERSION.players),
  };
}
