/**
 * Fills a partition's duplicate table from the ledger, so that it survives a restart or a change of writer. The events of a
 * damaged row count as forgotten, so a retry of one is looked for in its player's history, and only that is refused.
 */

import { NEVER } from "../../rules/scores/standing.ts";
import type { SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { RECORDS_PER_ROW } from "../../store/ledger/row-encoder.ts";
import { readerIfSound } from "../../store/ledger/row-reader.ts";
import type { PacedLedger } from "../ledger/paced-ledger.ts";
import { partitionStream } from "../ledger/season-log.ts";
import type { Fingerprinted } from "./duplicate-ring.ts";
import type { Coverage, Duplicates } from "./duplicates.ts";

/** How many of a board's newest seasons are read back. */
export const REFILLED_SEASONS = 4;
const ROWS_PER_READ = 64;
/** Holds the place of a record that cannot be read. The table files events only. */
const UNREADABLE: Fingerprinted = { kind: "adjustment", fingerprint: 0, time: NEVER };

/** Takes in as many of a partition's newest records as the table may hold. The seasons are given newest first. */
export async function refillFromSeasons(
  ledger: PacedLedger,
  duplicates: Duplicates,
  seasons: readonly SeasonEntry[],
  partition: number,
): Promise<void> {
  const streams = seasons
    .slice(0, REFILLED_SEASONS)
    .filter((season) => partition < season.rules.partitions)
    .map((season) => partitionStream(season, partition));
  const stretches: { stream: number; from: number; forgottenUpTo: number }[] = [];
  let left = duplicates.mostEvents;
  for (const [i, head] of (await ledger.heads(streams)).entries()) {
    if (!head || left <= 0) continue;
    const [row] = head.first <= left ? [] : await ledger.rowsHolding(streams[i], [head.first - left]);
    stretches.unshift({
      stream: streams[i],
      from: row?.first ?? 0,
      forgottenUpTo: (row && readerIfSound(streams[i], row)?.newestEventAt) ?? NEVER,
    });
    left -= head.first;
  }
  for (const { stream, from, forgottenUpTo } of stretches) {
    await refill(ledger, duplicates, duplicates.cover(stream, from, forgottenUpTo));
  }
}

/** Takes in a stream's records from where the table left off, up to the head if one is given. */
export async function refill(
  ledger: PacedLedger,
  duplicates: Duplicates,
  coverage: Coverage,
  head?: { readonly records: number; readonly newestEventAt: number },
): Promise<void> {
  const pause = ledger.pacer.start();
  const skipTo = (end: number, newestEventAt: number): void => {
    if (coverage.end < end) coverage.forgottenUpTo = Math.max(coverage.forgottenUpTo, newestEventAt);
    while (coverage.end < end)
      duplicates.add(coverage, Array(Math.min(end - coverage.end, RECORDS_PER_ROW)).fill(UNREADABLE));
  };
  const end = head?.records ?? Infinity;
  for (let from = coverage.end, count = ROWS_PER_READ; count === ROWS_PER_READ && coverage.end < end; await pause()) {
    const rows = await ledger.rows(coverage.stream, from, ROWS_PER_READ);
    count = rows.length;
    for (const stored of rows) {
      from = stored.first + 1;
      const row = readerIfSound(coverage.stream, stored);
      if (!row) continue;
      skipTo(row.first, row.newestEventAt);
      const records: Fingerprinted[] = [];
      for (let index = 0; index < row.count; index++)
        records.push({ kind: row.kind(index), fingerprint: row.fingerprint(index), time: row.time(index) });
      duplicates.add(coverage, records);
    }
  }
  if (head) skipTo(head.records, head.newestEventAt);
}
