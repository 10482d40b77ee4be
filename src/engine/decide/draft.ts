import { IdBatch } from "../../index/players/id-batch.ts";
import type { Handle } from "../../index/players/player-layout.ts";
import { isOwnSegment } from "../../rules/leagues/seats.ts";
import { type Rejection, reject } from "../../rules/refusal.ts";
import type { Receipt, Segments } from "../../rules/scores/commands.ts";
import { Past } from "../../rules/scores/past.ts";
import { bannedAfter, type LedgerRecord, NO_RECORD, scoreAfter } from "../../rules/scores/record.ts";
import { awaitsReview, type HistoryItem } from "../../rules/scores/refold.ts";
import { emptyStanding, type Standing } from "../../rules/scores/standing.ts";
import type { BoardSettings } from "../../rules/settings.ts";
import type { DocumentChange } from "../../store/store.ts";
import type { Context } from "../context.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";
import type { LedgerReads } from "./ledger-reads.ts";
import { Seater } from "./seater.ts";
import { SegmentRoom } from "./segment-room.ts";

const REFOLDED_PLAYERS = 4096;

/** A player as the draft has left them so far. */
export interface DraftPlayer {
  readonly id: string;
  /** 0 for a player who is new to the season. */
  readonly handle: Handle;
  /** Their last record in the ledger, and their last counting the draft. */
  readonly lastStored: number;
  last: number;
  number: number;
  standing: Standing;
  /** Their events in the draft by id, once there are two records to look through. */
  drafted: Map<string, LedgerRecord> | undefined;
  adjusted: LedgerRecord[] | undefined;
  past: Past | undefined;
}

/** The fields of a record that deciding fills in. */
export type Decision = Pick<
  LedgerRecord,
  "kind" | "status" | "id" | "fingerprint" | "writer" | "time" | "score" | "extras" | "extrasJson" | "adjustment"
>;

/** The last ids that a draft looked up, with their hashes. */
export const playerIds: IdBatch = new IdBatch();
const NOBODY = emptyStanding();

/** One commit while it is being decided. It changes nothing, so it can be thrown away and made again. */
export class Draft {
  readonly context: Context;
  readonly season: Season;
  readonly partition: Partition;
  readonly settings: BoardSettings;
  readonly now: number;
  readonly records: LedgerRecord[] = [];
  readonly documents: DocumentChange[] = [];
  /** Only in a league. */
  readonly seater: Seater | undefined;
  wideBans: number;
  /** Whether any record must be filed in the ledger index. */
  indexed = false;
  /** The answers whose version is this commit's, which is known only once it is made. */
  readonly receipts: Receipt[] = [];
  #adjustments: Map<string, { record: LedgerRecord }[]> | undefined;
  readonly #players = new Map<Handle | string, DraftPlayer>();
  #refolded: Set<DraftPlayer> | undefined;
  #rooms: SegmentRoom[] | undefined;
  #playerCount: number;

  constructor(context: Context, season: Season, partition: Partition, settings: BoardSettings) {
    this.context = context;
    this.season = season;
    this.partition = partition;
    this.settings = settings;
    this.now = context.clock();
    this.seater = season.rules.league && new Seater(season, season.rules.league);
    this.wideBans = partition.wideBans;
    this.#playerCount = partition.index.playerCount;
  }

  handlesOf(ids: readonly string[]): Handle[] {
    playerIds.encodeAndHash(ids, this.season.seed);
    return this.partition.index.find(playerIds, ids.length);
  }

  player(id: string, handle: Handle = this.handlesOf([id])[0]): DraftPlayer {
    let player = this.#players.get(handle || id);
    if (player) return player;
    const { index } = this.partition;
    const last = handle === 0 ? NO_RECORD : index.shape.layout.stamp(handle) - 1;
    const number = handle === 0 ? -1 : index.shape.layout.number(handle);
    const refolded = this.partition.refolded?.get(number);
    const standing = refolded?.last === last ? refolded.standing : handle === 0 ? NOBODY : index.standingOf(handle);
    player = {
      id,
      handle,
      lastStored: last,
      last,
      number,
      standing,
      drafted: undefined,
      adjusted: undefined,
      past: undefined,
    };
    if (standing === refolded?.standing) this.#trace(player);
    this.#players.set(handle || id, player);
    return player;
  }

  /** The player's event with this id in the draft. */
  draftedEvent(player: DraftPlayer, eventId: string): LedgerRecord | undefined {
    if (player.last === player.lastStored) return undefined;
    player.drafted ??= new Map(
      this.#draftedRecords(player).flatMap((record) => (record.kind === "event" ? [[record.id, record]] : [])),
    );
    return player.drafted.get(eventId);
  }

  draftedAdjustments(adjustmentId: string): readonly { record: LedgerRecord }[] {
    return this.#adjustments?.get(adjustmentId) ?? [];
  }

