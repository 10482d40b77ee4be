import { Refusal } from "../../rules/refusal.ts";
import type { Receipt } from "../../rules/scores/commands.ts";
import { bannedAfter, type LedgerRecord, NO_RECORD, scoreAfter } from "../../rules/scores/record.ts";
import type { HistoryItem } from "../../rules/scores/refold.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import type { RowReader } from "../../store/ledger/row-reader.ts";
import { findForgotten, type Sought } from "../duplicates/forgotten.ts";
import { follow, readRecords, type StoredRecord } from "../ledger/history.ts";
import {
  adjustmentFingerprint,
  adjustmentsOfPlayers,
  type FoundRecord,
  findAdjustments,
} from "../ledger/ledger-index.ts";
import type { PacedLedger } from "../ledger/paced-ledger.ts";
import type { Partition } from "../seasons/partition.ts";
import type { Season } from "../seasons/season.ts";

/** The records of whole histories that one request may hold in memory. */
export const HISTORY_LIMIT = 5_000_000;

interface Repeat {
  readonly receipt: Receipt;
  readonly season: SeasonEntry;
  readonly partition: number;
  readonly record: number;
}

/** A player's records up to `last`, oldest first. They go back at least as far as the events after `since` need. */
interface History {
  items: HistoryItem[];
  last: number;
  wanted: number;
  readonly since: number | undefined;
}

/** What has been asked for, each with its answer once that has been read. */
class Lookups {
  readonly records = new Map<number, Map<number, StoredRecord | undefined>>();
  /** For a record of another season, by stream and number: the id of its player. */
  readonly owners = new Map<number, Map<number, string | undefined>>();
  readonly histories = new Map<string, History>();
  readonly sought = new Map<number, Sought>();
  readonly byId = new Map<number, { id: string; found: FoundRecord[] | undefined }>();
  readonly byPlayer = new Map<number, LedgerRecord[] | undefined>();
  readonly others = new Map<string, { read: () => Promise<object>; value?: object }>();
}

/**
 * What one request has read from the ledger. Deciding is synchronous: it asks here, gets undefined for whatever is
 * missing, and that is noted. The request is then set aside until `fetch` has it, while other players' writes go on.
 */
export class LedgerReads {
  /** Most requests read nothing, so this is made on first use. */
  #lookups: Lookups | undefined;
  /** Answers that repeat a record of a partitioned season, whose version has yet to be looked up. */
  repeats: Repeat[] | undefined;
  /** The season's last adjusted version, when adjustments were last read. */
  #adjustedAt = -1;
  #historyRecords = 0;
  wanting = false;

  record(stream: number, number: number): StoredRecord | undefined {
    return this.#ask(inner(this.#asked.records, stream), number);
  }

  owner(stream: number, number: number): string | undefined {
    return this.#ask(inner(this.#asked.owners, stream), number);
  }

  /**
   * The records, oldest first, of a player whose last is `last`. With `since`, they may start later: anywhere before
   * the player's events after that time, and before any void that waited for one of those.
   */
  history(player: number, last: number, since?: number): readonly HistoryItem[] | undefined {
    const key = `${player} ${since}`;
    const history = this.#asked.histories.get(key) ?? { items: [], last: NO_RECORD, wanted: last, since };
    this.#asked.histories.set(key, history);
    history.wanted = last;
    return history.last === last ? history.items : this.#want();
  }

