// Holds what the clients of a `sum` board with shared ties were told against the five invariants.
import { isDeepStrictEqual } from "node:util";

type Entry = { rank: number; player_id: string; score: number };

export interface Transcript {
  /** Every event that was sent, with the version that its answer named. */
  writes: { player: string; score: number; version: number }[];
  /** Whole listings. `ranks` is the same version, read by player and perhaps on another node. */
  reads: { version: number; total: number; entries: Entry[]; ranks?: Entry[] }[];
}

/** Names each invariant that is broken. The last read must come after every write. */
export function brokenInvariants({ writes, reads }: Transcript) {
  const broken = new Set<string>();
  const firstSeen = new Map<number, Entry[]>();
  const matchesWrites = (entries: Entry[], upTo: number) => {
    const sums = new Map<string, number>();
    for (const { player, score, version } of writes)
      if (version <= upTo) sums.set(player, (sums.get(player) ?? 0) + score);
    return isDeepStrictEqual(new Map(entries.map((entry) => [entry.player_id, entry.score])), sums);
  };
  for (const { version, total, entries, ranks = entries } of reads) {
    if (new Set(entries.map((entry) => entry.player_id)).size !== entries.length) broken.add("1: a player twice");
    const inOrder = entries.every((entry, i) => i === 0 || entries[i - 1].score >= entry.score);
    if (!inOrder || !isDeepStrictEqual(ranks, entries)) broken.add("2: standing and order disagree");
    if (entries.some(({ rank, score }) => rank !== 1 + entries.filter((other) => other.score > score).length))
      broken.add("3: a wrong rank");
    if (total !== entries.length || !matchesWrites(entries, version)) broken.add("4: a version is not whole");
    if (!isDeepStrictEqual(firstSeen.get(version) ?? entries, entries)) broken.add("a version differs between reads");
    firstSeen.set(version, entries);
  }
  if (!matchesWrites(reads.at(-1)!.entries, Infinity)) broken.add("5: a write is lost or doubled");
  return [...broken];
}