  /** All the player's records; undefined while they are still being read. */
  pastOf(player: DraftPlayer, reads: LedgerReads): Past | undefined {
    if (player.past) return player.past;
    const stored = player.handle === 0 ? [] : reads.history(player.number, player.lastStored);
    if (!stored) return undefined;
    this.#trace(player);
    player.past = new Past(this.season.rules, stored.concat(this.#draftedRecords(player)));
    return player.past;
  }

  /** Like `pastOf`, but only as far back as the player's events after a time need. */
  recentOf(player: DraftPlayer, reads: LedgerReads, time: number): readonly HistoryItem[] | undefined {
    const stored = player.handle === 0 ? [] : reads.history(player.number, player.lastStored, time);
    return stored?.concat(this.#draftedRecords(player));
  }

  /** Like `pastOf`, for the adjustments alone, which are cheap to find however many events there are. */
  adjustmentsOf(player: DraftPlayer, reads: LedgerReads): readonly LedgerRecord[] | undefined {
    const stored = player.handle === 0 ? [] : reads.adjustmentsOf(this.season, player.number);
    return stored && player.adjusted ? stored.concat(player.adjusted) : stored;
  }

  /**
   * Called once the draft is in the ledger. A standing that came from a history knows the ids behind it, so keeping it
   * spares a busy player another walk through theirs at the next tie.
   */
  land(version: number): void {
    for (const receipt of this.receipts) receipt.version = version;
    if (!this.#refolded) return;
    this.partition.refolded ??= new Map();
    const { refolded } = this.partition;
    for (const { number, last, standing } of this.#refolded) {
      if (refolded.size >= REFOLDED_PLAYERS) refolded.clear();
      // An id is a slice of its whole batch's text, which a copy does not keep alive.
      refolded.set(number, { last, standing: structuredClone(standing) });
    }
  }

  add(player: DraftPlayer, decision: Decision, folded: Standing): LedgerRecord {
    const after = this.seater && folded !== player.standing ? this.seater.seat(folded) : folded;
    const isNew = player.number < 0;
    if (isNew) player.number = this.#playerCount++;
    const record: LedgerRecord = {
      kind: decision.kind,
      status: decision.status,
      player: player.number,
      handle: player.handle,
      previous: player.last,
      newPlayerId: isNew ? player.id : undefined,
      erased: false,
      standIn: undefined,
      id: decision.id,
      fingerprint: decision.fingerprint,
      writer: decision.writer,
      time: decision.time,
      score: decision.score,
      before: player.standing,
      after: after === player.standing ? undefined : after,
      extras: decision.extras,
      extrasJson: decision.extrasJson,
      adjustment: decision.adjustment,
    };
    player.last = this.partition.records + this.records.push(record) - 1;
    player.standing = after;
    this.indexed ||= record.adjustment !== undefined || awaitsReview(record);
    player.past?.add(record);
    if (record.kind === "event") player.drafted?.set(record.id, record);
    else if (record.adjustment) {
      this.#adjustments ??= new Map();
      this.#adjustments.set(record.id, [...this.draftedAdjustments(record.id), { record }]);
      player.adjusted ??= [];
      player.adjusted.push(record);
    }
    return record;
  }

  /** The answer for a record of this draft. */
  receipt(record: LedgerRecord, status: Receipt["status"] = record.status): Receipt {
    const receipt = {
      status,
      season: this.season,
      version: 0,
      score: scoreAfter(record),
      rank: undefined,
      banned: bannedAfter(record),
    };
    this.receipts.push(receipt);
    return receipt;
  }

  /** Checks that the names are declared, and that no name gets too many values. */
  admitSegments(segments: Segments, code: "invalid_event" | "invalid_adjustment"): Rejection | undefined {
    const declared = this.season.rules.segments;
    const limit = this.context.segmentValues;
    this.#rooms ??= declared.map((_, name) => new SegmentRoom(this.partition.index.shape, name, limit));
    for (const name in segments) {
      const value = segments[name];
      const index = declared.indexOf(name);
      if (index < 0) return reject(code, `the board declares no segment ${JSON.stringify(name)}`);
      if (this.seater && !isOwnSegment(this.season.rules, name))
        return reject(code, `the league gives each player their ${name}, so it cannot be sent`);
      if (value !== null && !this.#rooms[index].admits(value, this.records))
        return reject("too_many_segments", `segment ${name} has ${limit} values with players, which is the limit`);
    }
    return undefined;
  }

  #trace(player: DraftPlayer): void {
    this.#refolded ??= new Set();
    this.#refolded.add(player);
  }

  #draftedRecords(player: DraftPlayer): LedgerRecord[] {
    const first = this.partition.records;
    const records: LedgerRecord[] = [];
    for (let number = player.last; number >= first; number = this.records[number - first].previous) {
      records.push(this.records[number - first]);
    }
    return records.reverse();
  }
}
