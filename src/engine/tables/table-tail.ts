/**
 * The ledger goes on after a table is written: an approval, a late result, an erasure. While none of that changes a
 * standing, the table still stands, and what it lacks is worked out from the ledger's tail each time it is opened.
 */
import { isFrozen, lifecycleAfter, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { idOf, sameRow } from "../../store/ledger/row-format.ts";
import type { ReadonlyLedger } from "../ledger/paced-ledger.ts";
import { type Position, type SeasonCommit, seasonCommits } from "../ledger/season-log.ts";
import type { TableHeader } from "./table-header.ts";

/** With more records after it than this, a table is written anew, so that opening one stays quick. */
export const MOST_TAIL_RECORDS = 2000;

export interface Followed {
  /** As of the ledger's head. */
  readonly header: TableHeader;
  /** By number, the last records that are newer than those in the blocks. */
  readonly lasts: ReadonlyMap<number, number>;
}

export function positionOf({ version, head, partitions }: TableHeader): Position {
  return { version, main: head, partitions: partitions.map((partition) => partition.head) };
}

/** Undefined if the table has been overtaken, or belongs to another history than the ledger's. */
export async function followTail(
  ledger: ReadonlyLedger,
  entry: SeasonEntry,
  written: TableHeader,
): Promise<Followed | undefined> {
  const [row] = await ledger.rowsHolding(entry.stream, [written.head.records - 1]);
  if (!row || !sameRow(idOf(row), written.head.row)) return undefined;
  const lasts = new Map<number, number>();
  let header: TableHeader | undefined = written;
  let records = written.latecomers.length;
  for await (const commit of seasonCommits(ledger, entry, positionOf(written))) {
    records += commit.batches.reduce((count, batch) => count + batch.commit.records.length, 0) || 1;
    header = records > MOST_TAIL_RECORDS ? undefined : headerAfter(header, commit, lasts);
    if (!header) return undefined;
  }
  const latecomers = header.latecomers.map((player) => ({ ...player, last: lasts.get(player.number) ?? player.last }));
  for (const { number } of latecomers) lasts.delete(number);
  return isFrozen(header.life) ? { header: { ...header, latecomers }, lasts } : undefined;
}

function headerAfter(
  before: TableHeader,
  { main, batches }: SeasonCommit,
  lasts: Map<number, number>,
): TableHeader | undefined {
  const { version, committedAt, head, note } = main;
  const [partitions, latecomers, milestones] = [
    [...before.partitions],
    [...before.latecomers],
    { ...before.milestones },
  ];
  for (const { partition, commit } of batches) {
    const wideBans = Math.max(partitions[partition].wideBans, commit.wideBans);
    partitions[partition] = { head: commit.head, newestEventAt: commit.newestEventAt, wideBans };
    for (const [i, { kind, player, newPlayerId, erased, after }] of commit.records.entries()) {
      const [number, last] = [player * partitions.length + partition, commit.first + i];
      if (after || (kind === "erasure" && !before.erasing.includes(number))) return undefined;
      if (kind === "adjustment") milestones.adjusted = version;
      if (kind === "erasure") milestones.erased = version;
      if (newPlayerId !== undefined) latecomers.push({ number, partition, player, id: newPlayerId, erased, last });
      lasts.set(number, last);
    }
  }
  let { life, seating } = before;
  if (note?.type === "seating") {
    const { type: _, ...changes } = note;
    seating = { ...seating, ...changes };
  } else if (note) {
    if (note.type !== "manifest") milestones.paused = note.type === "pause" ? version : 0;
    life = lifecycleAfter(life, note, committedAt);
  }
  return { ...before, version, committedAt, life, seating, milestones, head, partitions, latecomers };
}
