/** Where the records of the players who are being erased lie in one season. Each record is visited once. */

import { groupBy } from "../../../contract/group-by.ts";
import { follow, type PacedLedger, type Walk } from "../../../engine/index.ts";
import { bannedAfter, type LedgerRecord, NO_RECORD, scoreAfter } from "../../../rules/scores/record.ts";
import { NEVER } from "../../../rules/scores/standing.ts";
import type { RowReader } from "../../../store/ledger/row-reader.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import { lastRecords } from "../lookup/members.ts";
import type { Renaming } from "./stand-ins.ts";

export interface Trail extends Renaming {
  /** The player's last record, and the standing that it left. */
  last: number;
  standing: LedgerRecord["before"];
  /** The exact time of their newest record. The index rounds it up, which would refuse a result just after the erasure. */
  newestAt: number;
  /** The rows that hold their records, by first record. */
  readonly rows: Set<number>;
}

export function trailOf(renaming: Renaming): Trail {
  const standing = { score: undefined, banned: false };
  return { ...renaming, last: NO_RECORD, standing, newestAt: NEVER, rows: new Set() };
}

/** Brings trails up to the season's version, reading only the records that they have not seen. */
export async function extendTrails(
  ledger: PacedLedger,
  season: ReadableSeason,
  trails: readonly Trail[],
): Promise<void> {
  const lasts = await lastRecords(season, trails);
  for (const [partition, places] of groupBy(trails.keys(), (i) => trails[i].partition)) {
    const walks = places.map((i): Walk => {
      const trail = trails[i];
      const visit = (row: RowReader, index: number): boolean => {
        if (row.first + index === lasts[i]) {
          const record = row.record(index);
          trail.standing = { score: scoreAfter(record), banned: bannedAfter(record) };
        }
        trail.newestAt = Math.max(trail.newestAt, row.time(index));
        trail.rows.add(row.first);
        return true;
      };
      return { next: lasts[i], stop: trail.last, visit };
    });
    await follow(ledger, season.partitions[partition].stream, walks);
    for (const i of places) trails[i].last = lasts[i];
  }
}
