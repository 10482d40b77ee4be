/** The few records that must be found by something other than their player are also filed under an index key. */

import { IdBatch, type Seed } from "../../index/players/id-batch.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import type { LedgerRecord } from "../../rules/scores/record.ts";
import { awaitsReview } from "../../rules/scores/refold.ts";
import type { Opening } from "../../rules/seasons/lifecycle.ts";
import { RECORDS_PER_ROW } from "../../store/ledger/row-encoder.ts";
import { sha256 } from "../../store/ledger/row-format.ts";
import type { IndexEntry } from "../../store/store.ts";
import { readRecords, type StoredRecord } from "./history.ts";
import type { PacedLedger } from "./paced-ledger.ts";
import { partitionStream } from "./season-log.ts";

/**
 * These two and `rowIndexKey` file the first record of a row that has any such record. An adjustment is also filed under its
 * fingerprint, which is below 2^52, and under its player.
 */
export const ROW_WITH_ADJUSTMENTS = 1;
export const ROW_FOR_REVIEW = 2;
const PLAYER_KEYS = 2 ** 52;
const ROW_KEYS = PLAYER_KEYS + 2 ** 32;

const ids = new IdBatch();

export function playerIndexKey(player: number): number {
  return PLAYER_KEYS + player;
}

/** For the rows with an adjustment that has this value. Two values may share a key, so readers filter too. */
export function rowIndexKey(label: `${"kind" | "rule" | "author"} ${string}`): number {
  return ROW_KEYS + sha256(Buffer.from(label)).readUIntBE(0, 6);
}

export function indexEntriesOf(records: readonly LedgerRecord[], first: number): IndexEntry[] {
  const indexEntries: IndexEntry[] = [];
  for (let start = 0; start < records.length; start += RECORDS_PER_ROW) {
    const labels = new Set<Parameters<typeof rowIndexKey>[0]>();
    let forReview = false;
    for (let i = start, end = Math.min(records.length, start + RECORDS_PER_ROW); i < end; i++) {
      const { adjustment, fingerprint, player, writer } = records[i];
      forReview ||= awaitsReview(records[i]);
      if (!adjustment) continue;
      indexEntries.push({ tag: fingerprint, record: first + i }, { tag: playerIndexKey(player), record: first + i });
      labels.add(`kind ${adjustment.kind}`).add(`author ${writer}`);
      if (adjustment.ruleVersion !== undefined) labels.add(`rule ${adjustment.ruleVersion}`);
    }
    const record = first + start;
    if (forReview) indexEntries.push({ tag: ROW_FOR_REVIEW, record });
    if (labels.size > 0) indexEntries.push({ tag: ROW_WITH_ADJUSTMENTS, record });
    for (const label of labels) indexEntries.push({ tag: rowIndexKey(label), record });
  }
  return indexEntries;
}

/** For each of these players of a stream, their adjustments before record `end`, oldest first. */
export async function adjustmentsOfPlayers(
  ledger: PacedLedger,
  stream: number,
  players: readonly number[],
  end: number,
): Promise<Map<number, StoredRecord[]>> {
  const indexEntries = await ledger.indexEntries(stream, players.map(playerIndexKey));
  const numbers = indexEntries.map((entry) => entry.record).filter((number) => number < end);
  const records = await readRecords(ledger, stream, numbers);
  const found = new Map(players.map((player): [number, StoredRecord[]] => [player, []]));
  for (const number of numbers) {
    const stored = records.get(number) as StoredRecord;
    found.get(stored.record.player)?.push(stored);
  }
  return found;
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
  ledger: PacedLedger,
  season: Opening,
  seed: Seed,
  adjustmentIds: Iterable<string>,
): Promise<Map<number, FoundRecord[]>> {
  const keys = Array.from(adjustmentIds, (id) => adjustmentFingerprint(id, seed));
  const found = new Map(keys.map((key): [number, FoundRecord[]] => [key, []]));
  for (let partition = 0; partition < season.rules.partitions; partition++) {
    const stream = partitionStream(season, partition);
    const indexEntries = await ledger.indexEntries(stream, keys);
    const records = await readRecords(
      ledger,
      stream,
      indexEntries.map((entry) => entry.record),
    );
    for (const { tag, record } of indexEntries)
      found.get(tag)?.push({ ...(records.get(record) as StoredRecord), partition });
  }
  return found;
}

/** What a `revert` names: the season's own adjustment with that id, or else one that it inherited. Copies come last. */
export function revertTarget<T extends { readonly record: LedgerRecord }>(
  candidates: readonly T[],
  { targetId, playerId, targetFrom }: Adjustment & { kind: "revert" },
): T | undefined {
  const named = candidates.filter(
    ({ record: { id, adjustment } }) =>
      id === targetId &&
      (playerId === undefined || playerId === adjustment?.playerId) &&
      (targetFrom === undefined || targetFrom === adjustment?.inheritedFrom),
  );
  const order = ({ record: { adjustment } }: T): number =>
    (adjustment?.inheritedFrom ? 2 : 0) + (adjustment?.copiedThrough ? 1 : 0);
  return named.sort((a, b) => order(a) - order(b))[0];
}
