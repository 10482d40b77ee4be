/**
 * Mends a store's ledger from a backup: it scans every season, reads the backup once, and then writes. A row is only ever
 * replaced by its own original bytes, so servers may run meanwhile, and a repair that is cut short can be run again.
 */
import { Catalog, SEASON, seasonKey, streamsOf } from "../../engine/index.ts";
import type { BoardEntry } from "../../rules/seasons/board.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { boardOf } from "../../rules/seasons/season-id.ts";
import { absentIndexEntries, addIndexEntries, changeRows, type RowChange } from "../../store/ledger/mending.ts";
import { sameHash } from "../../store/ledger/row-format.ts";
import type { SqlStore } from "../../store/sql-store.ts";
import { repairNotice } from "./notice.ts";
import { type Originals, readOriginals, type StreamOriginals } from "./originals.ts";
import { type Plan, planStream } from "./plan.ts";
import { isBroken, type RecordSpan, type StreamScan, scanStream } from "./scan.ts";
import { Tombstones } from "./tombstones.ts";

export interface RepairFinding {
  readonly seasonId: string;
  readonly stream: number;
  /** Whether it was mended, or in a dry run would be. */
  readonly mended: boolean;
  readonly what: string;
}

export interface RepairReport {
  readonly seasons: number;
  readonly findings: readonly RepairFinding[];
}

type Season = Pick<SeasonEntry, "seasonId" | "boardId"> & { readonly streams: readonly number[] };

const NO_PLAN: Plan = { changes: [], withheld: [] };

export async function repairLedger(
  store: SqlStore,
  backup: AsyncIterable<Uint8Array>,
  dryRun: boolean,
): Promise<RepairReport> {
  const secret = (await store.documents.get("install", "secret"))?.body;
  if (!secret) throw new Error("The store is empty. To load a backup into it, use `rankledger restore`.");
  const tombstones = await Tombstones.read(store.documents, secret);
  const seasons = await listSeasons(store);
  const scans = new Map<number, StreamScan>();
  for (const { streams } of seasons) for (const stream of streams) scans.set(stream, await scanStream(store, stream));

  const originals = await readOriginals(backup, scans, new Set(seasons.map(({ boardId }) => boardId)), tombstones);
  if (originals.secret !== secret) throw new Error("The backup is of another installation.");
  if ((await Tombstones.read(store.documents, secret)).hasMoreThan(tombstones))
    throw new Error("A player was erased while the backup was being read. Nothing was changed: run it again.");

  // Rows that are newer than the catalog would lack the seasons, bans and snapshots that came with them.
  const mayExtend = originals.revision <= (await store.documents.latestRevision());
  const repair = new Repair(store, scans, originals, { dryRun, mayExtend });
  try {
    for (const season of seasons) await repair.mend(season);
  } finally {
    if (repair.changed.size > 0) await store.documents.write([repairNotice([...repair.changed])]);
  }
  return { seasons: seasons.length, findings: repair.findings };
}

async function listSeasons(store: SqlStore): Promise<Season[]> {
  const seasons: Season[] = [];
  for await (const page of new Catalog(store.documents, 0).pages(SEASON)) {
    for (const { body } of page) {
      const entry = JSON.parse(body as string) as SeasonEntry;
      seasons.push({ seasonId: entry.seasonId, boardId: entry.boardId, streams: streamsOf(entry) });
    }
  }
  return seasons;
}

class Repair {
  readonly findings: RepairFinding[] = [];
  /** The seasons that were written to, by their own streams. */
  readonly changed = new Set<number>();
  readonly #store: SqlStore;
  readonly #scans: ReadonlyMap<number, StreamScan>;
  readonly #originals: Originals;
  readonly #options: { readonly dryRun: boolean; readonly mayExtend: boolean };

  constructor(
    store: SqlStore,
    scans: ReadonlyMap<number, StreamScan>,
    originals: Originals,
    options: { readonly dryRun: boolean; readonly mayExtend: boolean },
  ) {
    this.#store = store;
    this.#scans = scans;
    this.#originals = originals;
    this.#options = options;
  }

