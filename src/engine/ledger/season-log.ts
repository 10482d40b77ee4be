/** Reads a season's ledger as a sequence of versions, whether it is one stream or a stream of manifests over several. */

import type { LedgerRecord } from "../../rules/scores/record.ts";
import type { Note, Opening } from "../../rules/seasons/lifecycle.ts";
import { bytesOfHash, type CommitHeader, idOf } from "../../store/ledger/row-format.ts";
import { Damage, RowReader } from "../../store/ledger/row-reader.ts";
import type { RowId, StoredRow } from "../../store/store.ts";
import type { ReadonlyLedger } from "./paced-ledger.ts";

/** The end of a stream, or of a prefix of it. */
export interface Head {
  readonly records: number;
  readonly row: RowId | undefined;
}

export const NO_HEAD: Head = { records: 0, row: undefined };

export interface StreamCommit extends CommitHeader {
  readonly first: number;
  readonly records: readonly LedgerRecord[];
  readonly opening?: Opening;
  readonly note?: Note;
  readonly head: Head;
  /** Rows whose personal part is not the one they were written with, each with its digest now (hex). */
  readonly rewritten?: readonly (readonly [first: number, digest: string])[];
  /** Release 0.1.0 wrote it: see misread-segments.ts. */
  readonly mayMisreadSegments?: boolean;
}

/** One version: the commit of the season's own stream, and what it adds to each partition. */
export interface SeasonCommit {
  readonly main: StreamCommit;
  readonly batches: readonly { readonly partition: number; readonly commit: StreamCommit }[];
}

export interface Position {
  readonly version: number;
  readonly main: Head;
  readonly partitions: readonly Head[];
}

export function startOf(season: Opening): Position {
  return { version: 0, main: NO_HEAD, partitions: Array.from({ length: season.rules.partitions }, () => NO_HEAD) };
}

export function isPartitioned(season: Opening): boolean {
  return season.rules.partitions > 1;
}

export function partitionsOf(season: Opening): number[] {
  return Array.from({ length: season.rules.partitions }, (_, number) => number);
}

export function partitionStream(season: Opening, partition: number): number {
  return isPartitioned(season) ? season.stream + 1 + partition : season.stream;
}

/** All of a season's streams. */
export function streamsOf(season: Opening): number[] {
  return Array.from({ length: isPartitioned(season) ? season.rules.partitions + 1 : 1 }, (_, i) => season.stream + i);
}

export function headAfter(stream: number, row: StoredRow): Head {
  return { records: new RowReader(stream, row).end, row: idOf(row) };
}

export function manifestItem({ records, row }: Head): [records: number, hash: string] {
  return [records, row ? bytesOfHash(row).toString("base64") : ""];
}

/** A manifest does not say where the last row starts, so this head can be read on from, but not appended to. */
export function headOfItem([records, hash]: readonly [records: number, hash: string]): Head {
  return records === 0 ? NO_HEAD : { records, row: idOf({ first: records - 1, hash: Buffer.from(hash, "base64") }) };
}

/** The whole commits of a stream after a head, up to record `end`. Every row is checked against the hash chain. */
export async function* streamCommits(
  ledger: ReadonlyLedger,
  stream: number,
  after: Head,
  end = Infinity,
): AsyncGenerator<StreamCommit, undefined> {
  let head = after;
  let parentHash: Uint8Array | undefined = after.row && bytesOfHash(after.row);
  let first = after.records;
  let records: LedgerRecord[] = [];
  let rewritten: [number, string][] | undefined;
  for (let limit = 8; head.records < end; limit = Math.min(limit * 2, 64)) {
    const rows = await ledger.rows(stream, head.records, limit);
    for (const row of rows) {
      if (row.first !== head.records)
        throw new Damage(`the ledger row at record ${head.records} of stream ${stream} is missing`);
      const reader = new RowReader(stream, { ...row, parentHash });
      parentHash = row.hash;
      if (reader.changedDigest) rewritten = [...(rewritten ?? []), [row.first, reader.changedDigest]];
      for (let index = 0; index < reader.count; index++) records.push(reader.record(index));
      head = { records: reader.end, row: idOf(row) };
      if (!reader.endsCommit) continue;
      const { version, committedAt, newestEventAt, wideBans, texts, mayMisreadSegments } = reader;
      const { note, opening } = texts;
      yield {
        stream,
        version,
        committedAt,
        newestEventAt,
        wideBans,
        first,
        records,
        opening,
        note,
        head,
        rewritten,
        mayMisreadSegments,
      };
      if (head.records >= end) return;
      [first, records, rewritten] = [head.records, [], undefined];
    }
    if (rows.length < limit) break;
  }
  if (records.length > 0) throw new Damage(`stream ${stream} ends in the middle of the commit at record ${first}`);
}

