/** Reads rows, and opens the blocks that some of them are in. A damaged block comes as its stub, which is a damaged row. */
import { setImmediate } from "node:timers/promises";
import type { Run } from "../sealing/block-format.ts";
import { fetchBlocks, runOf } from "../sealing/block-table.ts";
import {
  ENTRY_COLUMNS,
  ENTRY_HOLDING,
  type Entry,
  holdingKey,
  IS_STUB,
  isStub,
  KEY_HOLDING,
  leadingEntries,
  RECORDS_PER_BLOCK,
  type StoredEntry,
  standsFor,
  startOf,
  toEntry,
} from "../sealing/entries.ts";
import { type Database, limitTo, lookup, query, type SqlWork } from "../sql/database.ts";
import type { Lookups } from "../sql/lookups.ts";
import type { RowTexts, StoredRow } from "../store.ts";
import { readHeads } from "./append.ts";
import { asBuffer, HAS_ARRIVALS } from "./row-format.ts";

const FROM_RECORD = "FROM rankledger_ledger WHERE stream = $1 AND first_record >= $2 ORDER BY first_record";
const ENTRIES_FROM = `SELECT ${ENTRY_COLUMNS} ${FROM_RECORD} ${limitTo("$3")}`;
const CACHED_BLOCKS = 32;
const ENTRIES_TO_SPARE = 1.5;
/** Decoding this much takes a few milliseconds, after which other work gets a turn. */
const RECORDS_PER_TURN = 8192;
/** A row's hashes and objects cost as much as this many records. */
const ROW_WEIGHT = 4;
const SAMPLED_EVERY = 8;

/** The rows of each entry. Undefined if the read must start again. */
type Open = (entries: readonly Entry[]) => Promise<(readonly StoredRow[])[] | undefined>;

export class LedgerRows {
  readonly #database: Database;
  readonly #lookups: Lookups;
  /** By stream and checksum, the least recently used first. A block's bytes are read each time, so none is ever stale. */
  readonly #decoded = new Map<string, Run>();
  /** By stream, how many entries its next read asks for first. One stub may stand for all the rows that a read wants. */
  readonly #entriesNeeded = new Map<number, number>();

  constructor(database: Database, lookups: Lookups) {
    this.#database = database;
    this.#lookups = lookups;
  }

  from(stream: number, from: number, limit: number): Promise<StoredRow[]> {
    return this.#read(async (open) => {
      const asked = Math.min(limit, this.#entriesNeeded.get(stream) ?? limit);
      this.#entriesNeeded.delete(stream);
      const found = await this.#lookups.find<StoredEntry>(ENTRIES_FROM, stream, from, asked);
      const entries = found.map(toEntry).sort((a, b) => a.row.first - b.row.first);
      if (asked === limit && !entries.some(({ row }) => isStub(row))) return entries.map(({ row }) => row);
      const rows: StoredRow[] = [];
      while (entries.length > 0 && rows.length < limit) {
        const opened = await open(entries.splice(0, leadingEntries(entries, from, limit - rows.length).length));
        if (!opened) return undefined;
        for (const own of opened) for (const row of own) if (row.first >= from && rows.length < limit) rows.push(row);
      }
      if (rows.length < limit) return found.length === asked && asked < limit ? undefined : rows;
      if (this.#entriesNeeded.size === CACHED_BLOCKS) this.#entriesNeeded.clear();
      this.#entriesNeeded.set(stream, Math.ceil(ENTRIES_TO_SPARE * (found.length - entries.length)));
      return rows;
    });
  }

  async arrivals(stream: number, from: number, limit: number): Promise<RowTexts[]> {
    const place = this.#database.dialect === "postgres" ? "position($4 in personal)" : "instr(personal, $4)";
    const columns = `first_record, CASE WHEN ${IS_STUB} THEN 1 ELSE 0 END, CASE WHEN ${place} > 0 THEN personal END`;
    const sql = `SELECT ${columns} ${FROM_RECORD} ${limitTo("$3")}`;
    const found = await this.#database.read(
      query<[number, number, Uint8Array | null]>(sql, stream, from, limit, HAS_ARRIVALS),
    );
    if (found.some(([, isSealed]) => isSealed)) return this.from(stream, from, limit);
    return found.map(([first, , personal]) => ({ first, personal: personal ?? new Uint8Array() }));
  }

  holding(stream: number, records: readonly number[]): Promise<StoredRow[]> {
    return this.#read(async (open) => {
      const groups = await this.#groupsOf(stream, records);
      const opened = await open(groups.map(({ entry }) => entry));
      if (!opened) return undefined;
      const held = groups.flatMap(({ records }, i) =>
        records.flatMap((record) => opened[i].findLast((row) => startOf(row) <= record) ?? []),
      );
      return held.filter((row, i) => row.first !== held[i - 1]?.first);
    });
  }

  firstAfter(stream: number, field: "version" | "committedAt", bound: number): Promise<StoredRow[]> {
    return this.#read(async (open) => {
      const from = await this.#database.read(search(stream, field === "version" ? field : "committed_at", bound));
      const found = from === undefined ? [] : await this.#lookups.find<StoredEntry>(ENTRIES_FROM, stream, from, 1);
      if (found.length === 0) return [];
      // There is none if a repair has opened the block meanwhile.
      const row = (await open(found.map(toEntry)))?.[0].find((row) => row[field] > bound);
      return row && [row];
    });
  }

  /** Each entry's rows, or only its stub if its block is damaged or has just been replaced. */
  async #open(entries: readonly Entry[]): Promise<(readonly StoredRow[])[]> {
    if (!entries.some(({ row }) => isStub(row))) return entries.map(({ row }) => [row]);
    const blocks = await this.#database.read(fetchBlocks(entries));
    const opened: (readonly StoredRow[])[] = [];
    let weight = 0;
    for (const entry of entries) {
      if (weight >= RECORDS_PER_TURN) weight = await setImmediate().then(() => 0);
      const block = blocks.get(entry);
      const run = block && this.#decode(entry, block);
      // As with plain rows, the first is checked against the row that is stored before it.
      opened.push(run?.rows.with(0, { ...run.rows[0], parentHash: entry.row.parentHash }) ?? [entry.row]);
      if (run) weight += RECORDS_PER_BLOCK + ROW_WEIGHT * run.rows.length;
    }
    return opened;
  }

  #decode(entry: Entry, block: Uint8Array): Run | undefined {
    const key = nameOf(entry);
    const run = this.#decoded.get(key) ?? runOf(entry, block);
    if (!run || !standsFor(entry.row, run)) return undefined;
    this.#decoded.delete(key);
    this.#decoded.set(key, run);
    if (this.#decoded.size > CACHED_BLOCKS) this.#decoded.delete(this.#decoded.keys().next().value as string);
    return run;
  }

  /**
   * A block is read after its stub, and may have been replaced in between. The read then starts again, so that its rows
   * are those of one moment. A stub that fails twice has not been replaced: its block is damaged.
   */
  async #read(attempt: (open: Open) => Promise<StoredRow[] | undefined>): Promise<StoredRow[]> {
    let failed: Set<string> | undefined;
    const open: Open = async (entries) => {
      const opened = await this.#open(entries);
      const news = entries.filter((entry, i) => isStub(opened[i][0]) && !failed?.has(nameOf(entry)));
      if (news.length === 0) return opened;
      failed = new Set([...(failed ?? []), ...news.map(nameOf)]);
      return undefined;
    };
    for (;;) {
      const rows = await attempt(open);
      if (rows) return rows;
    }
  }

  /** The entries that hold these records, in order. */
  async #groupsOf(stream: number, records: readonly number[]): Promise<Group[]> {
    if (records.length !== 1) return this.#database.read(groupsOf(stream, records));
    const found = await this.#lookups.find<StoredEntry>(ENTRY_HOLDING, ...holdingKey(stream, records[0]));
    return found.map((stored) => ({ entry: toEntry(stored), records }));
  }
}