  /** Partitions come first, so that no mended manifest names rows that are not there yet. */
  async mend(season: Season): Promise<void> {
    if (!(await this.#exists(season))) return;
    const [main, ...partitions] = season.streams;
    const { partitionEnds } = this.#scans.get(main) as StreamScan;
    for (const [i, stream] of partitions.entries()) await this.#mendStream(season, stream, partitionEnds[i] ?? 0);
    await this.#mendStream(season, main, 0);
    if (this.#options.mayExtend) await this.#mendBoardIndex(season);
  }

  async #mendBoardIndex({ seasonId, boardId, streams: [stream] }: Season): Promise<void> {
    const { database } = this.#store;
    const lost = await absentIndexEntries(database, boardId, this.#originals.boardIndexEntries.get(stream) ?? []);
    if (lost.length === 0) return;
    if (!this.#options.dryRun) await addIndexEntries(database, boardId, lost);
    this.findings.push({ seasonId, stream, mended: true, what: `${lost.length} mark(s) of spent ids were missing` });
  }

  /** What has been deleted loses its rows a few at a time, which is no damage. */
  async #exists(season: Season): Promise<boolean> {
    const { documents } = this.#store;
    const [board, stored] = await Promise.all([
      documents.get("board", boardOf(season.seasonId)),
      documents.get(SEASON, seasonKey(season)),
    ]);
    if (!board?.body || !stored?.body || (JSON.parse(board.body) as BoardEntry).id !== season.boardId) return false;
    return (JSON.parse(stored.body) as SeasonEntry).stream === season.streams[0];
  }

  /** `namedEnd` is how far another stream says that this one goes. */
  async #mendStream({ seasonId, streams }: Season, stream: number, namedEnd: number): Promise<void> {
    const store = this.#store;
    const { dryRun, mayExtend } = this.#options;
    const report = (mended: boolean, what: string): number => this.findings.push({ seasonId, stream, mended, what });
    const before = this.#scans.get(stream) as StreamScan;
    const originals = this.#originals.streams.get(stream);
    const plan = originals?.rows.length ? await planStream(store, stream, before, originals, mayExtend) : NO_PLAN;
    const made = dryRun ? plan.changes : plan.changes.slice(0, await changeRows(store.database, stream, plan.changes));
    const after = plan.changes.length > 0 ? await scanStream(store, stream, dryRun ? made : []) : before;
    if (!dryRun) await addIndexEntries(store.database, stream, after.lostIndexEntries);
    if (!dryRun && made.length > 0) this.changed.add(streams[0]);

    for (const change of made) report(true, describeChange(change));
    if (after.lostIndexEntries.length > 0) report(true, `${after.lostIndexEntries.length} index mark(s) were missing`);
    const cause = (span: RecordSpan): string => causeOf(span, plan, originals);
    for (const span of after.broken) report(false, `${describeSpan(span)} are damaged or missing: ${cause(span)}`);
    for (const from of after.wrongTexts.keys()) {
      if (isBroken(after, from)) continue;
      report(false, `the texts of the row at record ${from} are damaged: ${cause({ from, to: from + 1 })}`);
    }
    const tail = { from: after.end, to: Infinity };
    if (isBroken(after, after.end)) return;
    if (originals && (await this.#wentAnotherWay(stream, after, originals)))
      report(false, "the backup has rows that the ledger lost, and newer ones have taken their place");
    else if (after.end < Math.max(namedEnd, (originals?.last.first ?? -1) + 1))
      report(
        false,
        `${describeSpan(tail)} are missing: ${mayExtend ? cause(tail) : "the backup is newer than the store"}`,
      );
  }

  async #wentAnotherWay(stream: number, scan: StreamScan, { last, rows }: StreamOriginals): Promise<boolean> {
    if (last.first >= scan.end) {
      const next = rows.find(({ end }) => end > scan.end);
      return next !== undefined && (next.first !== scan.end || !sameHash(next.parentHash, scan.lastHash));
    }
    if (isBroken(scan, last.first)) return false;
    const [stored] = await this.#store.ledger.rowsHolding(stream, [last.first]);
    return !sameHash(stored?.hash, last.hash);
  }
}

function describeChange({ old, row }: RowChange): string {
  if (!row) return `the row at record ${old.first} was a misfiled copy of another`;
  return `the row at record ${row.first} was ${old ? "damaged" : "missing"}`;
}

function describeSpan({ from, to }: RecordSpan): string {
  return to === Infinity ? `the records from ${from} on` : `the records from ${from} to ${to - 1}`;
}

function causeOf({ from, to }: RecordSpan, { withheld }: Plan, originals: StreamOriginals | undefined): string {
  if (withheld.some((first) => first >= from && first < to))
    return "the backup's copy has the texts of a player who has since been erased";
  return originals && originals.last.first >= from
    ? "the backup has no copy that agrees with the hash chain"
    : "they are newer than the backup";
}
