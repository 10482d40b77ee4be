/** Looks in the ledger for events that the duplicate table has forgotten. Only fingerprints are read, until one matches. */

import { RowReader } from "../../store/ledger/row-reader.ts";
import { follow, type StoredRecord, storedAt, type Walk } from "../ledger/history.ts";
import type { PacedLedger } from "../ledger/paced-ledger.ts";

export interface Sought {
  readonly player: number;
  readonly eventId: string;
  readonly fingerprint: number;
  /** No row that was written before an event of this time existed can hold it. */
  readonly notBefore: number;
  /** It can only be among this many of the player's newest events. */
  readonly depth: number;
  /** The player's last record. */
  last: number;
  /** Their records up to this one have been searched. */
  searched: number;
  found: StoredRecord | undefined;
}

/** Fewer than this are not worth reading ahead for. */
const MANY = 32;
const ROWS_PER_READ = 8;

/**
 * Old events mostly come back in the order that they were first written. So one is found through its player's history,
 * and the rows after it are tried for the rest. Whatever that leaves is found by walking each player's history.
 */
export async function findForgotten(ledger: PacedLedger, stream: number, all: readonly Sought[]): Promise<void> {
  const open = (): Sought[] => all.filter((sought) => !sought.found && sought.searched < sought.last);
  for (let left = open(), misses = 0; left.length >= MANY && misses < 3; ) {
    await walk(ledger, stream, [left[0]]);
    if (left[0].found) await readAhead(ledger, stream, left[0].found.number, left);
    const before = left.length;
    left = open();
    if (before - left.length < MANY) misses++;
  }
  await walk(ledger, stream, open());
}

function byFingerprint(all: readonly Sought[]): Map<number, Sought> {
  return new Map(all.map((sought) => [sought.fingerprint, sought]));
}

/** Whether this record is one that was sought. */
function match(wanted: ReadonlyMap<number, Sought>, row: RowReader, index: number): boolean {
  const sought = wanted.get(row.fingerprint(index));
  if (!sought || sought.found || row.player(index) !== sought.player || row.kind(index) !== "event") return false;
  const stored = storedAt(row, index);
  if (stored.record.id === sought.eventId) sought.found = stored;
  return sought.found !== undefined;
}

async function readAhead(ledger: PacedLedger, stream: number, from: number, all: readonly Sought[]): Promise<void> {
  const wanted = byFingerprint(all);
  const pause = ledger.pacer.start();
  let rows = await ledger.rowsHolding(stream, [from]);
  for (let reads = 0, hits = 0; rows.length > 0 && (hits > 0 || reads < 2); reads++) {
    const readers = rows.map((row) => new RowReader(stream, row));
    hits = 0;
    for (const row of readers) for (let index = 0; index < row.count; index++) hits += +match(wanted, row, index);
    await pause();
    rows = await ledger.rows(stream, readers[readers.length - 1].end, ROWS_PER_READ);
  }
}

async function walk(ledger: PacedLedger, stream: number, all: readonly Sought[]): Promise<void> {
  const wanted = byFingerprint(all);
  const walks = new Map<number, Walk & { left: number; notBefore: number; depth: number }>();
  for (const { player, last, searched, notBefore, depth } of all) {
    const known = walks.get(player);
    const own = {
      next: Math.max(last, known?.next ?? last),
      stop: Math.min(searched, known?.stop ?? searched),
      notBefore: Math.min(notBefore, known?.notBefore ?? notBefore),
      depth: Math.max(depth, known?.depth ?? depth),
      left: (known?.left ?? 0) + 1,
      visit(row: RowReader, index: number): boolean {
        if (match(wanted, row, index)) own.left--;
        if (row.kind(index) === "event") own.depth--;
        return own.left > 0 && own.depth > 0 && row.newestEventAt >= own.notBefore;
      },
    };
    walks.set(player, own);
  }
  await follow(ledger, stream, [...walks.values()]);
  for (const sought of all) sought.searched = sought.last;
}
