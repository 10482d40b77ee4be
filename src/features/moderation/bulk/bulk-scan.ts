/**
 * Finds what a bulk action applies to, as of given ends of the ledger, so that a job which starts over finds the same.
 * One pass flags the players that it names, in a byte each. Their records are then read a group of players at a time.
 */

import type { PacedLedger } from "../../../engine/index.ts";
import {
  adjustmentsOfPlayers,
  ROW_FOR_REVIEW,
  readHistories,
  rowIndexKey,
  type StoredRecord,
} from "../../../engine/index.ts";
import { type BulkAction, type EventFilter, isInPeriod, names, targetsOf } from "../../../rules/scores/bulk.ts";
import type { LedgerRecord } from "../../../rules/scores/record.ts";
import { asBuffer } from "../../../store/ledger/row-format.ts";
import { RowReader } from "../../../store/ledger/row-reader.ts";
import type { LedgerRow } from "../../../store/store.ts";
import { GatheredSeason, playerIdsIn } from "../../holders/gathered-season.ts";
import type { LiveSeason } from "../../holders/live-season.ts";
import { lastRecords } from "../../players/lookup/members.ts";
import { indexedRows } from "../indexed-records.ts";
import type { Ends } from "../record-pages.ts";

const ROWS_PER_READ = 64;
const PLAYERS_PER_GROUP = 2000;

type Depth = "adjustments" | "everything";

export interface BulkScope {
  readonly ledger: PacedLedger;
  readonly season: LiveSeason;
  readonly action: BulkAction;
  readonly ends: Ends;
}

export interface PlayerGroup {
  readonly partition: number;
  readonly players: readonly number[];
}

export interface Subject {
  readonly player: number;
  readonly playerId: string;
  /** Oldest first. */
  readonly history: readonly LedgerRecord[];
  readonly targets: readonly StoredRecord[];
}

/** The players with a record that the action names, in order. `between` is awaited now and then. */
export async function findPlayers(scope: BulkScope, between?: () => Promise<void>): Promise<PlayerGroup[]> {
  const { season, action } = scope;
  const groups: PlayerGroup[] = [];
  const pause = season.pacer.start();
  for (const [partition, end] of scope.ends.entries()) {
    const { playerCount } = season instanceof GatheredSeason ? season.partitions[partition] : season.indexOf(partition);
    const flags = new Uint8Array(playerCount);
    for await (const row of rowsToScan(scope, season.partitions[partition].stream, end, between)) {
      for (let index = 0; index < row.count; index++) {
        const player = row.player(index);
        if (flags[player] || (action.kind === "void" && !isInPeriod(action, row.time(index)))) continue;
        if (names(action, season.columns, row.record(index))) flags[player] = 1;
      }
    }
    for (let player = flags.indexOf(1); player >= 0; await pause()) {
      const players: number[] = [];
      for (; player >= 0 && players.length < PLAYERS_PER_GROUP; player = flags.indexOf(1, player + 1))
        players.push(player);
      groups.push({ partition, players });
    }
  }
  return groups;
}

async function* rowsToScan(
  { ledger, action }: BulkScope,
  stream: number,
  end: number,
  between?: () => Promise<void>,
): AsyncGenerator<RowReader> {
  if (action.kind !== "void") {
    return yield* indexedRows(
      ledger,
      stream,
      action.kind === "admit" ? ROW_FOR_REVIEW : rowIndexKey(`rule ${action.ruleVersion}`),
      end,
    );
  }
  const pause = ledger.pacer.start();
  const mayMatch = rowFilter(action);
  for (let from = 0; from < end; await between?.()) {
    const rows = await ledger.rows(stream, from, ROWS_PER_READ);
    for (const row of rows) if (row.first < end && mayMatch(row)) yield new RowReader(stream, row);
    from = rows.length < ROWS_PER_READ ? end : rows[ROWS_PER_READ - 1].first + 1;
    await pause();
  }
}

/** A row whose JSON lacks a wanted text need not be parsed. */
function rowFilter({ matchId, ruleset, writer }: EventFilter): (row: LedgerRow) => boolean {
  const [match, rules, author] = [matchId, ruleset, writer].map((text) => text && Buffer.from(JSON.stringify(text)));
  const has = (bytes: Uint8Array, text: typeof match): boolean => !text || asBuffer(bytes).includes(text);
  return ({ personal, facts }) => has(personal, match) && has(personal, rules) && has(facts, author);
}

/** The players of a group who have something left to correct. With "adjustments", their histories leave events out. */
export async function readSubjects(
  scope: BulkScope,
  group: PlayerGroup,
  depth: Depth = scope.action.kind === "revert" ? "adjustments" : "everything",
): Promise<Subject[]> {
  const { season, action } = scope;
  const pause = season.pacer.start();
  const subjects: Subject[] = [];
  const playerIds = await playerIdsIn(season, numbered(group));
  for (const [i, stored] of (await historiesOf(scope, group, depth)).entries()) {
    const player = group.players[i];
    const playerId = playerIds[i];
    const history = stored.map(({ record }) => record);
    const chosen = targetsOf(action, season.columns, history);
    const targets = stored.filter(({ record }) => chosen.has(record));
    if (playerId !== null && targets.length > 0) subjects.push({ player, playerId, history, targets });
    await pause();
  }
  return subjects;
}

function numbered({ partition, players }: PlayerGroup): { partition: number; player: number }[] {
  return players.map((player) => ({ partition, player }));
}

async function historiesOf(
  { ledger, season, ends }: BulkScope,
  { partition, players }: PlayerGroup,
  depth: Depth,
): Promise<StoredRecord[][]> {
  const { stream } = season.partitions[partition];
  const end = ends[partition];
  if (depth === "adjustments") return [...(await adjustmentsOfPlayers(ledger, stream, players, end)).values()];
  const stretches = (await lastRecords(season, numbered({ partition, players }))).map((last) => ({ last }));
  const histories = await readHistories(ledger, stream, stretches);
  return histories.map((history) => history.filter(({ number }) => number < end).reverse());
}