interface Group {
  readonly entry: Entry;
  readonly records: readonly number[];
}

function nameOf({ stream, row }: Entry): string {
  return `${stream} ${asBuffer(row.personal).toString("latin1")}`;
}

/** The keys alone tell which records share an entry, so no entry is fetched twice. */
function* groupsOf(stream: number, records: readonly number[]): SqlWork<Group[]> {
  const sorted = records.toSorted((a, b) => a - b);
  const keys = yield* keysHolding(stream, sorted);
  const runs: { key: number; records: number[] }[] = [];
  for (const [i, key] of keys.entries()) {
    if (key === null) continue;
    if (runs.at(-1)?.key !== key) runs.push({ key, records: [] });
    runs[runs.length - 1].records.push(sorted[i]);
  }
  const entriesHolding = (numbers: readonly number[]): SqlWork<StoredEntry[][]> =>
    lookup<StoredEntry>(
      ENTRY_HOLDING,
      numbers.map((number) => holdingKey(stream, number)),
    );
  const found = yield* entriesHolding(runs.map(({ key }) => key));
  const groups = runs.flatMap(({ records }, i) => found[i].map((one) => ({ entry: toEntry(one), records })));
  if (groups.every(({ entry, records }) => startOf(entry.row) <= records[0])) return groups;
  // A repair has opened a block between the steps.
  const each = yield* entriesHolding(sorted);
  return sorted.flatMap((record, i) => each[i].map((one) => ({ entry: toEntry(one), records: [record] })));
}

/** A sample of the records goes first. Those that lie between two of one entry need no lookup of their own. */
function* keysHolding(stream: number, sorted: readonly number[]): SqlWork<(number | null)[]> {
  const keys = sorted.map((): number | null | undefined => undefined);
  function* find(places: readonly number[]): SqlWork<void> {
    const asked = places.map((i) => holdingKey(stream, sorted[i]));
    const found = yield* lookup<[number | null]>(`SELECT ${KEY_HOLDING} AS held_by`, asked);
    for (const [i, [[key]]] of found.entries()) keys[places[i]] = key;
  }
  const last = sorted.length - 1;
  const sampleAfter = (i: number): number => Math.min(last, i - (i % SAMPLED_EVERY) + SAMPLED_EVERY);
  const isDense = last >= SAMPLED_EVERY && sorted[last] - sorted[0] < last * RECORDS_PER_BLOCK;
  if (isDense) {
    yield* find([...sorted.keys()].filter((i) => i % SAMPLED_EVERY === 0 || i === last));
    for (let i = 1; i < last; i++)
      if (keys[i] === undefined && keys[i - 1] === keys[sampleAfter(i)]) keys[i] = keys[i - 1];
  }
  yield* find([...sorted.keys()].filter((i) => keys[i] === undefined));
  return keys as (number | null)[];
}

/** The record from which on entries are past a bound. A binary search spares every append a second index. */
function* search(stream: number, column: "version" | "committed_at", bound: number): SqlWork<number | undefined> {
  const probe = `SELECT first_record, ${column} ${FROM_RECORD} LIMIT 1`;
  const [head] = yield* readHeads([stream]);
  let low = 0;
  let high = head?.row.first ?? -1;
  let answer: number | undefined;
  while (low <= high) {
    const middle = low + Math.floor((high - low) / 2);
    const [found] = yield* query<[number, number]>(probe, stream, middle);
    if (!found) return undefined;
    if (found[1] > bound) [answer, high] = [middle, middle - 1];
    else low = found[0] + 1;
  }
  return answer;
}