/**
 * The season's versions after a position. `known` are partitions' commits that need not be read back. The commits of a
 * partition that `reads` says no to are left out.
 */
export async function* seasonCommits(
  ledger: ReadonlyLedger,
  season: Opening,
  after: Position,
  known: readonly StreamCommit[] = [],
  reads: (partition: number) => boolean = () => true,
): AsyncGenerator<SeasonCommit, undefined> {
  const heads = [...after.partitions];
  const open = new Map<number, AsyncGenerator<StreamCommit, undefined>>();
  /** A partition is read on from one manifest to the next, until what was read of it runs out. */
  const nextOf = async (partition: number): Promise<StreamCommit | undefined> => {
    const commit = (await open.get(partition)?.next())?.value;
    if (commit) return commit;
    open.set(partition, streamCommits(ledger, partitionStream(season, partition), heads[partition]));
    return (await open.get(partition)?.next())?.value;
  };
  for await (const main of streamCommits(ledger, season.stream, after.main)) {
    if (!isPartitioned(season)) {
      yield { main, batches: [{ partition: 0, commit: main }] };
      continue;
    }
    const batches = [];
    for (const [partition, [records, hash]] of (main.note?.type === "manifest" ? main.note.heads : []).entries()) {
      if (!reads(partition)) continue;
      const stream = partitionStream(season, partition);
      const inHand = known.find(
        (one) => one.stream === stream && one.first === heads[partition].records && one.head.records === records,
      );
      if (inHand) open.delete(partition);
      while (heads[partition].records < records) {
        const commit = inHand ?? (await nextOf(partition));
        if (!commit) break;
        batches.push({ partition, commit });
        heads[partition] = commit.head;
      }
      if (`${manifestItem(heads[partition])}` !== `${[records, hash]}`) {
        throw new Damage(
          `partition ${partition} of ${season.seasonId} lacks the commit that version ${main.version} names`,
        );
      }
    }
    yield { main, batches };
  }
}

/** The position at a version that exists. */
export async function positionAt(
  ledger: ReadonlyLedger,
  season: Opening,
  version: number,
  newest: Position,
): Promise<Position> {
  if (version === 0) return startOf(season);
  if (version >= newest.version) return newest;
  const headBefore = async (stream: number, records: number): Promise<Head> =>
    records === 0 ? NO_HEAD : headAfter(stream, (await ledger.rowsHolding(stream, [records - 1]))[0]);
  if (!isPartitioned(season)) {
    const next = await ledger.firstRowAfter(season.stream, { version });
    const main = await headBefore(season.stream, next?.first ?? newest.main.records);
    return { version, main, partitions: [main] };
  }
  // In a stream of manifests, each version takes one record number.
  let partitions = startOf(season).partitions;
  for (let record = version - 1; record >= 0; record--) {
    const { note } = new RowReader(season.stream, (await ledger.rowsHolding(season.stream, [record]))[0]).texts;
    if (note?.type !== "manifest") continue;
    partitions = await Promise.all(note.heads.map(([records], i) => headBefore(partitionStream(season, i), records)));
    break;
  }
  return { version, main: await headBefore(season.stream, version), partitions };
}

/** The version in which a partition's record first appears, given the version that its row states. */
export async function versionOfRecord(
  ledger: ReadonlyLedger,
  season: Opening,
  partition: number,
  record: number,
  stated: number,
): Promise<number> {
  return isPartitioned(season) ? (await manifestOfRecord(ledger, season, partition, record, stated)).version : stated;
}

/** The first manifest that names a partition's record: its version, and how many of that partition's records it names. */
export async function manifestOfRecord(
  ledger: ReadonlyLedger,
  season: Opening,
  partition: number,
  record: number,
  stated: number,
): Promise<{ version: number; records: number }> {
  for (let from = stated - 1; ; from += 16) {
    const rows = await ledger.rows(season.stream, from, 16);
    for (const row of rows) {
      const { note } = new RowReader(season.stream, row).texts;
      const records = note?.type === "manifest" ? note.heads[partition][0] : 0;
      if (records > record) return { version: row.version, records };
    }
    if (rows.length === 0)
      throw new Damage(`no version of ${season.seasonId} holds record ${record} of partition ${partition}`);
  }
}
