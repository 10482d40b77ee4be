/** Where the records of the players who are being erased lie in one season. Each record is visited once. */

import { groupBy } from "../../../contract/group-by.ts";
import { follow, type PacedLedger, type Walk } from "../../../engine/index.ts";
import { type LedgerRecord, NO_RECORD } from "../../../rules/scores/record.ts";
import { padded } from "../../../rules/scores/stand-in.ts";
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
  /** The rows that may hold texts of theirs, by first record. */
  readonly rows: number[];
  readonly unpaddedStandIn: string | undefined;
}

const NO_STANDING = { score: undefined, banned: false };

/** Rows spell the stand-in as `stored` does. */
export function trailOf({ partition, player, standIn: stored }: Renaming): Trail {
  const standIn = padded(stored);
  const unpaddedStandIn = standIn === stored ? undefined : stored;
  const [last, standing, newestAt] = [NO_RECORD, NO_STANDING, NEVER];
  return { partition, player, standIn, unpaddedStandIn, last, standing, newestAt, rows: [] };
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
        if (row.first + index === lasts[i]) trail.standing = row.standingAfter(index);
        trail.newestAt = Math.max(trail.newestAt, row.time(index));
        // An erasure record that has come since the trail was first read is this erasure's own, and needs no change.
        const isOwn = trail.last !== NO_RECORD && row.kind(index) === "erasure";
        if (!isOwn && trail.rows.at(-1) !== row.first) trail.rows.push(row.first);
        return true;
      };
      return { next: lasts[i], stop: trail.last, visit };
    });
    await follow(ledger, season.partitions[partition].stream, walks);
    for (const i of places) trails[i].last = lasts[i];
  }
}