  /** The player's event with this id, or null if they have none. */
  forgotten(event: Omit<Sought, "searched" | "found">): StoredRecord | null | undefined {
    const known = this.#asked.sought.get(event.fingerprint);
    if (known && (known.player !== event.player || known.eventId !== event.eventId)) {
      throw new Refusal("conflict", "two events of this batch have one fingerprint; send them apart");
    }
    const sought = known ?? { ...event, searched: NO_RECORD, found: undefined };
    this.#asked.sought.set(event.fingerprint, sought);
    sought.last = event.last;
    return sought.found ?? (sought.searched === event.last ? null : this.#want());
  }

  /** The stored adjustments that have this id's fingerprint. */
  adjustments(season: Season, id: string): readonly FoundRecord[] | undefined {
    this.#forgetIfAdjusted(season);
    const key = adjustmentFingerprint(id, season.seed);
    if (!this.#asked.byId.has(key)) this.#asked.byId.set(key, { id, found: undefined });
    return this.#asked.byId.get(key)?.found ?? this.#want();
  }

  /** A player's stored adjustments, oldest first. */
  adjustmentsOf(season: Season, player: number): readonly LedgerRecord[] | undefined {
    this.#forgetIfAdjusted(season);
    return this.#ask(this.#asked.byPlayer, player);
  }

  /** Whatever `read` gives, which must be the same each time for one key. */
  once<T extends object>(key: string, read: () => Promise<T>): T | undefined {
    if (!this.#asked.others.has(key)) this.#asked.others.set(key, { read });
    return (this.#asked.others.get(key)?.value as T | undefined) ?? this.#want();
  }

  /** The first answer to a stored record, again. */
  repeat(season: SeasonEntry, partition: number, { record, version, number }: StoredRecord): Receipt {
    const receipt: Receipt = {
      status: "duplicate",
      season: { seasonId: season.seasonId, columns: season.rules.columns },
      version,
      score: scoreAfter(record),
      rank: undefined,
      banned: bannedAfter(record),
    };
    if (season.rules.partitions > 1) {
      this.repeats ??= [];
      this.repeats.push({ receipt, season, partition, record: number });
    }
    return receipt;
  }

  async fetch(ledger: PacedLedger, season: Season, { stream, records: end }: Partition): Promise<void> {
    this.wanting = false;
    await Promise.all(
      Array.from(this.#asked.others.values(), async (other) => {
        other.value ??= await other.read();
      }),
    );
    for (const [other, records] of this.#asked.records) {
      for (const [number, stored] of await readRecords(ledger, other, missing(records))) records.set(number, stored);
    }
    for (const [other, owners] of this.#asked.owners) await this.#fetchOwners(ledger, other, owners);
    await findForgotten(ledger, stream, [...this.#asked.sought.values()]);
    await this.#fetchHistories(ledger, stream);

    const ids = [...this.#asked.byId.values()].flatMap(({ id, found }) => (found ? [] : [id]));
    const byId = await findAdjustments(ledger, season.entry, season.seed, ids);
    for (const [key, wanted] of this.#asked.byId) wanted.found ??= byId.get(key);
    for (const [player, stored] of await adjustmentsOfPlayers(ledger, stream, missing(this.#asked.byPlayer), end)) {
      this.#asked.byPlayer.set(
        player,
        stored.map(({ record }) => record),
      );
    }
  }

  get #asked(): Lookups {
    this.#lookups ??= new Lookups();
    return this.#lookups;
  }

  #forgetIfAdjusted(season: Season): void {
    if (this.#adjustedAt === season.milestones.adjusted) return;
    this.#adjustedAt = season.milestones.adjusted;
    this.#asked.byId.clear();
    this.#asked.byPlayer.clear();
  }

  async #fetchHistories(ledger: PacedLedger, stream: number): Promise<void> {
    const walks = [...this.#asked.histories.values()].map((history) => {
      const newer: HistoryItem[] = [];
      const visit = (row: RowReader, index: number): boolean => {
        if (++this.#historyRecords > HISTORY_LIMIT) {
          throw new Refusal(
            "too_large",
            `this needs over ${HISTORY_LIMIT} records of its players' histories; send fewer at once`,
          );
        }
        const { kind, status, id, time, score, extras, adjustment, after } = row.record(index);
        newer.push({ kind, status, id, time, score, extras, adjustment });
        // Records that are added to those of an earlier fetch must join up with them.
        if (history.since === undefined || history.last !== NO_RECORD) return true;
        return row.newestEventAt > history.since || !after || after.awaitsVoid;
      };
      return { history, newer, next: history.wanted, stop: history.last, visit };
    });
    await follow(ledger, stream, walks);
    for (const { history, newer } of walks) {
      history.items = history.items.concat(newer.reverse());
      history.last = history.wanted;
    }
  }

  /** A player's id is on their first record. */
  async #fetchOwners(ledger: PacedLedger, stream: number, owners: Map<number, string | undefined>): Promise<void> {
    const walks = missing(owners).map((next) => {
      const visit = (row: RowReader, index: number): boolean => {
        if (row.previous(index) === NO_RECORD) owners.set(next, row.record(index).newPlayerId ?? "");
        return true;
      };
      return { next, stop: NO_RECORD, visit };
    });
    await follow(ledger, stream, walks);
  }

  #ask<T>(known: Map<number, T | undefined>, key: number): T | undefined {
    const value = known.get(key);
    if (value === undefined) known.set(key, undefined);
    return value ?? this.#want();
  }

  #want(): undefined {
    this.wanting = true;
    return undefined;
  }
}

function inner<T>(outer: Map<number, Map<number, T>>, key: number): Map<number, T> {
  const map = outer.get(key) ?? new Map<number, T>();
  outer.set(key, map);
  return map;
}

function missing(known: ReadonlyMap<number, unknown>): number[] {
  return [...known].flatMap(([key, value]) => (value === undefined ? [key] : []));
}
