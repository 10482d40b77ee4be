/**
 * Decides which of a stream's rows to take from a backup. A row is taken only if the stream itself vouches for it:
 *
 *     its facts    the stored row has the same hash, or the next row's hash follows from this one's
 *     its texts    they have the digest that the row was written with, or that the last erasure left it with
 *
 * Rows that are lost from the end have no later row to vouch for them. They must follow from the last that is left.
 */
import type { RowChange } from "../../store/ledger/mending.ts";
import { chainHash, sameHash, sha256 } from "../../store/ledger/row-format.ts";
import { RowReader } from "../../store/ledger/row-reader.ts";
import type { SqlStore } from "../../store/sql-store.ts";
import type { LedgerRow } from "../../store/store.ts";
import type { Original, StreamOriginals } from "./originals.ts";
import { hex, isBroken, type Rewrite, type StreamScan, scanStream } from "./scan.ts";

export interface Plan {
  /** In the order of their rows. */
  readonly changes: RowChange[];
  /** The first records of rows that were left out, since the backup has texts in them of a player who is now erased. */
  readonly withheld: number[];
}

/** `mayExtend` says whether rows may be added past the stream's end. */
export async function planStream(
  store: SqlStore,
  stream: number,
  scan: StreamScan,
  originals: StreamOriginals,
  mayExtend: boolean,
): Promise<Plan> {
  const rowAt = async (first: number): Promise<LedgerRow | undefined> =>
    (await store.ledger.rowsHolding(stream, [first])).find((row) => row.first === first);
  const vouched = await vouchedRows(scan, originals.rows, rowAt, mayExtend);
  const strays = await strayRows(scan, vouched, rowAt);
  // Rows that were unreadable may hold erasures' notes.
  const { rewrites } = vouched.length > 0 ? await scanStream(store, stream, [...vouched, ...strays]) : scan;

  const needed = [...vouched];
  for (const row of originals.rows) {
    if (!scan.wrongTexts.has(row.first) || isBroken(scan, row.first) || row.first >= scan.end) continue;
    const old = await rowAt(row.first);
    // A row that differs from what the scan saw has been rewritten by an erasure since.
    const seen = old && digestOf(old.personal) === (scan.wrongTexts.get(row.first) ?? hex(old.digest));
    if (seen && sameHash(old.hash, row.hash)) needed.push({ old, row });
  }

  const plan: Plan = { changes: [], withheld: [] };
  const appended: RowChange[] = [];
  let appendsWhole = true;
  for (const { old, row } of needed.sort((a, b) => a.row.first - b.row.first)) {
    const personal = rightTexts(stream, row, old, rewrites.get(row.first) ?? []);
    const mended = personal && { ...row, personal };
    const leaks = mended && personal !== old?.personal && holdsErasedTexts(stream, mended, originals.erasedUpTo);
    const extending = !old && row.first >= scan.end && !isBroken(scan, row.first);
    if (leaks) plan.withheld.push(row.first);
    if (!mended || leaks) appendsWhole &&= !extending;
    else if (!old || !isSameRow(old, mended)) (extending ? appended : plan.changes).push({ old, row: mended });
  }
  // Half of a lost end would turn a stream that reads into one that does not.
  return { changes: plan.changes.concat(strays, appendsWhole ? appended : []), withheld: plan.withheld };
}

interface Vouched {
  readonly old: LedgerRow | undefined;
  readonly row: Original;
}

type RowAt = (first: number) => Promise<LedgerRow | undefined>;

/** Goes from the last row back, since each row that is vouched for vouches for the one before it. */
async function vouchedRows(
  scan: StreamScan,
  originals: readonly Original[],
  rowAt: RowAt,
  mayExtend: boolean,
): Promise<Vouched[]> {
  const rows = originals.filter((row) => row.first >= scan.end || isBroken(scan, row.first));
  const extending = mayExtend && (await continuesEnd(scan, rows, rowAt));
  const vouched: Vouched[] = [];
  for (const row of rows.toReversed()) {
    const old = await rowAt(row.first);
    const later = vouched.at(-1)?.row;
    const next = later?.first === row.end ? later : await rowAt(row.end);
    const isOriginal =
      (extending && row.first >= scan.end) ||
      (old && (sameHash(old.hash, row.hash) || sameHash(chainHash(row.parentHash, old.digest, old.facts), row.hash))) ||
      (next && sameHash(chainHash(row.hash, next.digest, next.facts), next.hash));
    if (isOriginal) vouched.push({ old, row });
  }
  return vouched.reverse();
}

/** Whether the backup goes on from the last sound row, in whole commits, and what is stored there is of the same history. */
async function continuesEnd(scan: StreamScan, rows: readonly Original[], rowAt: RowAt): Promise<boolean> {
  const tail = rows.filter((row) => row.first >= scan.end);
  if (tail[0]?.first !== scan.end || !sameHash(tail[0].parentHash, scan.lastHash)) return false;
  if (!tail.every((row, i) => (i + 1 < tail.length ? tail[i + 1].first === row.end : row.endsCommit))) return false;
  const [hashes, times] = [new Set(tail.map(({ hash }) => hex(hash))), new Map(tail.map((row) => [row.first, row]))];
  for (const [first, hash] of scan.unsound) {
    if (first < scan.end || hashes.has(hex(hash))) continue;
    if (!times.has(first) || (await rowAt(first))?.committedAt !== times.get(first)?.committedAt) return false;
  }
  return true;
}

/** A row whose number was damaged lies at another place than its own, with its hash. */
async function strayRows(scan: StreamScan, vouched: readonly Vouched[], rowAt: RowAt): Promise<RowChange[]> {
  const hashes = new Set(vouched.map(({ row }) => hex(row.hash)));
  const places = new Set(vouched.map(({ row }) => row.first));
  const strays: RowChange[] = [];
  for (const [first, hash] of scan.unsound) {
    const old = hashes.has(hex(hash)) && !places.has(first) ? await rowAt(first) : undefined;
    if (old) strays.push({ old });
  }
  return strays;
}

/** The stored texts if they are right, or else the backup's, with every later erasure made again. */
function rightTexts(
  stream: number,
  row: Original,
  old: LedgerRow | undefined,
  rewrites: readonly Rewrite[],
): Uint8Array | undefined {
  const digests = [hex(row.digest), ...rewrites.map(({ digest }) => digest)];
  if (old && digestOf(old.personal) === digests.at(-1)) return old.personal;
  let { personal } = row;
  const done = digests.lastIndexOf(digestOf(personal));
  if (done < 0) return undefined;
  for (const { standIns } of rewrites.slice(done)) {
    personal = new RowReader(stream, { ...row, personal }).personalWithout(standIns);
  }
  return digestOf(personal) === digests.at(-1) ? personal : undefined;
}

/** A player may come back after an erasure, with records that are later than it. */
function holdsErasedTexts(stream: number, row: Original, erasedUpTo: ReadonlyMap<number, number>): boolean {
  return new RowReader(stream, row).records().some(({ player, erased, time }) => {
    const upTo = erasedUpTo.get(player);
    return upTo !== undefined && !erased && Math.min(time, row.committedAt) <= upTo;
  });
}

function isSameRow(a: LedgerRow, b: LedgerRow): boolean {
  const parts = ["hash", "digest", "facts", "personal"] as const;
  return (
    a.version === b.version && a.committedAt === b.committedAt && parts.every((part) => sameHash(a[part], b[part]))
  );
}

function digestOf(personal: Uint8Array): string {
  return hex(sha256(personal));
}
