/** Pages of a season's records for moderators, newest first, each with what the player's adjustments make of it. */

import type { PacedLedger } from "../../engine/index.ts";
import {
  adjustmentsOfPlayers,
  type FoundRecord,
  playerIndexKey,
  ROW_FOR_REVIEW,
  ROW_WITH_ADJUSTMENTS,
  readHistories,
  rowIndexKey,
} from "../../engine/index.ts";
import { Refusal } from "../../rules/refusal.ts";
import type { Adjustment } from "../../rules/scores/commands.ts";
import { type LedgerRecord, NO_RECORD } from "../../rules/scores/record.ts";
import { awaitsReview } from "../../rules/scores/refold.ts";
import { Verdicts } from "../../rules/scores/verdicts.ts";
import { findMembers } from "../players/lookup/members.ts";
import type { ReadableSeason } from "../standings/stored-seasons.ts";
import { indexedRecords, type Search } from "./indexed-records.ts";

/** A page of the review queue ends after looking at this many events, even if all of them have been dealt with. */
const REVIEWS_EXAMINED = 50_000;
const JUDGED_AT_ONCE = 1000;

export interface JudgedRecord extends FoundRecord {
  readonly verdicts: Verdicts;
}

/** For each partition, the record that a page starts before. */
export type Ends = readonly number[];

export interface PageRequest {
  readonly season: ReadableSeason;
  readonly ends: Ends | undefined;
  readonly limit: number;
}

export interface RecordPage {
  readonly records: readonly JudgedRecord[];
  readonly next: Ends | undefined;
}

export interface AdjustmentFilter {
  readonly kind?: Adjustment["kind"];
  readonly playerId?: string;
  readonly ruleVersion?: string;
  readonly author?: string;
}

const NO_PAGE: RecordPage = { records: [], next: undefined };

export function endsOf(season: ReadableSeason): number[] {
  return season.partitions.map((partition) => partition.records);
}

export async function historyPage(
  ledger: PacedLedger,
  { season, ends, limit }: PageRequest,
  playerId: string,
): Promise<RecordPage> {
  const player = await find(season, playerId);
  if (!player) return NO_PAGE;
  const { partition } = player;
  const last = ends ? ends[partition] - 1 : player.last;
  const [stored] = await readHistories(ledger, season.partitions[partition].stream, [{ last, limit }]);
  if (stored[0]?.record.player !== player.number)
    throw new Refusal("invalid_cursor", "the cursor is not from this player's history");
  const { previous } = stored[stored.length - 1].record;
  return {
    records: await judge(
      ledger,
      season,
      stored.filter(({ record }) => record.kind !== "placement").map((item) => ({ ...item, partition })),
    ),
    next: previous === NO_RECORD ? undefined : season.partitions.map((_, i) => (i === partition ? previous + 1 : 0)),
  };
}

export async function adjustmentPage(
  ledger: PacedLedger,
  request: PageRequest,
  filter: AdjustmentFilter,
): Promise<RecordPage> {
  const { season, ends = endsOf(season) } = request;
  const { kind, playerId, ruleVersion, author } = filter;
  const player = playerId === undefined ? undefined : await find(season, playerId);
  if (playerId !== undefined && !player) return NO_PAGE;
  const matches = ({ adjustment, writer, player: number }: LedgerRecord): boolean =>
    adjustment !== undefined &&
    (player === undefined || number === player.number) &&
    (kind === undefined || adjustment.kind === kind) &&
    (ruleVersion === undefined || adjustment.ruleVersion === ruleVersion) &&
    (author === undefined || writer === author);
  const search = { tag: player ? playerIndexKey(player.number) : narrowestIndexKey(filter), matches };
  const searched = ends.map((end, partition) => (player && player.partition !== partition ? 0 : end));
  return collect(ledger, { ...request, ends: searched }, search, () => true);
}

export function reviewPage(ledger: PacedLedger, request: PageRequest, status?: "late" | "held"): Promise<RecordPage> {
  const matches = (record: LedgerRecord): boolean => (status ? record.status === status : awaitsReview(record));
  return collect(ledger, request, { tag: ROW_FOR_REVIEW, matches }, ({ record, verdicts }) =>
    verdicts.isPending(record),
  );
}

function narrowestIndexKey({ kind, ruleVersion, author }: AdjustmentFilter): number {
  if (ruleVersion !== undefined) return rowIndexKey(`rule ${ruleVersion}`);
  if (author !== undefined) return rowIndexKey(`author ${author}`);
  return kind === undefined ? ROW_WITH_ADJUSTMENTS : rowIndexKey(`kind ${kind}`);
}

async function collect(
  ledger: PacedLedger,
  { season, ends = endsOf(season), limit }: PageRequest,
  search: Search,
  isListed: (record: JudgedRecord) => boolean,
): Promise<RecordPage> {
  const source = indexedRecords(ledger, season.entry, search, ends);
  const records: JudgedRecord[] = [];
  const next = [...ends];
  for (let examined = 0; examined < REVIEWS_EXAMINED; ) {
    const found = await take(source, examined === 0 ? limit + 1 : JUDGED_AT_ONCE);
    if (found.length === 0) return { records, next: undefined };
    for (const judged of await judge(ledger, season, found)) {
      if (isListed(judged) && records.length === limit) return { records, next };
      if (isListed(judged)) records.push(judged);
      next[judged.partition] = judged.number;
    }
    examined += found.length;
  }
  return { records, next };
}

async function take<T>(source: AsyncGenerator<T, undefined>, count: number): Promise<T[]> {
  const taken: T[] = [];
  while (taken.length < count) {
    const { value, done } = await source.next();
    if (done) break;
    taken.push(value);
  }
  return taken;
}

async function judge(
  ledger: PacedLedger,
  season: ReadableSeason,
  found: readonly FoundRecord[],
): Promise<JudgedRecord[]> {
  const verdicts: Map<number, Verdicts>[] = [];
  for (const { number, stream, records: end } of season.partitions) {
    const players = found.flatMap(({ partition, record }) => (partition === number ? [record.player] : []));
    verdicts.push(new Map());
    if (players.length === 0) continue;
    for (const [player, stored] of await adjustmentsOfPlayers(ledger, stream, players, end)) {
      verdicts[number].set(player, new Verdicts(stored.map(({ record }) => record)));
    }
  }
  return found.map((item) => ({ ...item, verdicts: verdicts[item.partition].get(item.record.player) as Verdicts }));
}

async function find(
  season: ReadableSeason,
  playerId: string,
): Promise<{ partition: number; number: number; last: number } | undefined> {
  const found = (await findMembers(season, [playerId])).at(0);
  return found && { ...found, number: found.player };
}
