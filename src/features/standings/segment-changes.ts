/**
 * A player's segments before and after each change of the feed. A record holds only those after it. Those before it are
 * in the last of the player's records that changed anything, which is read only if this one may have moved them.
 */
import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../contract/api/reading.ts";
import { follow, type PacedLedger, type Season } from "../../engine/index.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import { listedScore, type Standing } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import type { RowReader } from "../../store/ledger/row-reader.ts";

/** A record that may have changed what the ranking shows. */
export interface ChangedRecord {
  readonly version: number;
  readonly committedAt: string;
  readonly partition: number;
  readonly record: LedgerRecord;
  readonly after: Standing;
}

type SegmentChange = Pick<Change, "old_segments" | "new_segments">;

/** One for each change, or undefined on a board without segments. */
export async function segmentChanges(
  ledger: PacedLedger,
  { rules, partitions }: Season,
  changes: readonly ChangedRecord[],
): Promise<SegmentChange[] | undefined> {
  if (rules.segments.length === 0) return undefined;
  const before = changes.map(({ after }) => after.memberships);
  for (const { number, stream } of partitions) {
    const walks = changes.flatMap(({ partition, record }, i) => {
      if (partition !== number || !listedScore(record.before) || !mayMove(rules, record)) return [];
      const visit = (row: RowReader, index: number): boolean => {
        const memberships = row.memberships(index);
        before[i] = memberships ?? [];
        return memberships === undefined;
      };
      return [{ next: record.previous, stop: NO_RECORD, visit }];
    });
    await follow(ledger, stream, walks);
  }
  return changes.map(({ record, after }, i) => ({
    old_segments: listedScore(record.before) ? segmentsOf(rules, before[i]) : null,
    new_segments: listedScore(after) ? segmentsOf(rules, after.memberships) : null,
  }));
}

export function isMove(change: SegmentChange | undefined): boolean {
  return !isDeepStrictEqual(change?.old_segments, change?.new_segments);
}

/**
 * An event moves a player by naming a segment, which an erasure hides. It can also seat them in a league, or, under
 * counting rules, displace another event that named one.
 */
function mayMove({ counting, league }: Rules, { kind, extras, erased }: LedgerRecord): boolean {
  return kind !== "event" || erased || (counting ?? league) !== undefined || extras?.segments !== undefined;
}

function segmentsOf({ segments }: Rules, memberships: Standing["memberships"]): Record<string, string> {
  return Object.fromEntries(memberships.flatMap((held, i) => (held?.value ? [[segments[i], held.value]] : [])));
}
