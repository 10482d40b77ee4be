/**
 * When a board's number of partitions changes with its season, a player moves to another writer. A retry that is dated
 * in the new season must still be found, so that writer's table also takes in the earlier streams that had its players.
 */
import { NEVER } from "../../rules/scores/standing.ts";
import { isFrozen, type SeasonEntry } from "../../rules/seasons/lifecycle.ts";
import { readerIfSound } from "../../store/ledger/row-reader.ts";
import type { PacedLedger } from "../ledger/paced-ledger.ts";
import { partitionStream } from "../ledger/season-log.ts";
import type { Duplicates } from "./duplicates.ts";
import { REFILLED_SEASONS, refill } from "./refill.ts";

/** For each table, the frozen seasons that it has taken in to their end. */
const finishedOf = new WeakMap<Duplicates, Set<number>>();

/** The recent season before this one that had another number of partitions, if any. The seasons are given newest first. */
export function splitOtherwise(seasons: readonly SeasonEntry[], entry: SeasonEntry): SeasonEntry | undefined {
  for (let i = 1; i < Math.min(seasons.length, REFILLED_SEASONS); i++) {
    const { rules, startsAt } = seasons[i];
    if (rules.partitions !== entry.rules.partitions && (startsAt ?? -Infinity) < (entry.startsAt ?? -Infinity))
      return seasons[i];
  }
  return undefined;
}

/** Call it before each commit: until `earlier` is frozen, other writers go on adding to it. */
export async function refillFromEarlier(
  ledger: PacedLedger,
  duplicates: Duplicates,
  earlier: SeasonEntry,
  { rules }: SeasonEntry,
  partition: number,
): Promise<void> {
  const finished = finishedOf.get(duplicates) ?? new Set();
  if (finished.has(earlier.stream)) return;
  const streams = sharingPlayers(earlier.rules.partitions, rules.partitions, partition).map((number) =>
    partitionStream(earlier, number),
  );
  const mostEach = Math.ceil(duplicates.mostEvents / streams.length);
  for (const [i, head] of (await ledger.heads(streams)).entries()) {
    if (!head) continue;
    const known = duplicates.coverageOf(streams[i]);
    const [row] = known || head.first <= mostEach ? [] : await ledger.rowsHolding(streams[i], [head.first - mostEach]);
    const forgottenUpTo = (row && readerIfSound(streams[i], row)?.newestEventAt) ?? NEVER;
    const coverage = known ?? duplicates.cover(streams[i], row?.first ?? 0, forgottenUpTo);
    if (coverage.end <= head.first) await refill(ledger, duplicates, coverage);
  }
  if (isFrozen(earlier.life)) finishedOf.set(duplicates, finished.add(earlier.stream));
}

/** Those of `count` partitions that can have a player in common with one of `otherCount`. A partition is a hash's remainder. */
function sharingPlayers(count: number, otherCount: number, other: number): number[] {
  let [divisor, rest] = [count, otherCount];
  while (rest > 0) [divisor, rest] = [rest, divisor % rest];
  return Array.from({ length: count / divisor }, (_, i) => (other % divisor) + i * divisor);
}
