/**
 * A player's segments before and after each change of the feed. A record holds only those after it. Those before it are
 * looked up only if it may have moved the player: in the version before, while that is in memory, and otherwise in the
 * last of the player's records that changed anything.
 */

import { isDeepStrictEqual } from "node:util";
import type { Change } from "../../contract/api/reading.ts";
import { follow, type PacedLedger, type Walk } from "../../engine/index.ts";
import { SeasonView } from "../../index/query/season-view.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import { listedScore, type Standing } from "../../rules/scores/standing.ts";
import type { Rules } from "../../rules/settings.ts";
import type { RowReader } from "../../store/ledger/row-reader.ts";
import { GatheredSeason } from "../holders/gathered-season.ts";
import type { LiveSeason } from "../holders/live-season.ts";

/** A record that may have changed what the ranking shows. */
export interface ChangedRecord {
  readonly version: number;
  readonly committedAt: string;
  readonly partition: number;
  /** The first record that the version added to the partition. */
  readonly first: number;
  readonly record: LedgerRecord;
  readonly after: Standing;
}

type SegmentChange = Pick<Change, "old_segments" | "new_segments">;

/** One for each change, or undefined on a board without segments. */
export async function segmentChanges(
  ledger: PacedLedger,
  season: LiveSeason,
  changes: readonly ChangedRecord[],
): Promise<SegmentChange[] | undefined> {
  const { rules, partitions } = season;
  if (rules.segments.length === 0) return undefined;
  const walks = partitions.map((): Walk[] => []);
  const found = changes.map((change) => {
    const { record, after, partition } = change;
    const segments = segmentsOf(rules, after.memberships);
    const shown: SegmentChange = { old_segments: null, new_segments: listedScore(after) ? segments : null };
    if (!listedScore(record.before)) return shown;
    shown.old_segments = mayMove(rules, record) ? segmentsInMemory(season, change) : segments;
    const visit = (row: RowReader, index: number): boolean => {
      const memberships = row.memberships(index);
      shown.old_segments = segmentsOf(rules, memberships ?? []);
      return memberships === undefined;
    };
    if (!shown.old_segments) walks[partition].push({ next: record.previous, stop: NO_RECORD, visit });
    return shown;
  });
  for (const { number, stream } of partitions) await follow(ledger, stream, walks[number]);
  return found;
}

/** Undefined if the version before has gone or is on another node, or the player has an earlier record in this one. */
function segmentsInMemory(
  season: LiveSeason,
  { version, partition, first, record }: ChangedRecord,
): Change["old_segments"] {
  if (season instanceof GatheredSeason) return undefined;
  const before = record.previous < first ? season.inMemory(version - 1) : undefined;
  const playerId = before && season.playerId(partition, record.player);
  if (!before?.addresses[partition] || !playerId) return undefined;
  const [entry] = new SeasonView(season.indexOf(partition).shape, before.addresses[partition]).find([playerId]);
  return entry && ({ ...entry.segments } as Record<string, string>);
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
