/** Takes players' texts out of ledger rows. */

import { groupBy } from "../../../contract/group-by.ts";
import { type Content, follow, type PacedLedger } from "../../../engine/index.ts";
import { NO_RECORD, storedStandIn } from "../../../rules/scores/record.ts";
import { RECORDS_PER_ROW } from "../../../store/ledger/row-encoder.ts";
import { sha256 } from "../../../store/ledger/row-format.ts";
import { RowReader } from "../../../store/ledger/row-reader.ts";
import type { ReadableSeason } from "../../standings/stored-seasons.ts";
import { lastRecords } from "../lookup/members.ts";
import type { Trail } from "./trails.ts";

/** Bounds how long one transaction keeps other writes waiting. */
const ROWS_PER_REWRITE = 64;

/** One commit's worth: rows of one partition, and all who are being erased from them. */
export interface Rewrite {
  readonly partition: number;
  readonly rows: number[];
  readonly trails: Set<Trail>;
}

/**
 * Newest rows first, so that a player's first record gets the stand-in only once all their metadata has gone. A commit's
 * records, one for each player, fit in one row, so that its note is found by following any of them.
 */
export function* planRewrites(trails: readonly Trail[]): Generator<Rewrite> {
  for (const [partition, own] of groupBy(trails, (trail) => trail.partition)) {
    const byRow = new Map<number, Trail[]>();
    for (const trail of own) for (const first of trail.rows) byRow.get(first)?.push(trail) ?? byRow.set(first, [trail]);
    let rewrite: Rewrite = { partition, rows: [], trails: new Set() };
    for (const [first, inRow] of [...byRow].sort(([a], [b]) => b - a)) {
      const more = inRow.filter((trail) => !rewrite.trails.has(trail)).length;
      if (rewrite.rows.length === ROWS_PER_REWRITE || rewrite.trails.size + more > RECORDS_PER_ROW) {
        yield rewrite;
        rewrite = { partition, rows: [], trails: new Set() };
      }
      rewrite.rows.push(first);
      for (const trail of inRow) rewrite.trails.add(trail);
    }
    yield rewrite;
  }
}

/** The rewritten rows, and their note. Undefined if the rows have been rewritten already. */
export async function rewrittenRows(
  ledger: PacedLedger,
  season: ReadableSeason,
  { partition, rows: firsts, trails }: Rewrite,
): Promise<Content | undefined> {
  const { stream } = season.partitions[partition];
  const stored = await ledger.rowsHolding(stream, firsts);
  const readers = stored.map((row) => new RowReader(stream, row));
  await refuseIfChanged(ledger, season, partition, readers);
  const standIns = new Map(Array.from(trails, (trail) => [trail.player, storedStandIn(trail) as string]));
  const rewrites = readers
    .map((row) => ({ first: row.first, personal: row.personalWithout(standIns) }))
    .filter(({ personal }, i) => !personal.equals(stored[i].personal));
  const rows = rewrites.map(({ first, personal }) => [first, sha256(personal).toString("hex")] as const);
  return rewrites.length === 0 ? undefined : { rewrites, note: { type: "erase", rows } };
}

/**
 * A row's new digest vouches for all its texts, so one that was rewritten before must still be as that erasure left it.
 * An erased player's last records are the steps of their erasure, whose notes have the digests.
 */
async function refuseIfChanged(
  ledger: PacedLedger,
  season: ReadableSeason,
  partition: number,
  rows: readonly RowReader[],
): Promise<void> {
  const changed = new Map(rows.flatMap((row) => (row.changedDigest ? [[row.first, row]] : [])));
  if (changed.size === 0) return;
  const erased = [...changed.values()].flatMap((row) => row.erasedPlayers());
  const visit = (step: RowReader): boolean => {
    const { note } = step.texts;
    for (const [first, digest] of note?.type === "erase" ? note.rows : [])
      if (changed.get(first)?.changedDigest === digest) changed.delete(first);
    return changed.size > 0;
  };
  const players = Array.from(new Set(erased), (player) => ({ partition, player }));
  const walks = (await lastRecords(season, players)).map((next) => ({ next, stop: NO_RECORD, visit }));
  await follow(ledger, season.partitions[partition].stream, walks);
  for (const row of changed.values()) throw row.unexplainedChange();
}
