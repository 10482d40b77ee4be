import { mapAll } from "./miss.ts";
import type { View } from "./view.ts";

/** A range of the first column, scaled like a score. Both ends are included. */
export interface Bucket {
  readonly from: number;
  readonly to: number;
  readonly count: number;
}

/** At most this many buckets of one width, from the lowest score to the highest. Each costs two counts, no scan. */
export function histogram(view: View, mostBuckets: number): Bucket[] {
  if (view.total === 0) return [];
  const descending = view.rules.columns[0].order === "desc";
  // The distance between two safe integers need not be one.
  const [best, worst] = mapAll([0, view.total - 1], (position) => BigInt(view.slice(position, 1)[0].score[0]));
  const [lowest, highest] = descending ? [worst, best] : [best, worst];
  const width = (highest - lowest) / BigInt(mostBuckets) + 1n;
  const ranges: Omit<Bucket, "count">[] = [];
  for (let start = lowest; start <= highest; start += width)
    ranges.push({ from: Number(start), to: Math.min(Number(start + width - 1n), Number.MAX_SAFE_INTEGER) });
  return mapAll(ranges, ({ from, to }) => {
    const count = view.countAtLeast([descending ? from : to]) - view.countBetter([descending ? to : from]);
    return { from, to, count };
  });
}
