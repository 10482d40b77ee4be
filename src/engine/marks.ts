/** The few records that must be found by something other than their player are also filed under a tag. */
import { IdBatch, type Seed } from "../ranking/id-batch.ts";
import type { Opening } from "../rules/lifecycle.ts";
import type { LedgerRecord } from "../rules/record.ts";
import { awaitsReview } from "../rules/refold.ts";
import { RECORDS_A_ROW } from "../store/row-encoder.ts";
import type { Ledger, Mark } from "../store/store.ts";
import { readRecords, type StoredRecord } from "./history.ts";
import { partitionStream } from "./season-log.ts";

/** Each marks the first record of a row that has any such record. An adjustment is also filed under its fingerprint. */
export const ROW_WITH_ADJUSTMENTS = 1;
export const ROW_FOR_REVIEW = 2;

const ids = new IdBatch();

export function marksOf(records: readonly LedgerRecord[], first: number): Mark[] {
  const marks: Mark[] = [];
  const marked = [-1, -1, -1];
  for (let i = 0; i < records.length; i++) {
    const tag = records[i].kind === "adjustment" ? ROW_WITH_ADJUSTMENTS : awaitsReview(records[i]) ? ROW_FOR_REVIEW : 0;
    if (tag === 0) continue;
    if (tag === ROW_WITH_ADJUSTMENTS) marks.push({ tag: records[i].fingerprint, record: first + i });
    const row = i - (i % RECORDS_A_ROW);
    if (marked[tag] !== row) marks.push({ tag, record: first + row });
    marked[tag] = row;
  }
  return marks;
}

export function adjustmentFingerprint(adjustmentId: string, seed: Seed): number {
  ids.encodeAndHash([adjustmentId], seed);
  return Math.max(ids.fingerprint(0), 256);
}

export interface FoundRecord extends StoredRecord {
  readonly partition: number;
}

/** A season's adjustments by fingerprint: those with these ids, and any whose id has been erased. */
export async function findAdjustments(
  ledger: Ledger,
  season: Opening,
  seed: Seed,
  adjustmentIds: Iterable<string>,
): Promise<Map<number, FoundRecord[]>> {
  const tags = Array.from(adjustmentIds, (id) => adjustmentFingerprint(id, seed));
  const found = new Map(tags.map((tag): [number, FoundRecord[]] => [tag, []]));
  for (let partition = 0; partition < season.rules.partitions; partition++) {
    const stream = partitionStream(season, partition);
    const marks = await ledger.marks(stream, tags);
    const records = await readRecords(
      ledger,
      stream,
      marks.map((mark) => mark.record),
    );
    for (const { tag, record } of marks) found.get(tag)?.push({ ...(records.get(record) as StoredRecord), partition });
  }
  return found;
}

/** What a `revert` names: the season's own adjustment with that id, or else one that it inherited. */
export function revertTarget<T extends { readonly record: LedgerRecord }>(
  candidates: readonly T[],
  targetId: string,
  playerId?: string,
): T | undefined {
  const named = candidates.filter(
    ({ record }) => record.id === targetId && (playerId ?? record.adjustment?.playerId) === record.adjustment?.playerId,
  );
  return named.find(({ record }) => !record.adjustment?.inheritedFrom) ?? named[0];
}
